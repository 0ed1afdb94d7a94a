package settings

import "math"

// StreamingJob is the built-in job that these settings are for.
const StreamingJob = "streaming"

// What a Streaming job runs.
var (
	StreamMapper = define("weft.streaming.mapper", "", anyText,
		"Streaming: the mapper's command (`--mapper`).")
	StreamCombiner = define("weft.streaming.combiner", "", anyText,
		"Streaming: the combiner's command (`--combiner`).")
	StreamReducer = define("weft.streaming.reducer", "", anyText,
		"Streaming: the reducer's command (`--reducer`), `aggregate` or `NONE`.")
	JobName = define("mapreduce.job.name", "", anyText,
		"Streaming: the job's name, in `hadoop jar`. `weft run` takes `--name`.")
	StreamShell = define("weft.streaming.shell", "true", boolean,
		"Streaming: run commands with `sh -c`. If false, they are split into words as Hadoop does.")
	StreamMayStopReading = define("weft.streaming.may-stop-reading", "false", boolean,
		"Streaming: let a command such as `head` exit with any amount of its input unread.")
	StreamMayStopAfter = define("stream.minRecWrittenToEnableSkip_", "9223372036854775807", whole(0, math.MaxInt),
		"Streaming: let a mapper do that once it has written this many records.")
	StreamExitMatters = define("stream.non.zero.exit.is.failure", "true", boolean,
		"Streaming: fail the attempt if its command exits with another status than 0.")
	StreamReporterPrefix = define("stream.stderr.reporter.prefix", "reporter:", someText,
		"Streaming: what starts a line of standard error that sets a counter or the status.")
	StreamVariableLimit = define("stream.jobconf.truncate.limit", "-1", whole(-1, math.MaxInt),
		"Streaming: the bytes of each setting that are put in a command's environment; -1 for all.")
	MapEnv = define("mapreduce.map.env", "", anyText,
		"Streaming: variables for the commands of map tasks, as `A=1,PATH=$PATH:bin`.")
	ReduceEnv = define("mapreduce.reduce.env", "", anyText,
		"Streaming: the same for reduce tasks.")
	ChildEnv = define("mapred.child.env", "", anyText,
		"Streaming: what stands in for either of those that is not set.")
	StoreDataDir = define("weft.store.data-dir", "", anyText,
		"Streaming: where `weft:///` is, for a command that runs `hadoop fs`. The cluster sets it.")
)

// Lines says how one kind of Streaming command is written to and read from.
type Lines struct {
	Input, InputSeparator, Output, OutputSeparator Setting[string]
	KeyFields                                      Setting[int]
}

// A combiner's lines are a reducer's.
var (
	MapLines    = defineLines("map", "a mapper")
	ReduceLines = defineLines("reduce", "a reducer or combiner")
)

// KeyOnly is the kind of lines that have no value.
const KeyOnly = "keyonlytext"

func defineLines(side, command string) Lines {
	return Lines{
		Input: define("stream."+side+".input", "text", oneOf("text", KeyOnly),
			"Streaming: with `keyonlytext`, "+command+" is given keys alone."),
		InputSeparator: define("stream."+side+".input.field.separator", "\t", anyText,
			"Streaming: what is between key and value in the input of "+command+"."),
		Output: define("stream."+side+".output", "text", oneOf("text", KeyOnly),
			"Streaming: with `keyonlytext`, each line from "+command+" is a key, and no separator is written after it."),
		OutputSeparator: define("stream."+side+".output.field.separator", "\t", someText,
			"Streaming: what is between the fields in the output of "+command+"."),
		KeyFields: define("stream.num."+side+".output.key.fields", "1", whole(1, math.MaxInt32),
			"Streaming: how many of those fields are the key."),
	}
}

// How a Streaming job reads, sorts and writes. Classes go by Hadoop's names.
var (
	InputClass = define("mapred.input.format.class", "TextInputFormat", someText,
		"Streaming: the [input format](streaming.md#formats).")
	StreamIgnoreKey = define("stream.map.input.ignoreKey", "auto", oneOf("auto", "true", "false"),
		"Streaming: give the mapper values alone. `auto` does for `TextInputFormat`.")
	LinesPerMap = define("mapreduce.input.lineinputformat.linespermap", "1", whole(1, math.MaxInt32),
		"Streaming: the lines that `NLineInputFormat` gives each map.")
	FixedRecordBytes = define("fixedlengthinputformat.record.length", "0", whole(0, 1<<30),
		"Streaming: the bytes in a record of `FixedLengthInputFormat`.")
	Maps = define("mapreduce.job.maps", "auto", wholeOrAuto(0, math.MaxInt32),
		"Streaming: cut the input as Hadoop does, into about this many maps and at least one for each file. Also `teragen`'s maps.")
	OutputClass = define("mapred.output.format.class", "TextOutputFormat", someText,
		"Streaming: the [output format](streaming.md#formats).")
	LazyOutput = define("weft.streaming.lazy-output", "false", boolean,
		"Streaming: make no empty part files.")
	PartitionerClass = define("mapred.partitioner.class", "HashPartitioner", someText,
		"Streaming: `HashPartitioner` or `KeyFieldBasedPartitioner`.")
	PartitionerOptions = define("mapreduce.partition.keypartitioner.options", "", anyText,
		"Streaming: the fields that `KeyFieldBasedPartitioner` hashes, such as `-k1,2`.")
	PartitionerFields = define("num.key.fields.for.partition", "0", whole(0, math.MaxInt32),
		"Streaming: N above 0 makes those options `-k1,N`.")
	ComparatorClass = define("mapreduce.job.output.key.comparator.class", "", anyText,
		"Streaming: `KeyFieldBasedComparator`, or nothing for byte order.")
	GroupingClass = define("mapreduce.job.output.group.comparator.class", "", anyText,
		"Streaming: `KeyFieldBasedComparator` is allowed, and has no effect: a command finds its own groups.")
	ComparatorOptions = define("mapreduce.partition.keycomparator.options", "", anyText,
		"Streaming: the order of `KeyFieldBasedComparator`, such as `-k1,1 -k2,2nr`.")
	KeyFieldSeparator = define("mapreduce.map.output.key.field.separator", "\t", someText,
		"Streaming: what is between the fields of a key, for both of those classes.")
)
