package rm

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/rm/queues"
)

func (r *rig) queueNames() (names []string) {
	r.Helper()
	r.check(r.onLeader(func(s *Server) error {
		list, err := s.Queues(r.ctx)
		for _, q := range list {
			names = append(names, q.Name)
		}
		return err
	}))
	return names
}

func (r *rig) wantQueues(want ...string) {
	r.Helper()
	if got := r.queueNames(); !slices.Equal(got, want) {
		r.Fatalf("the queues are %v, want %v", got, want)
	}
}

func TestQueuesAndPlacesSurviveAFailover(t *testing.T) {
	r := startRig(t, 3)
	id := r.submit(newSpec())
	r.check(r.onLeader(func(s *Server) error { return s.PutQueue(r.ctx, &platformpb.Queue{Name: "etl"}) }))
	r.check(r.onLeader(func(s *Server) error {
		_, err := s.Move(r.ctx, id, "etl")
		return err
	}))
	r.stop(r.leaderIndex())
	r.wantQueues("default", "etl")
	r.wantError(r.onLeader(func(s *Server) error { return s.RemoveQueue(r.ctx, "etl") }), ErrInvalid)
}

func TestAMovedApplicationKeepsItsSecretsAndGainsNone(t *testing.T) {
	finalized := make(chan map[string]string, 1)
	r := startRig(t, 1, finalizeWith(func(_ context.Context, app Application) error {
		finalized <- app.Secrets
		return nil
	}))
	s := r.leader()
	for _, queue := range []string{"a", "b", "c"} {
		r.check(s.PutQueue(r.ctx, &platformpb.Queue{Name: queue}))
		for _, name := range []string{"KEY", "OWN", "ONLY_" + queue} {
			r.check(s.PutQueueSecret(r.ctx, queue, name, queue))
		}
	}
	spec := newSpec()
	spec.Queue, spec.Secrets = "a", must(s.Seal(map[string]string{"OWN": "own"}))
	id := r.submit(spec)
	must(s.Move(r.ctx, id, "b"))
	must(s.Move(r.ctx, id, "c"))
	r.check(s.RemoveQueue(r.ctx, "a"))
	r.check(r.kill(id))
	r.awaitOutcome(id, platformpb.Outcome_KILLED)
	if got := <-finalized; !maps.Equal(got, map[string]string{"KEY": "a", "ONLY_a": "a", "OWN": "own"}) {
		t.Errorf("its secrets were %v", got)
	}
	if left := must(s.Secrets(must(s.Application(r.ctx, id)).Spec)); len(left) > 0 {
		t.Errorf("its record keeps %v", left)
	}
}

func TestConfiguredQueuesApplyOnceForEachChange(t *testing.T) {
	r := startRig(t, 1, func(c *Config) { c.Queues, c.NodeTimeout = queues.Tree{{Name: "a"}}, time.Second })
	r.wantQueues("a")
	r.check(r.leader().PutQueue(r.ctx, &platformpb.Queue{Name: "b"}))
	r.stop(0)
	r.start(0)
	r.wantQueues("a", "b")

	// A tree that drops a queue in use waits for it to empty.
	spec := newSpec()
	spec.Queue = "b"
	id := r.submit(spec)
	r.stop(0)
	r.configs[0].Queues = queues.Tree{{Name: "c"}}
	r.start(0)
	r.wantQueues("a", "b")
	r.check(r.kill(id))
	r.until("the new tree applies", func() bool { return slices.Equal(r.queueNames(), []string{"c"}) })
}

// Rights are checked under the name given, so no other may lead to the queue.
func TestAQueueHasOnlyTwoSpellings(t *testing.T) {
	r := startRig(t, 1)
	spec := newSpec()
	spec.Queue = "root.default"
	id := r.submit(spec)
	for _, name := range []string{"root.root.default", "root.root.root.default", "root.root.root."} {
		spec := newSpec()
		spec.Queue = name
		_, _, err := r.trySubmit(spec)
		r.wantError(err, ErrInvalid)
		_, err = r.leader().Move(r.ctx, id, name)
		r.wantError(err, ErrInvalid)
	}
}
