package onebox

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
)

// History reaches this user's embedded runs: live ones where they run, and
// finished ones through a ResourceManager without nodes on their store.
type History struct {
	home    Home
	manager *manager
}

// OpenHistory starts that ResourceManager, which Close stops.
func OpenHistory(ctx context.Context) (*History, error) {
	home, err := FindHome()
	if err != nil {
		return nil, err
	}
	timestamp, unlock, err := home.tick()
	if err != nil {
		return nil, err
	}
	_, err = home.sweep(ctx)
	unlock.Close()
	if err != nil {
		return nil, err
	}
	manager, err := home.startManager(ctx, timestamp)
	if err != nil {
		return nil, err
	}
	return &History{home, manager}, nil
}

// Close stops the ResourceManager.
func (h *History) Close() error { return h.manager.Close() }

// Client talks about one job. If the job is live, the client fails over to the
// store when its cluster ends.
func (h *History) Client(job api.AppID) (*client.Client, error) {
	urls := []string{h.manager.URL}
	if live := h.home.run(job.Cluster).liveURL(); live != "" {
		urls = slices.Insert(urls, 0, live)
	}
	return client.New(strings.Join(urls, ","), h.manager.token)
}

// Jobs yields the live jobs and then the finished ones, each newest first.
func (h *History) Jobs(ctx context.Context) iter.Seq2[api.Job, error] {
	return func(yield func(api.Job, error) bool) {
		runs, err := h.home.runs()
		if err != nil {
			yield(api.Job{}, err)
			return
		}
		live := map[string]bool{}
		for _, run := range slices.Backward(runs) {
			// A run that has not submitted its job yet, or has crashed, has none to list.
			if job, err := h.job(ctx, run); err == nil && !job.State.Finished() {
				live[job.ID] = true
				if !yield(*job, nil) {
					return
				}
			}
		}
		finished, err := client.New(h.manager.URL, h.manager.token)
		if err != nil {
			yield(api.Job{}, err)
			return
		}
		for job, err := range finished.Jobs(ctx) {
			if !live[job.ID] && !yield(job, err) {
				return
			}
		}
	}
}

func (h *History) job(ctx context.Context, run run) (*api.Job, error) {
	cluster, err := h.Client(api.AppID{Cluster: run.timestamp})
	if err != nil {
		return nil, err
	}
	return cluster.Job(ctx, run.job())
}
