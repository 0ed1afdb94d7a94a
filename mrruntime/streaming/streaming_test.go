package streaming

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/mrtest"
	"github.com/weftmr/weft/mrruntime/settings"
)

type option = mrtest.Option

func mapper(command string) option   { return mrtest.Set(settings.StreamMapper.Key, command) }
func combiner(command string) option { return mrtest.Set(settings.StreamCombiner.Key, command) }
func reducer(command string) option  { return mrtest.Set(settings.StreamReducer.Key, command) }

var (
	oneLine = mrtest.Text("a\n")
	// large is more than any pipe holds, and in order.
	large = func() (text string) {
		var lines strings.Builder
		for i := range 200_000 {
			fmt.Fprintf(&lines, "%06d\tvalue\n", i)
		}
		return lines.String()
	}()
)

func wantError(t *testing.T, options []option, phrases ...string) {
	t.Helper()
	_, err := mrtest.Try(t, Job, options...)
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("want an error with %q, but got: %v", phrase, err)
		}
	}
}

func TestResults(t *testing.T) {
	noShell := mrtest.Set(settings.StreamShell.Key, "false")
	for name, test := range map[string]struct {
		options []option
		want    string
	}{
		"no reducer still sorts":      {[]option{mrtest.Text("b\t1\na\nb\t0\n"), mapper("cat")}, "a\t\nb\t1\nb\t0\n"},
		"map only":                    {[]option{mrtest.Text("b\na\n"), mapper("cat"), reducer("NONE")}, "b\t\na\t\n"},
		"both stream":                 {[]option{mrtest.Text(large), mapper("cat"), reducer("cat")}, large},
		"writes before it reads":      {[]option{mrtest.Text(large), mapper("yes | head -n 500000; cat"), reducer("wc -l | tr -d ' '")}, "700000\t\n"},
		"closes its output":           {[]option{mrtest.Text(large), mapper("echo a; exec cat >/dev/null")}, "a\t\n"},
		"chatty":                      {[]option{oneLine, mapper("yes reporter:status:busy | head -n 100000 >&2; cat")}, "a\t\n"},
		"ignores a small input":       {[]option{oneLine, mapper("echo b")}, "b\t\n"},
		"may stop reading":            {[]option{mrtest.Text(large), mapper("head -n 1"), mrtest.Set(settings.StreamMayStopReading.Key, "true")}, "000000\tvalue\n"},
		"writes after its exit":       {[]option{oneLine, mapper("(while kill -0 $$ 2>/dev/null; do :; done; echo late) & cat")}, "a\t\nlate\t\n"},
		"a reducer without input":     {[]option{mrtest.Text(""), mapper("cat"), reducer("wc -l")}, ""},
		"a mapper for each file":      {[]option{mrtest.File("x", "1\n"), mrtest.File("y", "2\n"), mapper("ls; touch mine; basename $map_input_file")}, "x\t\ny\t\n"},
		"side files":                  {[]option{oneLine, mrtest.SideFile("names", "n\n"), mapper("cat names")}, "n\t\n"},
		"a script without a mode":     {[]option{oneLine, noShell, mrtest.SideFile("cat", "#!/bin/sh -e\necho $2\n"), mapper(`cat one '$two three'`)}, "$two three\t\n"},
		"a combiner out of order":     {[]option{mrtest.Text("a\nb\nc\n"), mapper("cat"), combiner("sort -r | sed s/b/z/")}, "a\t\nc\t\nz\t\n"},
		"a script from Windows":       {[]option{oneLine, noShell, mrtest.SideFile("m", "#!/usr/bin/sed -f\r\ns/a/b/\n"), mapper("m")}, "b\t\n"},
		"a script with a BOM and CRs": {[]option{oneLine, noShell, mrtest.SideFile("m", "\ufeff#!/usr/bin/tail -c1\rb"), mapper("m")}, "b\t\n"},
		"one from Windows in a pipe": {
			[]option{oneLine, mrtest.SideFile("m", "\ufeff#!/bin/sh\r\ntr a b\r\n"), mrtest.SideFile("n", "#!/bin/sh\r\ntr b c\r\n"), mapper("m | ./n")}, "c\t\n",
		},
		"data from Windows": {[]option{oneLine, mrtest.SideFile("d", "x\r\n"), mapper("wc -c <d")}, "3\t\n"},
		"listed variables": {[]option{
			oneLine, mapper("echo $A$B"), reducer("sed s/^/$A/"),
			mrtest.Set(settings.MapEnv.Key, "A=1, B=${NOT_SET}2"), mrtest.Set(settings.ChildEnv.Key, "A=3"),
		}, "312\t\n"},
		"aggregate": {
			[]option{mrtest.Text("LongValueSum:n\t2\nLongValueSum:n\t3\nDoubleValueSum:d\t1e7\nValueHistogram:h\tx\t3\nValueHistogram:h\ty\n"), mapper("cat"), reducer("aggregate")},
			"d\t1.0E7\nn\t5\nh\t2\t1\t3\t3\t2.0\t1.0\n",
		},
		"key fields": {[]option{
			mrtest.Text("a.9.x\nb.10.y\nc\n"), mapper("cat"), reducer("cat"), combiner("cat"),
			mrtest.Set(settings.KeyFieldSeparator.Key, "."), mrtest.Set(settings.ReduceLines.Output.Key, settings.KeyOnly),
			mrtest.Set(settings.ReduceLines.Input.Key, settings.KeyOnly),
			mrtest.Set(settings.ComparatorClass.Key, "KeyFieldBasedComparator"), mrtest.Set(settings.ComparatorOptions.Key, "-k2,2nr"),
		}, "b.10.y\na.9.x\nc\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if files := mrtest.Run(t, Job, test.options...).Files; len(files) != 1 || files["part-00000"] != test.want {
				t.Errorf("got %.200q, want %.200q", files, test.want)
			}
		})
	}
}

func TestFailures(t *testing.T) {
	for name, test := range map[string]struct {
		options []option
		phrases []string
	}{
		"exit status": {
			[]option{mrtest.File("data", "a\n"), mapper("cat; seq 30 >&2; printf last >&2; exit 3")},
			[]string{"the mapper failed with exit status 3", "command: cat; seq", "/data:0+2, of which the command had read 2 bytes", "ended:\n12\n", "30\nlast"},
		},
		"signal": {[]option{mrtest.Text(large), mapper("cat"), reducer("kill -s KILL $$")}, []string{"the reducer failed with signal: killed", "partition 0"}},
		"silent": {
			[]option{oneLine, mapper("echo connecting >&2; sleep 600"), mrtest.Set(settings.TaskTimeoutMS.Key, "2000")},
			[]string{"the mapper neither read nor wrote anything for 2s", "command: echo", "had read 0 bytes", "ended:\nconnecting"},
		},
		"combiner": {[]option{oneLine, mapper("cat"), combiner("exit 4")}, []string{"the combiner failed with exit status 4"}},
		"a combiner that moves keys": {
			[]option{mrtest.Text("a\nb\n"), mapper("cat"), combiner("sed s/./z/"), mrtest.Reducers(2)},
			[]string{"the combiner changed a key", `"z"`},
		},
		"quits early":      {[]option{mrtest.Text(large), mapper("head -n 1")}, []string{"before it had read all its input"}},
		"a reducer does":   {[]option{mrtest.Text(large), mapper("cat"), reducer("true")}, []string{"before it had read all its input"}},
		"an endless line":  {[]option{oneLine, mapper("cat /dev/zero"), mrtest.Set(settings.MaxRecordBytes.Key, "1000000")}, []string{"a line of more than 1000000 bytes"}},
		"holds its output": {[]option{oneLine, mapper("sleep 600 & cat")}, []string{"left a process"}},
		"no such program":  {[]option{oneLine, mapper("./nothing"), mrtest.Set(settings.StreamShell.Key, "false")}, []string{"could not be started", "nothing"}},
		"not in its PATH": {
			[]option{oneLine, mapper("cat"), mrtest.Set(settings.StreamShell.Key, "false"), mrtest.Set(settings.MapEnv.Key, "PATH=bin")},
			[]string{"cat is neither among the job's files nor in the node's PATH (bin)"},
		},
		"not a number":      {[]option{mrtest.Text("LongValueSum:n\t1\nLongValueSum:n\tx\n"), mapper("cat"), reducer("aggregate")}, []string{`wrote "x" for the key`}},
		"not for aggregate": {[]option{oneLine, mapper("cat"), reducer("aggregate")}, []string{`the key "a"`, "LongValueSum"}},
		"classes": {
			[]option{oneLine, mapper("com.example.Tokens"), mrtest.Set(settings.InputClass.Key, "com.example.TextInputFormat")},
			[]string{"com.example.Tokens is a Java class", "class com.example.TextInputFormat cannot be run"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantError(t, test.options, test.phrases...)
		})
	}
}

// Hadoop always lets a command ignore an input that fits in its buffer, and otherwise may not.
func TestUnreadInput(t *testing.T) {
	lines := func(bytes int) option { return mrtest.Text(strings.Repeat("a\n", bytes/2)) }
	stopAfter := func(records string) option { return mrtest.Set(settings.StreamMayStopAfter.Key, records) }
	for name, test := range map[string]struct {
		options []option
		passes  bool
	}{
		"a full buffer":          {[]option{lines(128 << 10), mapper("head -n 1")}, true},
		"a line more":            {[]option{lines(128<<10 + 2), mapper("head -n 1")}, false},
		"the last third":         {[]option{lines(400 << 10), mapper("head -c 280000 | tail -n 1")}, false},
		"enough records":         {[]option{lines(400 << 10), mapper("head -n 1"), stopAfter("1")}, true},
		"too few records":        {[]option{lines(400 << 10), mapper("head -n 1"), stopAfter("2")}, false},
		"enough, from a reducer": {[]option{lines(400 << 10), mapper("cat"), reducer("head -n 1"), stopAfter("1")}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if test.passes {
				mrtest.Run(t, Job, test.options...).Want("a\t\n")
			} else {
				wantError(t, test.options, "before it had read all its input")
			}
		})
	}
}

// Reading is a sign of life, even for a command that writes nothing and never empties its pipe in time.
func TestSlowCommandOutlastsTheTimeout(t *testing.T) {
	t.Parallel()
	result := mrtest.Run(t, Job, mrtest.Text(strings.Repeat("a\n", 35)), mrtest.Set(settings.TaskTimeoutMS.Key, "3000"),
		mapper("n=0; while read line; do sleep 0.1; n=$((n + 1)); done; echo $n"))
	if got := result.Files["part-00000"]; got != "35\t\n" {
		t.Errorf("got %q", got)
	}
}

// The keys are too many for the cache of sums.
func TestAggregateOfManyKeys(t *testing.T) {
	t.Parallel()
	const keys = 50_000
	var input, want strings.Builder
	for i := range 2 * keys {
		fmt.Fprintf(&input, "LongValueSum:%06d\t%d\nLongValueMin:least\t%d\n", i%keys, i, keys-i)
	}
	fmt.Fprintf(&want, "least\t%d\n", 1-keys)
	for i := range keys {
		fmt.Fprintf(&want, "%06d\t%d\n", i, 2*i+keys)
	}
	result := mrtest.Run(t, Job, mrtest.Text(input.String()), mapper("cat"), reducer("aggregate"))
	if got := result.Files["part-00000"]; got != want.String() {
		t.Errorf("got %.200q", got)
	}
	if got := result.Counter(counters.TaskGroup, counters.MapOutputRecords.Name); got != 4*keys {
		t.Errorf("%d records of map output were counted", got)
	}
}

func TestCounters(t *testing.T) {
	t.Parallel()
	result := mrtest.Run(t, Job, oneLine, mapper(`cat; for n in 5 -2 x; do echo "reporter:counter:my group,n,$n" >&2; done`))
	if got := result.Counter("my group", "n"); got != 3 || result.Counter(counters.TaskGroup, counters.MapInputRecords.Name) != 1 {
		t.Errorf("the counter is %d", got)
	}
}

func TestNoProcessIsLeft(t *testing.T) {
	t.Parallel()
	// The helper holds the pipe's only writing end, so reading ends when it does.
	for _, ending := range []string{"cat", "exit 1", "exec sleep 600"} {
		pipe := filepath.Join(t.TempDir(), "pipe")
		ended := make(chan error)
		go func() {
			for _, err := os.Stat(pipe); err != nil; _, err = os.Stat(pipe) {
				time.Sleep(time.Millisecond)
			}
			_, err := os.ReadFile(pipe)
			ended <- err
		}()
		timeout := map[bool]int{true: 1500}[strings.Contains(ending, "sleep")]
		_, err := mrtest.Try(t, Job, oneLine, mrtest.Set(settings.TaskTimeoutMS.Key, strconv.Itoa(timeout)),
			mapper(fmt.Sprintf("mkfifo %s; exec 3>%[1]s; sleep 600 >/dev/null & %s", pipe, ending)))
		if (err == nil) != (ending == "cat") {
			t.Errorf("%s: %v", ending, err)
		}
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}
}

func TestSplitWords(t *testing.T) {
	for text, want := range map[string][]string{
		`a  b`: {"a", "b"}, `a'b "c'd`: {"a", `b "c`, "d"}, `a\ "" "b`: {`a\`, "b"}, "a\tb": {"a\tb"},
	} {
		if got := splitWords(text); !slices.Equal(got, want) {
			t.Errorf("%s gives %q", text, got)
		}
	}
}

func TestNoAllocationForEachRecord(t *testing.T) {
	options := []option{
		mrtest.Text(large), mapper("cat"), combiner("cat"), reducer("cat"), mrtest.Reducers(2),
		mrtest.Set(settings.ComparatorClass.Key, "KeyFieldBasedComparator"), mrtest.Set(settings.ComparatorOptions.Key, "-k1,1n"),
		mrtest.Set(settings.PartitionerClass.Key, "KeyFieldBasedPartitioner"), mrtest.Set(settings.PartitionerOptions.Key, "-k1,1"),
	}
	if allocations := testing.AllocsPerRun(1, func() { mrtest.Run(t, Job, options...) }); allocations > 50_000 {
		t.Errorf("%v allocations for 200,000 records", allocations)
	}
}
