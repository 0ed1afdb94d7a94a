package shell

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/weftmr/weft/api/appclient"
	"github.com/weftmr/weft/api/platformpb"
)

// Each instance that has ended has a file: empty after a success, and otherwise
// with the cause. The names alone tell a later attempt all that it needs.
const (
	resultsDir      = "results.v1/"
	succeededPrefix = resultsDir + "succeeded-"
	failedPrefix    = resultsDir + "failed-"
)

// results is how the instances ended, kept so that no attempt runs one again.
type results struct {
	client    *appclient.Client
	succeeded map[int]bool
}

func loadResults(ctx context.Context, client *appclient.Client) (*results, error) {
	names, err := client.ListFiles(ctx, resultsDir)
	if err != nil {
		return nil, err
	}
	r := &results{client, map[int]bool{}}
	for _, name := range names {
		_, digits, _ := strings.Cut(name, "-")
		index, err := strconv.Atoi(digits)
		if err != nil {
			return nil, fmt.Errorf("the stored file %s is not an instance's result", name)
		}
		r.succeeded[index] = strings.HasPrefix(name, succeededPrefix)
	}
	return r, nil
}

func (r *results) has(index int) bool {
	_, ended := r.succeeded[index]
	return ended
}

func (r *results) succeed(ctx context.Context, index int) error {
	r.succeeded[index] = true
	return r.client.PutFile(ctx, succeededPrefix+strconv.Itoa(index), nil)
}

func (r *results) fail(ctx context.Context, index int, cause string) error {
	r.succeeded[index] = false
	return r.client.PutFile(ctx, failedPrefix+strconv.Itoa(index), []byte(strings.TrimSpace(cause)))
}

// verdict names the instances that failed, and explains the first.
func (r *results) verdict(ctx context.Context) (platformpb.Outcome, string, error) {
	const named = 20
	failed := slices.DeleteFunc(slices.Sorted(maps.Keys(r.succeeded)), func(index int) bool { return r.succeeded[index] })
	if len(failed) == 0 {
		return platformpb.Outcome_SUCCEEDED, "", nil
	}
	cause, err := r.client.GetFile(ctx, failedPrefix+strconv.Itoa(failed[0]))
	diagnostics := fmt.Sprintf("instance %d: %s", failed[0], cause)
	if len(failed) > 1 {
		diagnostics = fmt.Sprintf("%d of %d instances did not succeed, beginning with %v\n%s",
			len(failed), len(r.succeeded), failed[:min(len(failed), named)], diagnostics)
	}
	return platformpb.Outcome_FAILED, diagnostics, err
}
