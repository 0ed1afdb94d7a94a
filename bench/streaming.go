package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
)

// streamingWorkloads give Weft and Hadoop the same Streaming command line.
func (b *bench) streamingWorkloads() []workload {
	race := func(name, about string, input dataset, options ...string) workload {
		options = append(options, "-numReduceTasks", fmt.Sprint(runtime.NumCPU()))
		weft := func(input, output string) (measurement, error) {
			return b.embedded(slices.Concat([]string{"hadoop", "streaming"}, options, []string{"-input", input, "-output", output})...)
		}
		return workload{name, about, []contender{
			{"weft", input, weft},
			{"hadoop", input, b.hadoopPeer("local", "streaming", options...)},
			{"hadoop-yarn", input, b.hadoopPeer("yarn", "streaming", options...)},
		}, summarizeOutput}
	}
	const lib = "org.apache.hadoop.mapred.lib."
	checkout, _ := os.Getwd() // without one, the build has already failed
	python := func(script string) string { return fmt.Sprintf("python3 '%s/examples/streaming/%s'", checkout, script) }
	words := dataset{"zipf", b.size / 10, 1, zipfText}
	return []workload{
		race("streaming-cat", "pass random lines of 100 bytes through cat, as mapper and as reducer",
			dataset{"random", b.size, 1, randomLines}, "-mapper", "cat", "-reducer", "cat"),
		race("streaming-fields", "the same on events, partitioned by user and ordered by two numbers", dataset{"events", b.size, 1, eventLines},
			"-D", "stream.num.map.output.key.fields=2", "-D", "mapreduce.partition.keypartitioner.options=-k1,1",
			"-D", "mapreduce.job.output.key.comparator.class="+lib+"KeyFieldBasedComparator",
			"-D", "mapreduce.partition.keycomparator.options=-k1,1n -k2,2nr",
			"-partitioner", lib+"KeyFieldBasedPartitioner", "-mapper", "cat", "-reducer", "cat"),
		race("streaming-sums", "count words with awk and aggregate, in a tenth of the size", words,
			"-mapper", `awk '{for (i = 1; i <= NF; i++) print "LongValueSum:" $i "\t1"}'`, "-reducer", "aggregate"),
		race("streaming-python", "count words with examples/streaming, in a tenth of the size", words,
			"-mapper", python("mapper.py"), "-reducer", python("reducer.py")),
	}
}
