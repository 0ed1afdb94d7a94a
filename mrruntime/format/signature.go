package format

import (
	"errors"
	"strings"
)

// signatures are how files begin that people mistake for lines of text.
var signatures = []struct{ start, problem string }{
	{"\xfd7zXZ\x00", "the file is compressed with xz, which Weft does not read: use gzip or zstd"},
	{"PK\x03\x04", "the file is a zip archive, not text: unpack it"},
	{"\x1f\x8b\x08", "the file holds gzip data, not text: decompress it, or end its name with .gz"},
	{"\x28\xb5\x2f\xfd", "the file holds zstd data, not text: decompress it, or end its name with .zst"},
	{"PAR1\x15", "the file is Parquet, not text: read it with parquet.Input"},
	{"SEQ\x06", "the file is a SequenceFile, not text: read it with seqfile.Input or SequenceFileInputFormat"},
}

// checkIsText refuses a file by its first line, if its lines would be nonsense.
func checkIsText(first []byte) error {
	start := string(first[:min(len(first), 8)])
	// A byte-order mark, then a character below 256.
	if len(start) >= 4 && (start[:2] == "\xff\xfe" && start[2] != 0 && start[3] == 0 || start[:3] == "\xfe\xff\x00") {
		return errors.New("the file is UTF-16, not UTF-8: convert it with `iconv -f UTF-16 -t UTF-8`")
	}
	for _, signature := range signatures {
		if strings.HasPrefix(start, signature.start) {
			return errors.New(signature.problem)
		}
	}
	return nil
}
