// Package shuffle moves map output to reducers: Serve on the node that holds
// it, and Gather in the reducer.
//
// One request asks a node for one partition of many maps:
//
//	GET /shuffle?version=1&partition=7&attempts=ID,ID,…
//
// For each attempt in turn, the answer has a line of JSON that describes its
// run, and then the run's blocks as they are on disk.
package shuffle

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/weftmr/weft/api/lazy"
	"github.com/weftmr/weft/mrruntime/sorter"
)

const (
	// Route is where a NodeManager mounts Serve.
	Route           = "/shuffle"
	protocolVersion = "1"
	// maxMapsPerRequest keeps a request's URL to some kilobytes.
	maxMapsPerRequest = 256
)

var attemptPattern = lazy.Regexp(`^\w{1,128}$`)

// A preface comes before each run in an answer.
type preface struct {
	// Error says why the run cannot be served. No blocks follow it.
	Error  string        `json:"error,omitempty"`
	Digest uint64        `json:"digest"`
	Extent sorter.Extent `json:"extent"`
}

// OutputPath is where a map attempt leaves its output.
func OutputPath(jobDir, attemptID string) string {
	return filepath.Join(jobDir, "shuffle", attemptID)
}

// Serve answers a reducer that has shown its right to the application's files.
func Serve(w http.ResponseWriter, r *http.Request, applicationDir string) {
	partition, attempts, err := parseRequest(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	buffer := make([]byte, 128<<10)
	for _, attempt := range attempts {
		if err := sendRun(w, applicationDir, attempt, partition, buffer); err != nil {
			// The reducer sees the answer end early, and asks again.
			return
		}
	}
}

func parseRequest(r *http.Request) (partition int, attempts []string, err error) {
	query := r.URL.Query()
	if version := query.Get("version"); version != protocolVersion {
		return 0, nil, fmt.Errorf("the job uses shuffle version %q, but this node serves version %q", version, protocolVersion)
	}
	if partition, err = strconv.Atoi(query.Get("partition")); err != nil || partition < 0 {
		return 0, nil, fmt.Errorf("%q is not a partition's number", query.Get("partition"))
	}
	if attempts = strings.Split(query.Get("attempts"), ","); len(attempts) > maxMapsPerRequest {
		return 0, nil, fmt.Errorf("a request may name %d attempts, and this one names %d", maxMapsPerRequest, len(attempts))
	}
	for _, attempt := range attempts {
		if !attemptPattern().MatchString(attempt) {
			return 0, nil, fmt.Errorf("%q is not an attempt's ID", attempt)
		}
	}
	return partition, attempts, nil
}

func sendRun(w io.Writer, jobDir, attempt string, partition int, buffer []byte) error {
	file, found, err := openRun(jobDir, attempt, partition)
	if err != nil {
		return json.NewEncoder(w).Encode(preface{Error: err.Error()})
	}
	defer file.Close()
	if err := json.NewEncoder(w).Encode(found); err != nil {
		return err
	}
	// Hiding w's ReadFrom makes the copy use buffer.
	sent, err := io.CopyBuffer(struct{ io.Writer }{w}, io.NewSectionReader(file, found.Extent.Offset, found.Extent.Length), buffer)
	if err == nil && sent < found.Extent.Length {
		return io.ErrUnexpectedEOF
	}
	return err
}

// openRun opens a map's output and finds a partition in it. The directory is
// the job's to write, so no link may lead out of it and no pipe may block us.
func openRun(jobDir, attempt string, partition int) (*os.File, preface, error) {
	root, err := os.OpenRoot(jobDir)
	if err != nil {
		return nil, preface{}, err
	}
	defer root.Close()
	file, err := root.OpenFile(OutputPath(".", attempt), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, preface{}, err
	}
	found, err := describeRun(file, partition)
	if err != nil {
		file.Close()
		return nil, preface{}, err
	}
	return file, found, nil
}

func describeRun(file *os.File, partition int) (preface, error) {
	extent, digest, err := sorter.Locate(file, partition)
	if err != nil {
		return preface{}, err
	}
	info, err := file.Stat()
	if err != nil {
		return preface{}, err
	}
	if extent.Offset < 0 || extent.Length < 0 || extent.Length > info.Size()-extent.Offset {
		return preface{}, fmt.Errorf("%w: it is cut short", sorter.ErrCorrupt)
	}
	return preface{Digest: digest, Extent: extent}, nil
}
