package main

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/weftmr/weft/e2e/hadoop"
	"github.com/weftmr/weft/e2e/servers"
	"github.com/weftmr/weft/internal/storage"
)

// storageWorkloads need SeaweedFS's weed, minio and curl. The servers share the cores.
func (b *bench) storageWorkloads() []workload {
	random := dataset{"random", b.size, 1, randomLines}
	seaweed, minio := b.s3(servers.StartS3), b.s3(servers.StartMinIO)
	job := func(name string) remoteRunner {
		return func(r remote, _, output string) (measurement, error) {
			m, err := b.embedded("run", name, "-i", r.input(), "-o", r.output())
			return m, errors.Join(err, b.copy(r.output(), output))
		}
	}
	// What is downloaded is sorted between the two timed steps, so that it is checked like a job's output.
	plainRoundTrip := func(r remote, _, output string) (measurement, error) {
		file, sorted := output+".copy", output+".sorted"
		defer os.Remove(file)
		defer os.RemoveAll(sorted)
		down, err := r.plainGet(file)
		_, sortErr := b.weft("sort", "-r", "1")(file, sorted)
		if err := errors.Join(err, sortErr); err != nil {
			return down, err
		}
		up, err := r.plainPut(filepath.Join(sorted, "part-r-00000"))
		both := measurement{down.wall + up.wall, down.cpu + up.cpu, max(down.peakBytes, up.peakBytes)}
		return both, errors.Join(err, b.copy(r.output(), output))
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
	besidePlain := func(weft, plain remoteRunner) []contender {
		return []contender{
			{"weft-minio", random, b.onServer(minio, weft)},
			{"curl-minio", random, b.onServer(minio, plain)},
			{"weft-seaweed", random, b.onServer(seaweed, weft)},
			{"curl-seaweed", random, b.onServer(seaweed, plain)},
			{"weft-hdfs", random, b.onServer(b.startHDFS, weft)},
			{"hadoop-fs", random, b.onServer(b.startHDFS, plain)},
		}
	}
	small := func(files int) dataset { return dataset{"zipf", b.size / 250, files, zipfText} }
	onSmallFiles := func(weft remoteRunner) []contender {
		return []contender{
			{"weft-minio", small(2000), b.onServer(minio, weft)},
			{"weft-hdfs", small(2000), b.onServer(b.startHDFS, weft)},
		}
	}
	return []workload{
		{"storage", "sort with input and output on each storage, beside only downloading and uploading as much",
			append([]contender{{"weft", random, b.weft("sort")}}, besidePlain(job("sort"), plainRoundTrip)...), verifySorted},
		{"far-s3", "count the words in a 250th of the size, on an S3 that answers in 30 ms", []contender{
			{"1 file", small(1), b.onServer(minio, fromAfar(job("wordcount")))},
			{"2000 files", small(2000), b.onServer(minio, fromAfar(job("wordcount")))},
		}, summarizeOutput},
		{"fs-get", "download one file", besidePlain(get, plainGet), summarizeOutput},
		{"fs-put", "upload one file", besidePlain(put, plainPut), summarizeOutput},
		{"fs-get-many", "download 2,000 small files", onSmallFiles(get), summarizeOutput},
		{"fs-put-many", "upload 2,000 small files", onSmallFiles(put), summarizeOutput},
	}
}

type remoteRunner func(r remote, input, output string) (measurement, error)

// fromAfar delays each request to S3. onServer takes the variable away afterwards.
func fromAfar(run remoteRunner) remoteRunner {
	return func(r remote, input, output string) (measurement, error) {
		endpoint, err := url.Parse(r.Env[storage.EndpointVariable])
		if err != nil {
			return measurement{}, err
		}
		server := httputil.NewSingleHostReverseProxy(endpoint)
		server.Transport = &http.Transport{MaxIdleConnsPerHost: 256}
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			time.Sleep(30 * time.Millisecond)
			server.ServeHTTP(w, request)
		}))
		defer proxy.Close()
		if err := os.Setenv(storage.EndpointVariable, proxy.URL); err != nil {
			return measurement{}, err
		}
		return run(r, input, output)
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
func (b *bench) onServer(start func() (remote, error), run remoteRunner) runner {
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
		if err := errors.Join(b.copy(input, r.input()), b.copy(r.input(), output), os.RemoveAll(output)); err != nil {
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

type s3Starter func(ctx context.Context, dir string) (*servers.S3, error)

func (b *bench) s3(start s3Starter) func() (remote, error) {
	return func() (remote, error) { return b.startS3(start) }
}

func (b *bench) startS3(start s3Starter) (remote, error) {
	ctx := context.Background()
	s3, err := start(ctx, filepath.Join(b.dir, "s3"))
	if err != nil {
		return remote{}, err
	}
	curl := func(method, key, flag string) func(string) (measurement, error) {
		return func(file string) (measurement, error) {
			signed, err := s3.Client.Presign(ctx, method, servers.Bucket, key, time.Hour, nil)
			if err != nil {
				return measurement{}, err
			}
			return timeCommand(exec.Command("curl", "--fail", "--silent", "--show-error", flag, file, signed.String()))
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
