package settings

// currentSpellings gives, for keys that Hadoop has renamed, their present names.
var currentSpellings = map[string]string{
	"fs.default.name":                           "fs.defaultFS",
	"io.sort.factor":                            MergeFactor.Key,
	"io.sort.mb":                                SortMB.Key,
	"io.sort.spill.percent":                     SpillPercent.Key,
	"key.value.separator.in.input.line":         KeyValueSeparator.Key,
	"map.input.file":                            "mapreduce.map.input.file",
	"map.input.length":                          "mapreduce.map.input.length",
	"map.input.start":                           "mapreduce.map.input.start",
	"map.output.key.field.separator":            KeyFieldSeparator.Key,
	"mapred.cache.archives":                     "mapreduce.job.cache.archives",
	"mapred.cache.files":                        "mapreduce.job.cache.files",
	"mapred.compress.map.output":                CompressMapOutput.Key,
	"mapred.input.dir.recursive":                InputRecursive.Key,
	"mapred.job.id":                             "mapreduce.job.id",
	"mapred.job.map.memory.mb":                  MapMemoryMB.Key,
	"mapred.job.name":                           JobName.Key,
	"mapred.job.priority":                       Priority.Key,
	"mapred.job.queue.name":                     Queue.Key,
	"mapred.job.reduce.memory.mb":               ReduceMemoryMB.Key,
	"mapred.line.input.format.linespermap":      LinesPerMap.Key,
	"mapred.map.child.env":                      MapEnv.Key,
	"mapred.map.max.attempts":                   MapMaxAttempts.Key,
	"mapred.map.tasks":                          Maps.Key,
	"mapred.map.tasks.speculative.execution":    MapSpeculative.Key,
	"mapred.max.split.size":                     SplitMaxSize.Key,
	"mapred.max.tracker.failures":               NodeMaxFailures.Key,
	"mapred.min.split.size":                     SplitMinSize.Key,
	"mapred.output.compress":                    CompressOutput.Key,
	"mapred.output.compression.codec":           OutputCodec.Key,
	"mapred.output.compression.type":            SequenceFileCompression.Key,
	"mapred.output.dir":                         "mapreduce.output.fileoutputformat.outputdir",
	"mapred.output.key.comparator.class":        ComparatorClass.Key,
	"mapred.output.value.groupfn.class":         GroupingClass.Key,
	"mapred.reduce.child.env":                   ReduceEnv.Key,
	"mapred.reduce.max.attempts":                ReduceMaxAttempts.Key,
	"mapred.reduce.parallel.copies":             ParallelCopies.Key,
	"mapred.reduce.slowstart.completed.maps":    SlowStart.Key,
	"mapred.reduce.tasks":                       Reducers.Key,
	"mapred.reduce.tasks.speculative.execution": ReduceSpeculative.Key,
	"mapred.task.id":                            "mapreduce.task.attempt.id",
	"mapred.task.is.map":                        "mapreduce.task.ismap",
	"mapred.task.partition":                     "mapreduce.task.partition",
	"mapred.task.timeout":                       TaskTimeoutMS.Key,
	"mapred.text.key.comparator.options":        ComparatorOptions.Key,
	"mapred.text.key.partitioner.options":       PartitionerOptions.Key,
	"mapred.textoutputformat.separator":         OutputSeparator.Key,
	"mapred.tip.id":                             "mapreduce.task.id",
	"min.num.spills.for.combine":                CombineMinSpills.Key,
}

// CurrentSpelling returns the present name of a key, which is most often the key itself.
func CurrentSpelling(key string) string {
	if current, renamed := currentSpellings[key]; renamed {
		return current
	}
	return key
}

// Respelled returns a copy with every key by its present name. If a setting is
// there by both names, the present one wins.
func (c Conf) Respelled() Conf {
	respelled := Conf{}
	for key, value := range c {
		current := CurrentSpelling(key)
		if _, both := c[current]; current == key || !both {
			respelled[current] = value
		}
	}
	return respelled
}

// WithOldSpellings returns a copy in which renamed keys go by both names.
func (c Conf) WithOldSpellings() Conf {
	both := Merge(c)
	for old, current := range currentSpellings {
		if value, set := c[current]; set {
			both[old] = value
		}
	}
	return both
}
