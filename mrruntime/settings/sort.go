package settings

// How map output is sorted and shuffled.
var (
	SortMB = define("mapreduce.task.io.sort.mb", "auto", wholeOrAuto(1, maxMemoryMB),
		"Memory for sorting map output. It never exceeds what the container can spare.")
	SpillPercent = define("mapreduce.map.sort.spill.percent", "0.80", decimal(0.05, 1),
		"How full the sort memory gets before it is spilled, while mapping goes on.")
	MergeFactor = define("mapreduce.task.io.sort.factor", "auto", wholeOrAuto(2, 10_000),
		"The most sorted runs merged at once. `auto` follows the task's memory.")
	CombineMinSpills = define("mapreduce.map.combine.minspills", "3", whole(1, 1<<30),
		"From this many spills up, the combiner runs again as they are merged.")
	CompressMapOutput = define("mapreduce.map.output.compress", "false", boolean,
		"Compress spills and map output.")
	ParallelCopies = define("mapreduce.reduce.shuffle.parallelcopies", "5", whole(1, 256),
		"Nodes that a reducer fetches from at once.")
)
