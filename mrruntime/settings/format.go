package settings

import "math"

// How input is found, split and read.
var (
	SplitMinSize = define("mapreduce.input.fileinputformat.split.minsize", "0", whole(0, math.MaxInt),
		"The fewest bytes in a split.")
	SplitMaxSize = define("mapreduce.input.fileinputformat.split.maxsize", "auto", wholeOrAuto(1, math.MaxInt),
		"The most bytes in a split. `auto` follows the input, the cluster and the container.")
	MaxRecordBytes = define("weft.record.max-bytes", "67108864", whole(1, 1<<30),
		"The largest record that is read or emitted. It never exceeds an eighth of the container's memory.")
)

// How output is written.
var (
	OutputSeparator = define("mapreduce.output.textoutputformat.separator", "\t", anyText,
		"What text output puts between key and value.")
)
