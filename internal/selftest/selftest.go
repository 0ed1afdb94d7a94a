// Package selftest checks a cluster from end to end, with a job whose result is known.
package selftest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	// Words is how many distinct words the job counts. Word N occurs N times.
	Words    = 500
	maps     = 4
	reducers = 2
)

// Run counts words in task containers, checks every count and removes its
// files. The job is stopped once it has taken longer than timeout. The caller's
// run takes the place of Client.Run, so that it can show the job and kill it.
func Run(ctx context.Context, cluster *client.Client, queue string, timeout time.Duration, run func(client.Request) (*api.Job, error)) (_ *api.Job, err error) {
	files, dir := cluster.Files(), "weft:///check-"+strings.ToLower(rand.Text())
	text, want := corpus()
	if err := files.Write(ctx, dir+"/words", strings.NewReader(text), false); err != nil {
		return nil, fmt.Errorf("upload the input: %w", err)
	}
	defer func() { err = errors.Join(err, files.Remove(ctx, dir, true)) }()

	job, err := run(client.Request{
		Builtin: "wordcount", Name: "cluster check", Queue: queue, Timeout: timeout,
		Inputs: []string{dir + "/words"}, Output: dir + "/counts", Reducers: new(reducers),
		Conf: map[string]string{
			settings.Uber.Key:         "false",
			settings.SplitMaxSize.Key: strconv.Itoa(len(text)/maps + 1),
		},
	})
	if err != nil {
		return job, err
	}
	var counts strings.Builder
	for part := range reducers {
		if err := files.Read(ctx, fmt.Sprintf("%s/counts/part-r-%05d", dir, part), &counts); err != nil {
			return job, fmt.Errorf("read the output of %s: %w", job.ID, err)
		}
	}
	if got := slices.Sorted(strings.Lines(counts.String())); !slices.Equal(got, want) {
		return job, fmt.Errorf("%s succeeded, but its %d counts are not the %d expected", job.ID, len(got), len(want))
	}
	return job, nil
}

// corpus returns a text, and the sorted lines of its word count.
func corpus() (text string, counts []string) {
	var lines strings.Builder
	for n := 1; n <= Words; n++ {
		for word := n; word <= Words; word++ {
			fmt.Fprintf(&lines, "word%03d ", word)
		}
		lines.WriteByte('\n')
		counts = append(counts, fmt.Sprintf("word%03d\t%d\n", n, n))
	}
	return lines.String(), counts
}
