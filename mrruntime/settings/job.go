package settings

import "math"

const (
	maxMemoryMB = 1 << 22
	// MaxReducers bounds the partitions of one step.
	MaxReducers = 100_000
)

// How a job is sized and placed.
var (
	Reducers = define("mapreduce.job.reduces", "1", wholeOrAuto(0, MaxReducers),
		"Reduce tasks (`-r`). With 0, map output is written unsorted. `auto` follows the input's size.")
	BytesPerReducer = define("weft.reducers.input-bytes-each", "134217728", whole(1, math.MaxInt),
		"With `auto` reducers, one is planned for this much input, up to 10,000.")
	MapMemoryMB = define("mapreduce.map.memory.mb", "1024", whole(128, maxMemoryMB),
		"Memory of a map task's container. A cluster's default follows its nodes' memory per core.")
	ReduceMemoryMB = define("mapreduce.reduce.memory.mb", "1024", whole(128, maxMemoryMB),
		"Memory of a reduce task's container. A cluster's default follows its nodes' memory per core.")
	MapVCores = define("mapreduce.map.cpu.vcores", "0.9", decimal(0.01, 4096),
		"CPU share of a map task's container.")
	ReduceVCores = define("mapreduce.reduce.cpu.vcores", "0.9", decimal(0.01, 4096),
		"CPU share of a reduce task's container.")
	MasterMemoryMB = define("yarn.app.mapreduce.am.resource.mb", "512", whole(128, maxMemoryMB),
		"Memory of the AppMaster's container, in which the job is also planned.")
	MasterVCores = define("yarn.app.mapreduce.am.resource.cpu-vcores", "0.1", decimal(0.01, 4096),
		"CPU share of the AppMaster's container.")
	Uber = define("mapreduce.job.ubertask.enable", "true", boolean,
		"Run a tiny job's tasks in the AppMaster's container.")
	UberMaxBytes = define("mapreduce.job.ubertask.maxbytes", "8388608", whole(0, math.MaxInt),
		"The most input that counts as tiny.")
	UberMaxMaps = define("mapreduce.job.ubertask.maxmaps", "9", whole(0, math.MaxInt),
		"The most maps that count as tiny.")
	UberMaxReducers = define("mapreduce.job.ubertask.maxreduces", "1", whole(0, MaxReducers),
		"The most reducers that count as tiny.")
	Profile = define("mapreduce.task.profile", "false", boolean,
		"Save each task's CPU and heap profiles in the output's `_profiles`, for `go tool pprof`.")
	SlowStart = define("mapreduce.job.reduce.slowstart.completedmaps", "0.05", decimal(0, 1),
		"The share of maps that must finish before reducers start. Waiting maps always go first.")
)

// How a job meets failures.
var (
	MapMaxAttempts = define("mapreduce.map.maxattempts", "4", whole(1, 100),
		"Failed attempts after which a map fails the job. Attempts lost with a node do not count.")
	ReduceMaxAttempts = define("mapreduce.reduce.maxattempts", "4", whole(1, 100),
		"The same for a reducer.")
	MasterMaxAttempts = define("mapreduce.am.max-attempts", "4", whole(1, 100),
		"Failed AppMasters after which the job fails.")
	TaskTimeoutMS = define("mapreduce.task.timeout", "600000", whole(0, math.MaxInt32),
		"Milliseconds without progress after which an attempt fails; 0 for no limit.")
	MapSpeculative = define("mapreduce.map.speculative", "true", boolean,
		"Run a second attempt of a map that lags.")
	ReduceSpeculative = define("mapreduce.reduce.speculative", "true", boolean,
		"Run a second attempt of a reducer that lags.")
	NodeMaxFailures = define("mapreduce.job.maxtaskfailures.per.tracker", "3", whole(1, math.MaxInt32),
		"Failed attempts on one node after which the job avoids it.")
	MemoryGrowth = define("weft.task.memory.max-growth", "4", whole(1, 1024),
		"An attempt killed for memory is retried with twice as much, up to this multiple of the first size.")
	MaxBadRecords = define("weft.input.bad-records.max", "0", whole(0, math.MaxInt),
		"Bad records that a step may skip. They are counted, and saved in the output's `_bad_records`.")
)
