package format

import (
	"bufio"
	"io"

	"github.com/weftmr/weft/mrruntime/compression"
	"github.com/weftmr/weft/mrruntime/settings"
)

const writeBufferBytes = 256 << 10

// Suffix ends the names of an Output's files: its extension, then its codec's.
func Suffix[K, V any](output Output[K, V], conf settings.Conf) string {
	if codec := outerCodec(output, conf); codec != nil {
		return output.Extension() + codec.Suffix
	}
	return output.Extension()
}

// NewFile starts one of an Output's files on w, buffered, and compressed as
// conf says. Closing it writes out everything, but does not close w.
func NewFile[K, V any](output Output[K, V], w io.Writer, conf settings.Conf) (Writer[K, V], error) {
	var (
		f   file[K, V]
		err error
	)
	if codec := outerCodec(output, conf); codec != nil {
		// Compressors write in small pieces.
		stored := bufio.NewWriterSize(w, writeBufferBytes)
		compressor, err := codec.NewWriter(stored)
		if err != nil {
			return nil, err
		}
		w, f.flushes = compressor, []func() error{compressor.Close, stored.Flush}
	}
	plain := bufio.NewWriterSize(w, writeBufferBytes)
	if f.Writer, err = output.NewWriter(plain, conf); err != nil {
		return nil, err
	}
	f.flushes = append([]func() error{f.Writer.Close, plain.Flush}, f.flushes...)
	return &f, nil
}

func outerCodec(output any, conf settings.Conf) *compression.Codec {
	if _, inside := output.(Container); inside {
		return nil
	}
	return settings.OutputCompression(conf)
}

type file[K, V any] struct {
	Writer[K, V]
	// flushes empty the layers, from the records down to the storage.
	flushes []func() error
}

func (f *file[K, V]) Close() error {
	for _, flush := range f.flushes {
		if err := flush(); err != nil {
			return err
		}
	}
	return nil
}
