package counters

// Key names a counter. Those of the framework have Hadoop's names.
type Key struct{ Group, Name string }

// The framework's groups.
const (
	TaskGroup   = "org.apache.hadoop.mapreduce.TaskCounter"
	JobGroup    = "org.apache.hadoop.mapreduce.JobCounter"
	InputGroup  = "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter"
	OutputGroup = "org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter"
	WeftGroup   = "weft"
)

// Counted by attempts.
var (
	MapInputRecords            = Key{TaskGroup, "MAP_INPUT_RECORDS"}
	MapOutputRecords           = Key{TaskGroup, "MAP_OUTPUT_RECORDS"}
	MapOutputBytes             = Key{TaskGroup, "MAP_OUTPUT_BYTES"}
	MapOutputMaterializedBytes = Key{TaskGroup, "MAP_OUTPUT_MATERIALIZED_BYTES"}
	CombineInputRecords        = Key{TaskGroup, "COMBINE_INPUT_RECORDS"}
	CombineOutputRecords       = Key{TaskGroup, "COMBINE_OUTPUT_RECORDS"}
	SpilledRecords             = Key{TaskGroup, "SPILLED_RECORDS"}
	ShuffledMaps               = Key{TaskGroup, "SHUFFLED_MAPS"}
	FailedShuffle              = Key{TaskGroup, "FAILED_SHUFFLE"}
	ReduceShuffleBytes         = Key{TaskGroup, "REDUCE_SHUFFLE_BYTES"}
	ReduceInputGroups          = Key{TaskGroup, "REDUCE_INPUT_GROUPS"}
	ReduceInputRecords         = Key{TaskGroup, "REDUCE_INPUT_RECORDS"}
	ReduceOutputRecords        = Key{TaskGroup, "REDUCE_OUTPUT_RECORDS"}
	CPUMilliseconds            = Key{TaskGroup, "CPU_MILLISECONDS"}
	PhysicalMemoryBytes        = Key{TaskGroup, "PHYSICAL_MEMORY_BYTES"}
	BytesRead                  = Key{InputGroup, "BYTES_READ"}
	BytesWritten               = Key{OutputGroup, "BYTES_WRITTEN"}
	// ShuffleNetworkBytes is the part of ReduceShuffleBytes that came from other nodes.
	ShuffleNetworkBytes = Key{WeftGroup, "SHUFFLE_NETWORK_BYTES"}
	Spills              = Key{WeftGroup, "SPILLS"}
	BadRecords          = Key{WeftGroup, "BAD_RECORDS"}
)

// Derived from the job's attempts.
var (
	LaunchedMaps    = Key{JobGroup, "TOTAL_LAUNCHED_MAPS"}
	DataLocalMaps   = Key{JobGroup, "DATA_LOCAL_MAPS"}
	LaunchedReduces = Key{JobGroup, "TOTAL_LAUNCHED_REDUCES"}
	FailedMaps      = Key{JobGroup, "NUM_FAILED_MAPS"}
	FailedReduces   = Key{JobGroup, "NUM_FAILED_REDUCES"}
	KilledMaps      = Key{JobGroup, "NUM_KILLED_MAPS"}
	KilledReduces   = Key{JobGroup, "NUM_KILLED_REDUCES"}
	MillisMaps      = Key{JobGroup, "MILLIS_MAPS"}
	MillisReduces   = Key{JobGroup, "MILLIS_REDUCES"}
)
