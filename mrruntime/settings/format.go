package settings

import (
	"errors"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weftmr/weft/mrruntime/compression"
)

// How input is found, split and read.
var (
	InputRecursive = define("mapreduce.input.fileinputformat.input.dir.recursive", "true", boolean,
		"Read the subdirectories of an input directory too. If false, they are left out.")
	MaxInputFiles = define("weft.input.max-files", "1000000", whole(1, math.MaxInt),
		"The most files in an input.")
	SplitMinSize = define("mapreduce.input.fileinputformat.split.minsize", "0", whole(0, math.MaxInt),
		"The fewest bytes in a split.")
	SplitMaxSize = define("mapreduce.input.fileinputformat.split.maxsize", "auto", wholeOrAuto(1, math.MaxInt),
		"The most bytes in a split. `auto` follows the input, the cluster and the container.")
	MaxRecordBytes = define("weft.record.max-bytes", "67108864", whole(1, 1<<30),
		"The largest record that is read or emitted. It never exceeds an eighth of the container's memory.")
	ReadBufferBytes = define("io.file.buffer.size", "262144", whole(1, 16<<20),
		"How many bytes of lines are read at a time.")
	RecordDelimiter = define("textinputformat.record.delimiter", "", anyText,
		"What ends a line of input. If empty, LF, CRLF and CR all do.")
	KeyValueSeparator = define("mapreduce.input.keyvaluelinerecordreader.key.value.separator", "\t", someText,
		"What `format.KeyValueLines` takes to divide key from value.")
)

// How output is written.
var (
	OutputSeparator = define("mapreduce.output.textoutputformat.separator", "\t", anyText,
		"What text output puts between key and value.")
	PlainPartNames = define("weft.output.plain-part-names", "false", boolean,
		"Name part files `part-00000`, without `m` or `r`. Streaming jobs do.")
	CompressOutput = define("mapreduce.output.fileoutputformat.compress", "false", boolean,
		"Compress the job's output. Naming a codec turns it on too, unless it is set to false.")
	OutputCodec = define("mapreduce.output.fileoutputformat.compress.codec", "deflate", writableCodec,
		"`gzip`, `zstd`, `snappy`, `lz4` or `deflate`, or Hadoop's class for one of them.")
)

// How particular formats are read and written.
var (
	CSVInputSeparator = define("weft.csv.input.separator", "auto", oneCharacterOrAuto,
		"What divides the cells of CSV input. `auto` takes comma, semicolon, tab or `|` from the header.")
	CSVDecimalMark = define("weft.csv.input.decimal-mark", "auto", oneOf("auto", "point", "comma"),
		"The decimal mark in CSV input. `point` and `comma` also allow marks between thousands; `auto` is a point without them.")
	CSVOutputSeparator = define("weft.csv.output.separator", ",", oneCharacter,
		"What divides the cells of CSV output.")
	CSVEscapeFormulas = define("weft.csv.escape-formulas", "true", boolean,
		"Write an apostrophe before text that a spreadsheet would run as a formula, and drop it when reading.")
	SequenceFileCompression = define("mapreduce.output.fileoutputformat.compress.type", "block", oneOf("none", "record", "block"),
		"What a compressed SequenceFile compresses at a time: `block`, `record` or `none`.")
	SequenceFileBlockBytes = define("io.seqfile.compress.blocksize", "1000000", whole(1, MaxSequenceFileBlockBytes),
		"How many bytes of keys and values a SequenceFile compresses as one block.")
	ParquetRowGroupBytes = define("parquet.block.size", "33554432", whole(1, 1<<30),
		"The size of a Parquet row group, which is held in memory until it is full.")
)

// MaxSequenceFileBlockBytes bounds a block, less its last record, also when it is read.
const MaxSequenceFileBlockBytes = 32 << 20

// OutputCompression returns the codec for a job's output, or nil for none.
func OutputCompression(conf Conf) *compression.Codec {
	if CompressOutput.Get(conf) || OutputCodec.IsSet(conf) && !CompressOutput.IsSet(conf) {
		return OutputCodec.Get(conf)
	}
	return nil
}

func writableCodec(text string) (*compression.Codec, error) {
	codec := compression.Named(strings.TrimSpace(text))
	if codec == nil || !codec.Writable() {
		return nil, errors.New("it must be gzip, zstd, snappy, lz4 or deflate")
	}
	return codec, nil
}

func someText(text string) (string, error) {
	if text == "" {
		return "", errors.New("it must not be empty")
	}
	return text, nil
}

func oneCharacter(text string) (byte, error) {
	if text == `\t` || strings.EqualFold(text, "tab") {
		return '\t', nil
	}
	if len(text) != 1 || text[0] >= utf8.RuneSelf || strings.ContainsAny(text, "\" \r\n\x00") {
		return 0, errors.New("it must be tab or one ASCII character other than a quote, space or line ending")
	}
	return text[0], nil
}

// oneCharacterOrAuto reads "auto" as 0.
func oneCharacterOrAuto(text string) (byte, error) {
	if strings.EqualFold(text, "auto") {
		return 0, nil
	}
	return oneCharacter(text)
}

func oneOf(choices ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		if choice := strings.ToLower(strings.TrimSpace(text)); slices.Contains(choices, choice) {
			return choice, nil
		}
		return "", errors.New("it must be one of " + strings.Join(choices, ", "))
	}
}
