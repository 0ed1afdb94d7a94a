package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weftmr/weft/api/client"
)

// scaleWorkloads show how Weft's own cost grows.
func (b *bench) scaleWorkloads() []workload {
	var (
		zipf, random = dataset{"zipf", b.size, 1, zipfText}, dataset{"random", b.size, 1, randomLines}
		tiny         = dataset{"zipf", 100_000, 1, zipfText}
		little       = dataset{"zipf", b.size / 100, 1, zipfText}
		values       = func(count int64) dataset { return dataset{"digits", 2 * count, 1, digitLines} }
		smallFiles   = func(files int) dataset { return dataset{"zipf", b.size / 10, files, zipfText} }
		in512MB      = []string{"-D", "mapreduce.map.memory.mb=512", "-D", "mapreduce.reduce.memory.mb=512"}
	)
	onNodes := func(job string, input dataset) (contenders []contender) {
		for _, nodes := range []int{1, 2} {
			run := b.onCluster([]string{"--nodes", strconv.Itoa(nodes)}, func(c *cluster, input, output string) (measurement, error) {
				return c.run(job, input, output)
			})
			contenders = append(contenders, contender{fmt.Sprint("nodes=", nodes), input, run})
		}
		return contenders
	}
	manyMaps := func(maps int64, reducers int) contender {
		return contender{fmt.Sprintf("%d maps, %d reducers", maps, reducers), little, b.onCluster(nil, manyTasks(little.bytes/maps, reducers))}
	}
	return []workload{
		{"nodes-wordcount", "word count on the same cores as one node and as two", onNodes("wordcount", zipf), summarizeOutput},
		{"nodes-sort", "sort on the same cores as one node and as two", onNodes("sort", random), verifySorted},
		{"tiny", "count the words in 100 kB on a running cluster", []contender{
			{"weft", tiny, b.onCluster(nil, secondRun(countWords()))},
			{"weft through REST", tiny, b.onCluster(nil, secondRun(manyJobs(1)))},
			{"weft without uber", tiny, b.onCluster(nil, secondRun(countWords("-D", "mapreduce.job.ubertask.enable=false")))},
			{"weft embedded", tiny, b.weft("wordcount")},
			{"hadoop", tiny, b.hadoop("local", "wordcount", wordCountQuery)},
		}, summarizeOutput},
		{"many-jobs", "submit word counts of 100 kB at once, through REST", []contender{
			{"1 job", tiny, b.onCluster(nil, manyJobs(1))},
			{"200 jobs", tiny, b.onCluster(nil, manyJobs(200))},
		}, summarizeOutput},
		{"many-tasks", "count words in very small splits; the process is the AppMaster",
			[]contender{manyMaps(1000, 20), manyMaps(10_000, 200)}, summarizeOutput},
		{"sort-10x", "sort ten times the size, in 512 MB containers", []contender{
			{"1x", random, b.weft("sort", in512MB...)},
			{"10x", dataset{"random", 10 * b.size, 1, randomLines}, b.weft("sort", in512MB...)},
		}, verifySorted},
		{"hot-key", "reduce one key with no combiner, in 512 MB containers", []contender{
			{fmt.Sprint(b.size/100, " values"), values(b.size / 100), b.weft(b.program("hotkey"), in512MB...)},
			{fmt.Sprint(b.size/10, " values"), values(b.size / 10), b.weft(b.program("hotkey"), in512MB...)},
		}, verifyHotKey},
		{"small-files", "count the words in a tenth of the size", []contender{
			{"1 file", smallFiles(1), b.weft("wordcount")},
			{"50000 files", smallFiles(50_000), b.weft("wordcount")},
		}, summarizeOutput},
	}
}

// secondRun times a job on a cluster that has run one before, as a standing cluster has.
func secondRun(run clusterRunner) clusterRunner {
	return func(c *cluster, input, output string) (measurement, error) {
		first := filepath.Join(c.bench.dir, "first")
		defer os.RemoveAll(first)
		if _, err := run(c, input, first); err != nil {
			return measurement{}, err
		}
		return run(c, input, output)
	}
}

func countWords(flags ...string) clusterRunner {
	return func(c *cluster, input, output string) (measurement, error) {
		return c.run("wordcount", input, output, flags...)
	}
}

// manyJobs leaves the first job's output to be verified, and checks that the others' are the same.
func manyJobs(count int) clusterRunner {
	return func(c *cluster, input, output string) (measurement, error) {
		others := filepath.Join(c.bench.dir, "others")
		defer os.RemoveAll(others)
		outputs := []string{output}
		for i := 1; i < count; i++ {
			outputs = append(outputs, filepath.Join(others, strconv.Itoa(i)))
		}
		var jobs errgroup.Group
		start := time.Now()
		for _, dir := range outputs {
			jobs.Go(func() error {
				_, err := c.Run(context.Background(), client.Request{Builtin: "wordcount", Inputs: []string{input}, Output: dir})
				return err
			})
		}
		err := jobs.Wait()
		m := measurement{wall: time.Since(start)}
		want, _ := summarizeOutput(input, output)
		for _, dir := range outputs {
			if got, _ := summarizeOutput(input, dir); err == nil && got != want {
				err = fmt.Errorf("%s differs from the first job's output", dir)
			}
		}
		return m, err
	}
}

func manyTasks(splitBytes int64, reducers int) clusterRunner {
	return func(c *cluster, input, output string) (measurement, error) {
		ctx, stop := context.WithCancel(context.Background())
		peak := make(chan int64)
		go func() { peak <- c.watchAppMaster(ctx) }()
		m, err := c.run("wordcount", input, output, "-r", strconv.Itoa(reducers),
			"-D", fmt.Sprint("mapreduce.input.fileinputformat.split.maxsize=", splitBytes))
		stop()
		if m.peakBytes = <-peak; m.peakBytes == 0 && runtime.GOOS == "linux" {
			err = errors.Join(err, errors.New("the AppMaster was never seen"))
		}
		return m, err
	}
}

var peakResident = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// watchAppMaster returns the peak resident memory of the cluster's AppMaster.
func (c *cluster) watchAppMaster(ctx context.Context) (peak int64) {
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		processes, _ := filepath.Glob("/proc/[0-9]*")
		for _, process := range processes {
			if args, _ := os.ReadFile(process + "/cmdline"); string(args) != c.bench.program("weft")+"\x00appmaster\x00" {
				continue
			}
			status, _ := os.ReadFile(process + "/status")
			if match := peakResident.FindSubmatch(status); match != nil {
				kilobytes, _ := strconv.ParseInt(string(match[1]), 10, 64)
				peak = max(peak, kilobytes<<10)
			}
		}
	}
	return peak
}
