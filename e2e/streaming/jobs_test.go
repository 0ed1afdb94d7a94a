//go:build streaming && linux

package streaming

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/weftmr/weft/e2e/harness"
)

const (
	lib         = "org.apache.hadoop.mapred.lib."
	byFields    = "-D|mapreduce.job.output.key.comparator.class=" + lib + "KeyFieldBasedComparator|-D|mapreduce.partition.keycomparator.options="
	partitioned = "|-partitioner|" + lib + "KeyFieldBasedPartitioner"
	wholeRow    = "-D|stream.num.map.output.key.fields=4|"
	catCat      = "|-mapper|cat|-reducer|cat"
	words       = "|-mapper|words.sh"
)

// jobs are command lines with | between their words, less -output. Hadoop leaves
// the order of equal keys to chance, so none of them depends on that.
var jobs = []struct {
	name, line string
	code       int
}{
	{name: "cat", line: "-input|text" + catCat},
	{name: "cat in five parts", line: "-input|text|-numReduceTasks|5" + catCat},
	{name: "no reducer", line: "-input|rows|-mapper|/bin/cat|-numReduceTasks|3"},
	{name: "no mapper", line: "-input|rows|-numReduceTasks|3"},
	{name: "identity classes", line: "-input|rows|-mapper|" + lib + "IdentityMapper|-reducer|" + lib + "IdentityReducer"},
	{name: "word count", line: "-files|words.sh,sum.sh|-input|text" + words + "|-reducer|sum.sh|-numReduceTasks|3"},
	{name: "combiner", line: "-files|words.sh,sum.sh|-input|text,dir" + words + "|-combiner|sum.sh|-reducer|sum.sh|-numReduceTasks|2"},
	{name: "quoted words", line: `-input|text|-mapper|awk '{print $2 "\t" NF}'|-reducer|sh -c "cut -f1"' 'x`},
	{name: "map only", line: "-input|dir|-mapper|tr a-z A-Z|-reducer|NONE"},
	{name: "three maps", line: "-D|mapred.map.tasks=3|-D|mapred.reduce.tasks=0|-input|rows|-mapper|cat"},
	{name: "line endings", line: "-input|endings|-mapper|cat|-numReduceTasks|0"},
	{name: "line endings from the mapper", line: `-input|endings|-mapper|printf 'a\r\nb\tc\rd\n\n\te'|-numReduceTasks|0`},
	{name: "glob", line: "-input|dir/{a,b}*|-input|text" + catCat},
	{name: "empty input", line: "-input|empty|-mapper|cat|-reducer|wc -l"},
	{name: "empty input to a mapper", line: "-input|empty|-mapper|wc -l|-reducer|cat"},
	{name: "empty parts", line: "-input|text|-mapper|sed s/.*/k/|-reducer|wc -l|-numReduceTasks|4"},
	{name: "lazy output", line: "-input|text|-mapper|sed s/.*/k/|-reducer|uniq|-numReduceTasks|4|-lazyOutput"},
	{name: "null output", line: "-input|text|-outputformat|" + lib + "NullOutputFormat" + catCat},
	{name: "head of a small input", line: "-input|rows|-mapper|head -n 3"},
	{name: "numeric, reversed", line: wholeRow + byFields + "-k3,3nr -k1,1|-input|rows" + catCat},
	{name: "global flags", line: wholeRow + byFields + "-n -k3,3 -k4,4r -k1|-input|rows" + catCat},
	{name: "whole key as a number", line: byFields + "-nr|-input|rows" + catCat},
	{name: "bytes of fields", line: wholeRow + byFields + "-k2.2,2.3r -k 4 -k1,1n|-input|rows" + catCat},
	{name: "missing field", line: wholeRow + byFields + "-k3,3r -k2,2 -k1,1|-input|rows,short" + catCat},
	{name: "secondary sort", line: wholeRow + "-D|mapreduce.partition.keypartitioner.options=-k2,2|" + byFields + "-k2,2 -k1,1nr|-input|rows|-numReduceTasks|4" + partitioned + catCat},
	{name: "partition by bytes", line: wholeRow + "-D|mapreduce.partition.keypartitioner.options=-k2.1,2.2 -k4|-input|rows,ragged|-numReduceTasks|5" + partitioned + catCat},
	{name: "partition without options", line: wholeRow + "-input|rows|-numReduceTasks|7" + partitioned + catCat},
	{name: "old spellings", line: "-input|rows|-mapper|tr '\t' :|-reducer|cat" + partitioned + "|-jobconf|stream.map.output.field.separator=:|-jobconf|stream.num.map.output.key.fields=3" +
		"|-jobconf|map.output.key.field.separator=:|-jobconf|num.key.fields.for.partition=2|-jobconf|mapred.reduce.tasks=3"},
	{name: "separators", line: "-D|stream.reduce.input.field.separator=::|-D|stream.reduce.output.field.separator=\t|-D|stream.num.reduce.output.key.fields=2" +
		"|-Dmapred.textoutputformat.separator=;|-input|rows" + catCat},
	{name: "keys alone", line: "-D|stream.reduce.output=keyonlytext|-input|text|-mapper|cat|-reducer|cut -f1"},
	{name: "keys alone throughout", line: "-input|rows|-io|keyonlytext|-inputformat|KeyValueTextInputFormat" + catCat},
	{name: "key and value", line: "-D|key.value.separator.in.input.line=.|-D|stream.map.input.field.separator=@|-input|rows|-inputformat|org.apache.hadoop.mapred.KeyValueTextInputFormat" + catCat},
	{name: "offsets", line: "-D|stream.map.input.ignoreKey=false|-input|endings" + catCat},
	{name: "n lines", line: "-D|mapreduce.input.lineinputformat.linespermap=150|-input|rows|-inputformat|" + lib + "NLineInputFormat|-mapper|sed -n '1p;$p'"},
	{name: "combined text", line: "-input|dir|-inputformat|" + lib + "CombineTextInputFormat|-mapper|sed s/\t/:/|-reducer|cat"},
	{name: "fixed length", line: "-D|fixedlengthinputformat.record.length=4|-input|fixed|-inputformat|org.apache.hadoop.mapred.FixedLengthInputFormat" + catCat},
	{name: "delimiter", line: "-D|textinputformat.record.delimiter=é|-input|rows|-mapper|wc -l"},
	{name: "aggregate", line: "-files|aggregate.sh|-input|rows|-mapper|aggregate.sh|-reducer|Aggregate|-numReduceTasks|2"},
	{name: "file by its path", line: "-input|text|-file|bin/upper.sh|-mapper|bin/upper.sh|-reducer|uniq"},
	{name: "options given twice", line: "-input|text|-numReduceTasks|2|-numReduceTasks|3|-mapper|tr a b" + catCat},
	{name: "settings from a file", line: "-conf|job.xml|-input|text" + catCat},
	{name: "archive", line: "-archives|tools.tar#t|-input|text|-mapper|t/words.sh|-reducer|uniq -c"},
	{name: "environment", line: "-D|my.key-x=1|-files|env.sh#shown|-input|dir|-cmdenv|GREETING=hi|-mapper|shown|-reducer|NONE"},
	{name: "tolerated exit", line: "-D|stream.non.zero.exit.is.failure=false|-input|text|-mapper|grep nowhere"},
	{name: "gzip out", line: "-D|mapred.output.compress=true|-D|mapred.output.compression.codec=org.apache.hadoop.io.compress.GzipCodec|-input|text" + catCat},
	{name: "gzip in", line: "-input|SIDE/gzip_out" + catCat},
	{name: "sequence file out", line: "-input|rows|-outputformat|org.apache.hadoop.mapred.SequenceFileOutputFormat" + catCat},
	{name: "sequence file in", line: "-input|SIDE/sequence_file_out|-inputformat|SequenceFileAsTextInputFormat" + catCat},

	{name: "failing mapper", line: "-input|text|-mapper|false", code: 1},
	{name: "head of a large input", line: "-input|large|-mapper|head -n 1", code: 1},
	{name: "missing input", line: "-input|nowhere" + catCat, code: 5},
	{name: "cat", line: "-input|text" + catCat, code: 5},
	{name: "missing file", line: "-files|nowhere|-input|text" + catCat, code: 1},
	{name: "missing cached file", line: "-input|text|-cacheFile|nowhere#n" + catCat, code: 2},
	{name: "unknown class", line: "-input|text|-partitioner|com.example.Mine" + catCat, code: 1},
	{name: "stray word", line: "-input|text|-mapper|wc|lines", code: 1},
}

func writeInputs(s *harness.Sandbox) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var rows, ragged strings.Builder
	for _, id := range random.Perm(400) {
		// Hadoop has no one order for 7, 07 and 7.0, so a number has a leading zero always or never.
		whole := random.IntN(30)
		number := pick("", "", "-") + strings.Repeat("0", whole%2) + fmt.Sprint(whole) + pick("", "", ".5", ".50", ".25")
		fields := []string{fmt.Sprint(id), pick("ant", "anvil", "bee", "émeu", "😀x"), number, pick("x", "yy", "zz z")}
		fmt.Fprintln(&rows, strings.Join(fields, "\t"))
		fmt.Fprintln(&ragged, strings.Join(append([]string{"r" + fields[0]}, fields[1:1+random.IntN(4)]...), "\t"))
	}
	spaced := func(seed uint64, size int) string { return strings.ReplaceAll(harness.Text(seed, size), "\t", " ") }
	for name, content := range map[string]string{
		"rows": rows.String(), "ragged": ragged.String(), "short": "7\tbee\n", "empty": "", "fixed": "abcdefghijkl",
		"text": spaced(1, 40_000), "large": spaced(2, 2<<20),
		"dir/a": spaced(3, 3000), "dir/b": spaced(4, 9000), "dir/c": spaced(5, 500), "dir/_hidden": "not read\n",
		"endings":      "\ufeffone\r\ntwo\tb\rthree\n\n\xff\xfe\nlast",
		"words.sh":     "#!/bin/sh\nawk '{for (i = 1; i <= NF; i++) print $i \"\\t1\"}'\n",
		"sum.sh":       "#!/bin/sh\nawk -F'\\t' 'NR > 1 && $1 \"\" != k {print k \"\\t\" n; n = 0} {k = $1 \"\"; n += $2} END {if (NR) print k \"\\t\" n}'\n",
		"bin/upper.sh": "#!/bin/sh\ntr a-z A-Z\n",
		"job.xml":      "<configuration><property><name>mapred.reduce.tasks</name><value>3</value></property></configuration>",
		"env.sh": `#!/bin/sh
cat >/dev/null
echo "${map_input_file##*/} ${mapreduce_map_input_file%%/*} $map_input_start $mapreduce_map_input_length"
echo "$mapred_task_partition $mapreduce_task_ismap $mapreduce_job_reduces $my_key_x $GREETING"
`,
		"aggregate.sh": `#!/bin/sh
awk -F'\t' '{
	print "LongValueSum:sum " $2 "\t" $1; print "LongValueMax:max " $2 "\t" $1; print "LongValueMin:min " $2 "\t-" $1
	print "DoubleValueSum:real " $2 "\t" $3; print "DoubleValueSum:large\t" $1 "000000"
	print "StringValueMax:last " $4 "\t" $3; print "StringValueMin:first " $4 "\t" $3
	print "UniqValueCount:kinds " $2 "\t" $3; print "ValueHistogram:spread " $2 "\t" $3
}'
`,
	} {
		s.Write(name, content)
	}
	s.StartProgram("sh", "-c", "chmod +x *.sh && tar cf tools.tar words.sh").Want(0)
}
