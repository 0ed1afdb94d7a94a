//go:build linux

package model

import (
	"archive/tar"
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing/fstest"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/mrruntime/counters"
)

const (
	splitSize  = "-Dmapreduce.input.fileinputformat.split.maxsize="
	outputAs   = "-Dmapreduce.output.fileoutputformat.compress.codec="
	oneAttempt = "-Dmapreduce.map.maxattempts=1"
)

var cases = map[string]func(*place){
	"defaults, splits and status": func(p *place) {
		p.Write("in", "b\r\n\na\xff\nlast")
		r := p.run("identity", "-i", "in", splitSize+"4").wantFiles(files{"part-r-00000": "0\tb\n3\t\n4\ta\xff\n7\tlast\n"})
		equal(p.t, "the status", []any{r.State, r.Maps, r.Reduces, r.MapProgress, r.ReduceProgress},
			[]any{api.Succeeded, api.TaskCounts{Total: 3, Succeeded: 3}, api.TaskCounts{Total: 1, Succeeded: 1}, 1.0, 1.0})
	},
	"submission and overwrite": func(p *place) {
		p.Write("in", "k\tv\n")
		p.start("pairs", "-i", "in", "-o", "").Want(2, "output directory")
		p.start("pairs", "-i", "missing").Want(2, "missing")
		p.run("pairs", "-i", "in", "-r", "2")
		p.start("pairs", "-i", "in").Want(2, "exists")
		p.rerun("pairs", "-i", "in").wantFiles(files{"part-r-00000": "k\tv\n"})
	},
	"no reducers": func(p *place) {
		p.Write("in", "b\t1;a\t2;d\t3;c\t4;")
		p.run("pairs", "-i", "in", "-r", "0", splitSize+"7", "-Dtextinputformat.record.delimiter=;").
			wantFiles(files{"part-m-00000": "b\t1\na\t2\n", "part-m-00001": "d\t3\nc\t4\n", "part-m-00002": ""})
	},
	"life cycle": func(p *place) {
		p.Write("fails", "fail\n")
		p.failed(p.start("lifecycle", "-i", "fails"), "told to fail", "cleaned up after it")
		p.Write("in/1", "a\nb\n")
		p.Write("in/2", "c\n")
		p.run("lifecycle", "-i", "in").want("calls\tsetup [\"setup a b\" \"setup c\"]\n")
	},
	"context, parameters, files and environment": func(p *place) {
		r := p.run("context", append(contextFlags(p), "-r", "0")...).want(contextRecords)
		equal(p.t, "the job's own counter", r.Counters["own"]["mappers"], 1)
	},
	"partitioners": func(p *place) {
		p.Write("in", "a\t1\nb\t2\nc\t1\n")
		p.failed(p.start("partition", "-i", "in", "-r", "2"), `key "b" to partition 2`)
		p.run("partition", "-i", "in").want("a\t1\nb\t2\nc\t1\n")
		p.rerun("partition", "-i", "in", "-r", "3").wantFiles(files{"part-r-00000": "", "part-r-00001": "a\t1\nc\t1\n", "part-r-00002": "b\t2\n"})
		p.rerun("pairs", "-i", "in", "-r", "2").wantFiles(files{"part-r-00000": "a\t1\nc\t1\n", "part-r-00001": "b\t2\n"})
	},
	"spills, combiners and total order": func(p *place) {
		const distinct, rounds = 5000, 40
		var round, want strings.Builder
		for i := range distinct {
			fmt.Fprintf(&round, "w%04d\n", i*7%distinct)
			fmt.Fprintf(&want, "w%04d\t%d\n", i, rounds)
		}
		p.Write("in", strings.Repeat(round.String(), rounds))
		flags := []string{"-i", "in", splitSize + "600000", "-Dmapreduce.task.io.sort.mb=1", "-Dmapreduce.map.output.compress=true"}
		p.failed(p.start("rekey", flags...), "the combiner changed the key")
		r := p.run("combine", flags...).want(want.String())
		if spills := r.counter(counters.Spills); spills < 6 {
			p.t.Errorf("two maps spilled %d times", spills)
		}
		equal(p.t, "the records left by each map's final merge", r.counter(counters.ReduceInputRecords), 2*distinct)
		p.rerun("fold", flags...).want(want.String())
		for name, part := range p.rerun("total", append(flags, "-r", "3")...).want(want.String()).files {
			if lines := strings.Count(part, "\n"); lines < distinct/5 {
				p.t.Errorf("%s has %d of %d keys", name, lines, distinct)
			}
		}
	},
	"secondary sort": func(p *place) {
		p.Write("in", "oslo -3\nrome 9\noslo 12\nrome 30\noslo 0\n")
		lines := slices.Sorted(strings.Lines(p.run("secondary", "-i", "in", "-r", "2", splitSize+"20").text()))
		equal(p.t, "the groups", lines, []string{"oslo\t12,0,-3\n", "rome\t30,9\n"})
	},
	"comparators and serializers": func(p *place) {
		p.Write("in", "az\t12\nbx\t34\nay\t56\n")
		p.run("typed", "-i", "in").want("bx\t34\naz\t12,56\n")
		p.rerun("raw", "-i", "in").want("bx\t34\nay\t56\naz\t12\n")
	},
	"marked values spill": func(p *place) {
		p.Write("in", strings.Repeat("k\t000000002\n", 20_000))
		p.run("mark", "-i", "in", "-Dmapreduce.task.io.sort.mb=1").want("k\t40000\nk\t40000\n")
	},
	"attempts": func(p *place) {
		p.Write("in", "x\n")
		job := p.failed(p.start("flaky", "-i", "in", "-Dmapreduce.map.maxattempts=3", "-Dmapreduce.reduce.maxattempts=1"), "too early", "_r_000000")
		failures := job.Counters[counters.JobGroup]
		equal(p.t, "the failures", []int64{failures[counters.FailedMaps.Name], failures[counters.FailedReduces.Name]}, []int64{2, 1})
		r := p.run("flaky", "-i", "in").want("once\t1\n")
		equal(p.t, "what the attempts counted", r.Counters["own"]["winners"], 2)
	},
	"progress and kill": func(p *place) {
		p.Write("in/1", "half\n")
		p.Write("in/2", "half\n")
		killAt(p, "2", "1", 1.0/3, 0)
		killAt(p, "2", "0", 1.0/2, 0)
		killAt(p, "reduce", "1", 1, 2.0/3)
	},
	"formats of one's own": func(p *place) {
		r := p.run("custom").wantFiles(files{"part-r-00000.list": "[(1 1)(2 4)(3 9)]"})
		equal(p.t, "the maps", r.Maps.Total, 3)
	},
	"N lines, fixed length and whole files": func(p *place) {
		p.Write("n", "a\nb\nc\n")
		p.Write("f", "abc\n\x00\xff")
		p.Write("w", "a\nb")
		p.run("plain", "-I", "nlines=n", "-I", "fixed=f", "-I", "whole=w").wantFiles(files{
			"part-m-00000": `"n"	"a"` + "\n" + `"n"	"b"` + "\n",
			"part-m-00001": `"n"	"c"` + "\n",
			"part-m-00002": `"f"	"abc"` + "\n" + `"f"	"\n\x00\xff"` + "\n",
			"part-m-00003": `"w"	"a\nb"` + "\n",
		})
	},
	"every format and codec": func(p *place) {
		p.Write("in", "k\t\"é\", =1\n")
		codecs := []string{"none", "gzip", "deflate", "zstd", "snappy", "lz4"}
		for _, codec := range codecs {
			flags := []string{"-i", "in", "-r", "0", "-o", "written/" + codec}
			if codec != "none" {
				flags = append(flags, outputAs+codec)
			}
			p.run("write", flags...)
		}
		p.Write("written/bzip2/part-m-00000.bz2", bzip2Greeting)
		var flags []string
		formats := []string{"csv", "jsonl", "parquet", "seq", "part"}
		for _, name := range formats {
			flags = append(flags, "-I", name+"=written/*/"+name+"-*")
		}
		values := slices.Repeat([]string{`"é", =1`}, len(codecs)*len(formats))
		p.run("read", flags...).want("hello, hello, hello\t\nk\t" + strings.Join(values, ",") + "\n")
	},
	"routing": func(p *place) {
		var input strings.Builder
		want := files{}
		for day := range 20 {
			fmt.Fprintf(&input, "%d\tv\n", day)
			want[fmt.Sprintf("dt=%d/part-r-00000", day)] = fmt.Sprintf("%d\tv\n", day)
		}
		p.Write("in", input.String())
		p.run("route", "-i", "in").wantFiles(want)
	},
	"bad records": func(p *place) {
		p.Write("in", "a\nBAD\na\n")
		p.failed(p.start("fold", "-i", "in"), `bad record "BAD": unfit`, p.Path("in"), "offset 2")
		r := p.run("fold", "-i", "in", "-Dweft.input.bad-records.max=1").wantFiles(files{
			"part-r-00000":              "a\t2\n",
			"_bad_records/part-m-00000": `{"file":"/in","offset":2,"error":"unfit","record":"BAD"}` + "\n",
		})
		equal(p.t, "the count", r.counter(counters.BadRecords), 1)
	},
	"pipeline": func(p *place) {
		p.Write("in", pipelineInput)
		r := p.run("pipeline", "-i", "in", "-r", "2").want(pipelineOutput)
		if p.placement != "local" {
			wantNoStepData(p, r.ID)
		}
	},
	"file names": func(p *place) {
		names := []string{"*", "[a]", "a b", "a,b", "a:b", "back\\slash", "new\nline", "s3:", "{a,b}?", "%41#é", "-x", strings.Repeat("n", 255)}
		flags := []string{"-o", "o[u]t,\n:*", "-i", "found", "-r", "1"}
		for _, name := range names {
			p.Write("named/"+name, "named\n")
			p.Write("found/"+name+"/"+name, "found\n")
			flags = append(flags, "-i", "named/"+name)
		}
		p.Write("found/caf\xe9/\xff", "found\n")
		p.Write("found/_hidden", "hidden\n")
		p.Write("found/.hidden", "hidden\n")
		p.run("builtin wordcount", flags...).want(fmt.Sprintf("found\t%d\nnamed\t%d\n", len(names)+1, len(names)))

		p.Write("bad/caf\xe9\n", "BAD\n")
		p.failed(p.start("fold", "-i", "bad/caf*"), "bad/caf", "unfit")
	},
	"an input changes": func(p *place) {
		p.Write("in/1", "first\n")
		p.Write("in/2", "second\n")
		run := startHeld(p, "1")
		p.Write("in/2", "another\n")
		must(p.t, os.Remove(p.Path("gate")))
		p.failed(run, p.Path("in/2"), "changed")
	},
	"a truncated file": func(p *place) {
		p.Write("in.bz2", bzip2Greeting[:len(bzip2Greeting)-4])
		p.failed(p.start("fold", "-i", "in.bz2", oneAttempt), p.Path("in.bz2"), "truncated")
	},
	"a record larger than its container": func(p *place) {
		p.Write("in", "")
		must(p.t, os.Truncate(p.Path("in"), 400<<20))
		run := p.start("fold", "-i", "in", splitSize+"999999999", "-Dmapreduce.map.memory.mb=192", oneAttempt)
		p.failed(run, p.Path("in"), "larger than the limit", "weft.record.max-bytes")
	},
	"the tera jobs": func(p *place) {
		made := p.run("builtin teragen", "-o", "made", "-Dmapreduce.terasort.num-rows=3000").text()
		var records []string
		for record := range slices.Chunk([]byte(made), 100) {
			records = append(records, string(record))
		}
		slices.Sort(records)
		equal(p.t, "the rows", len(records), 3000)
		p.run("builtin terasort", "-i", "made", "-o", "sorted", "-r", "3").want(strings.Join(records, ""))
		p.failed(p.start("builtin teravalidate", "-i", "made", oneAttempt), "comes after")
		equal(p.t, "the report", slices.Collect(maps.Keys(p.run("builtin teravalidate", "-i", "sorted").files)), []string{"part-r-00000"})
	},
}

// bzip2Greeting is the bzip2 tool's output for the line "hello, hello, hello".
const bzip2Greeting = "BZh91AY&SY\xcbR\xe5g\x00\x00\x05Q\x00\x00\x10@\x04\x02D\xa0\x00!$1\x08`/\x18D\xc7\x15\x17\x8b\xb9\"\x9c(He\xa9r\xb3\x80"

const (
	pipelineInput  = "c b c\nb c a\nd\n"
	pipelineOutput = "1\ta,d\n2\tb\n3\tc\n"
	contextRecords = "attempt\ttrue\nsplit\tin 0+2\ngiven\tred 7 file member a,b=c\n"
)

// contextFlags gives the job "context" what it needs to emit contextRecords.
func contextFlags(p *place) []string {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	must(p.t, w.AddFS(fstest.MapFS{"dir/member": {Data: []byte("member"), Mode: 0o644}}))
	must(p.t, w.Close())
	p.Write("a.tar", archive.String())
	p.Write("side", "file")
	p.Write("in", "x\n")
	return []string{"-i", "in", "-Dsize=7", "--file", "side", "--archive", "a.tar#tree", "--env", "GREETING=a,b=c"}
}

// startHeld returns once the job has stopped at a file of the directory "in", or
// at "reduce". It goes on when the file "gate" is removed.
func startHeld(p *place, at string, flags ...string) *harness.Command {
	p.t.Helper()
	must(p.t, os.RemoveAll(p.Path("gate")))
	run := p.start("hold", append(flags, "-i", "in", "-Dat="+at, "-Dgate="+p.Path("gate"))...)
	run.Until("the job to hold", func() bool { return p.Exists("gate") })
	return run
}

// killAt waits for a held job to show its progress, and kills it.
func killAt(p *place, at, reducers string, maps, reduces float64) {
	p.t.Helper()
	run := startHeld(p, at, "-r", reducers)
	run.Until(fmt.Sprintf("progress of %.2f and %.2f", maps, reduces), func() bool {
		if p.placement == "local" {
			return strings.Contains(run.Stderr(), fmt.Sprintf(" %d%%", int(100*cmp.Or(reduces, maps))))
		}
		job, err := p.cluster.Job(p.t.Context(), run.JobID())
		must(p.t, err)
		return math.Abs(job.MapProgress-maps)+math.Abs(job.ReduceProgress-reduces) < 0.001
	})
	run.Signal(syscall.SIGINT)
	equal(p.t, "the state", p.failed(run).State, api.Killed)
}
