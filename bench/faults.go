package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/daemon"
	"github.com/weftmr/weft/internal/lockfile"
	"github.com/weftmr/weft/nm"
)

// faultWorkloads show what failures cost, with the default timeouts.
func (b *bench) faultWorkloads() []workload {
	var (
		random, tiny = dataset{"random", b.size, 1, randomLines}, dataset{"zipf", 100_000, 1, zipfText}
		fourNodes    = []string{"--nodes", "4", "--vcores", "1"}
		threeMembers = []string{"--rms", "3"}
		sixteenMaps  = fmt.Sprint(b.size/16 + 1000)
	)
	sort := func(job string, speculate bool) runner {
		return b.onCluster(fourNodes, func(c *cluster, input, output string) (measurement, error) {
			return c.run(job, input, output, "-D", splitSizeKey+"="+sixteenMaps, "-D", fmt.Sprint("mapreduce.map.speculative=", speculate))
		})
	}
	return []workload{
		{"node-loss", "sort on four nodes, of which one dies when half the maps have finished", []contender{
			{"no loss", random, b.onCluster(fourNodes, timeSort(false, sixteenMaps))},
			{"one node lost", random, b.onCluster(fourNodes, timeSort(true, sixteenMaps))},
		}, verifySorted},
		{"straggler", "sort on four nodes, with one of 16 maps reading 2 MB a second", []contender{
			{"no straggler", random, sort("sort", true)},
			{"speculation", random, sort(b.program("straggler"), true)},
			{"no speculation", random, sort(b.program("straggler"), false)},
		}, verifySorted},
		{"failover", "time from losing the leader of three until a new job is granted its AppMaster", []contender{
			{"killed", tiny, b.onCluster(threeMembers, nextGrantAfter(syscall.SIGKILL))},
			{"paused", tiny, b.onCluster(threeMembers, nextGrantAfter(syscall.SIGSTOP))},
		}, summarizeOutput},
	}
}

const splitSizeKey = "mapreduce.input.fileinputformat.split.maxsize"

func timeSort(loseNode bool, splitSize string) func(*cluster, string, string) (measurement, error) {
	return func(c *cluster, input, output string) (measurement, error) {
		start, due := time.Now(), loseNode
		var lossErr error
		request := client.Request{Builtin: "sort", Inputs: []string{input}, Output: output, Conf: map[string]string{splitSizeKey: splitSize}}
		err := watch(c.Client, request, func(job *api.Job) {
			if due && job.State == api.Running && job.Maps.Total > 0 && 2*job.Maps.Succeeded >= job.Maps.Total {
				due = false
				lossErr = c.killNodeWithout(job.AppMasters[0].Container)
			}
		})
		if err == nil && due {
			err = errors.New("the job ended before a node could be lost: use a larger -size")
		}
		return measurement{wall: time.Since(start)}, errors.Join(err, lossErr)
	}
}

// killNodeWithout ends a NodeManager and its containers, sparing one container's node.
func (c *cluster) killNodeWithout(container string) error {
	dir := filepath.Join(c.dir, "nm-0")
	if _, err := os.Stat(filepath.Join(dir, "containers", container)); err == nil {
		dir = filepath.Join(c.dir, "nm-1")
	}
	if err := signalDaemon(dir, syscall.SIGKILL); err != nil {
		return err
	}
	lock, err := lockfile.Wait(filepath.Join(dir, daemon.PIDFile))
	if err != nil {
		return err
	}
	return errors.Join(lock.Close(), nm.StopContainers(context.Background(), dir))
}

// nextGrantAfter submits through a member that is still there, so that what is
// timed is the cluster and not a client's patience with a silent member.
func nextGrantAfter(signal syscall.Signal) func(*cluster, string, string) (measurement, error) {
	return func(c *cluster, input, output string) (m measurement, err error) {
		about, err := c.Cluster(context.Background())
		if err != nil {
			return m, err
		}
		var leader, followerURL string
		for k := range 3 {
			dir := filepath.Join(c.dir, "rm-"+strconv.Itoa(k))
			script, err := os.ReadFile(filepath.Join(dir, "start"))
			if err != nil {
				return m, err
			}
			words := strings.Fields(string(script))
			if flag := func(name string) string { return words[slices.Index(words, name)+1] }; flag("--rpc-listen") == about.Leader {
				leader = dir
			} else {
				followerURL = "http://" + flag("--listen")
			}
		}
		token, err := os.ReadFile(filepath.Join(c.dir, "token"))
		if err != nil {
			return m, err
		}
		follower, err := client.New(followerURL, strings.TrimSpace(string(token)))
		if err != nil {
			return m, err
		}
		start := time.Now()
		if err := signalDaemon(leader, signal); err != nil {
			return m, err
		}
		err = watch(follower, client.Request{Builtin: "wordcount", Inputs: []string{input}, Output: output}, func(job *api.Job) {
			if len(job.AppMasters) > 0 {
				m.wall = job.AppMasters[0].Started.Sub(start)
			}
		})
		return m, err
	}
}

// watch runs a job, which must succeed.
func watch(via *client.Client, request client.Request, changed func(*api.Job)) error {
	job, err := via.Submit(context.Background(), request)
	if err == nil {
		job, err = via.Watch(context.Background(), job.ID, changed)
	}
	if err == nil && job.State != api.Succeeded {
		err = fmt.Errorf("the job is %s: %s", job.State, job.Diagnostics)
	}
	return err
}

func signalDaemon(dir string, signal syscall.Signal) error {
	pid, err := lockfile.Holder(filepath.Join(dir, daemon.PIDFile))
	if pid == 0 {
		return errors.Join(fmt.Errorf("%s is not running", dir), err)
	}
	return syscall.Kill(pid, signal)
}
