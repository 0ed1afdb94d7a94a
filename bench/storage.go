package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/weftmr/weft/e2e/hadoop"
	"github.com/weftmr/weft/e2e/servers"
)

// storageWorkloads need SeaweedFS's weed and curl. The servers share the cores.
func (b *bench) storageWorkloads() []workload {
	random := dataset{"random", b.size, 1, randomLines}
	job := func(r remote, _, output string) (measurement, error) {
		m, err := b.embedded("run", "sort", "-i", r.input(), "-o", r.output())
		return m, errors.Join(err, b.copy(r.output(), output))
	}
	// The copy is sorted afterwards, so that it is checked like a job's output.
	plainDownload := func(r remote, _, output string) (measurement, error) {
		defer os.Remove(output + ".copy")
		m, err := r.plainGet(output + ".copy")
		_, sortErr := b.weft("sort")(output+".copy", output)
		return m, errors.Join(err, sortErr)
	}
	get := func(r remote, _, output string) (measurement, error) {
		return b.embedded("fs", "get", r.input(), output)
	}
	plainGet := func(r remote, _, output string) (measurement, error) { return r.plainGet(output) }
	put := func(r remote, input, output string) (measurement, error) {
		m, err := b.embedded("fs", "put", input, r.output())
		return m, errors.Join(err, b.copy(r.output(), output))
	}
	plainPut := func(r remote, input, output string) (measurement, error) {
		m, err := r.plainPut(input)
		return m, errors.Join(err, b.copy(r.output(), output))
	}
	return []workload{
		{"storage", "sort with input and output on each storage, beside only downloading the input", []contender{
			{"weft", random, b.weft("sort")},
			{"weft-s3", random, b.onServer(b.startS3, job)},
			{"weft-hdfs", random, b.onServer(b.startHDFS, job)},
			{"curl-s3", random, b.onServer(b.startS3, plainDownload)},
			{"hadoop-fs", random, b.onServer(b.startHDFS, plainDownload)},
		}, verifySorted},
		{"fs-get", "download one file", []contender{
			{"weft-s3", random, b.onServer(b.startS3, get)},
			{"curl-s3", random, b.onServer(b.startS3, plainGet)},
			{"weft-hdfs", random, b.onServer(b.startHDFS, get)},
			{"hadoop-fs", random, b.onServer(b.startHDFS, plainGet)},
		}, summarizeOutput},
		{"fs-put", "upload one file", []contender{
			{"weft-s3", random, b.onServer(b.startS3, put)},
			{"curl-s3", random, b.onServer(b.startS3, plainPut)},
			{"weft-hdfs", random, b.onServer(b.startHDFS, put)},
			{"hadoop-fs", random, b.onServer(b.startHDFS, plainPut)},
		}, summarizeOutput},
	}
}

// remote is a server, and the usual tool's way to get its input and put its output.
type remote struct {
	*servers.Server
	plainGet, plainPut func(file string) (measurement, error)
}

const inputKey, outputKey = "user/in", "user/out"

func (r remote) input() string  { return r.Root + "/" + inputKey }
func (r remote) output() string { return r.Root + "/" + outputKey }

// onServer starts a server for each run, and gives it the input. Neither is timed.
func (b *bench) onServer(start func() (remote, error), run func(r remote, input, output string) (measurement, error)) runner {
	return func(input, output string) (m measurement, err error) {
		r, err := start()
		if err != nil {
			return m, err
		}
		defer func() { err = errors.Join(err, r.Close()) }()
		for name, value := range r.Env {
			defer os.Unsetenv(name)
			if err := os.Setenv(name, value); err != nil {
				return m, err
			}
		}
		// Reading the input back warms the server, as a local input's pages are warm.
		if err := errors.Join(b.copy(input, r.input()), b.copy(r.input(), output), os.Remove(output)); err != nil {
			return m, err
		}
		syscall.Sync()
		return run(r, input, output)
	}
}

func (b *bench) copy(from, to string) error {
	_, err := b.embedded("fs", "get", from, to)
	return err
}

func (b *bench) startS3() (remote, error) {
	ctx := context.Background()
	s3, err := servers.StartS3(ctx, filepath.Join(b.dir, "s3"))
	if err != nil {
		return remote{}, err
	}
	curl := func(method, key, flag string) func(string) (measurement, error) {
		return func(file string) (measurement, error) {
			url, err := s3.Client.Presign(ctx, method, servers.Bucket, key, time.Hour, nil)
			if err != nil {
				return measurement{}, err
			}
			return timeCommand(exec.Command("curl", "--fail", "--silent", "--show-error", flag, file, url.String()))
		}
	}
	return remote{&s3.Server, curl("GET", inputKey, "--output"), curl("PUT", outputKey, "--upload-file")}, nil
}

func (b *bench) startHDFS() (remote, error) {
	ctx, dir := context.Background(), filepath.Join(b.dir, "hdfs")
	hdfs, err := servers.StartHDFS(ctx, dir, nil)
	if err != nil {
		return remote{}, err
	}
	shell := func(args ...string) (measurement, error) {
		command, err := hadoop.JVM{Classes: []string{dir}}.Command(ctx, "org.apache.hadoop.fs.FsShell", args...)
		if err != nil {
			return measurement{}, err
		}
		return timeCommand(command)
	}
	r := remote{Server: &hdfs.Server}
	r.plainGet = func(file string) (measurement, error) { return shell("-get", r.input(), file) }
	r.plainPut = func(file string) (measurement, error) { return shell("-put", file, r.output()) }
	return r, nil
}
