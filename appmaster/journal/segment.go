// Package journal writes down what an AppMaster does, and derives from those
// records all that is known of a job: status, reports, and what a successor
// need not do again.
//
// Each AppMaster writes its own series of immutable segments. Its first batch
// says how many segments of each predecessor it replayed, so a segment that a
// superseded AppMaster stores late never becomes part of the story.
package journal

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/zeebo/xxh3"
	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/mrpb"
)

// Reader reads a job's stored files, several at a time.
type Reader interface {
	Get(ctx context.Context, name string) ([]byte, error)
	// List returns the whole names that start with prefix.
	List(ctx context.Context, prefix string) ([]string, error)
}

// Files also stores them. A Put that has returned is durable.
type Files interface {
	Reader
	Put(ctx context.Context, name string, content []byte) error
}

// A segment is
//
//	version (1 byte) | last (1 byte) | payload | XXH3 of all before (8 bytes)
//
// The payloads up to one marked last make one compressed mrpb.Batch, which can
// therefore be larger than a message to the ResourceManager.
const (
	formatVersion = 1
	headerBytes   = 2
	checksumBytes = 8
	maxPayload    = 1<<20 - headerBytes - checksumBytes

	directory  = "journal/"
	nameFormat = directory + "%04d-%08d"
)

func segmentName(master, index int32) string { return fmt.Sprintf(nameFormat, master, index) }

func encodeBatch(batch *mrpb.Batch) ([][]byte, error) {
	encoded, err := proto.Marshal(batch)
	if err != nil {
		return nil, err
	}
	payloads := slices.Collect(slices.Chunk(s2.Encode(nil, encoded), maxPayload)) //nolint:staticcheck // S2 is the stored format
	segments := make([][]byte, len(payloads))
	for i, payload := range payloads {
		header := []byte{formatVersion, 0}
		if i == len(payloads)-1 {
			header[1] = 1
		}
		segment := slices.Concat(header, payload)
		segments[i] = binary.LittleEndian.AppendUint64(segment, xxh3.Hash(segment))
	}
	return segments, nil
}

func decodeSegment(segment []byte) (payload []byte, last bool, err error) {
	if len(segment) > 0 && segment[0] != formatVersion {
		return nil, false, fmt.Errorf("it has format version %d, and this weft reads version %d", segment[0], formatVersion)
	}
	end := len(segment) - checksumBytes
	if end < headerBytes || xxh3.Hash(segment[:end]) != binary.LittleEndian.Uint64(segment[end:]) {
		return nil, false, errors.New("it is damaged")
	}
	return segment[headerBytes:end], segment[1] == 1, nil
}

func decodeBatch(payload []byte) (*mrpb.Batch, error) {
	encoded, err := s2.Decode(nil, payload)
	if err != nil {
		return nil, err
	}
	batch := new(mrpb.Batch)
	return batch, proto.Unmarshal(encoded, batch)
}
