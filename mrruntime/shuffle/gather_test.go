package shuffle

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/sorter"
)

func TestGatherMatchesStableSort(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 1))
			nodes := []*testNode{newNode(t, nil), newNode(t, nil), newNode(t, nil)}
			reducer := newReducer(t, nodes[0], r.IntN(25))
			reducer.Sort.Memory, reducer.Sort.MergeFactor = 1<<(10+r.IntN(14)), r.IntN(6)
			reducer.ParallelCopies = 1 + r.IntN(3)
			var outputs []*output
			for index := range reducer.Maps {
				outputs = append(outputs, nodes[r.IntN(3)].runMap(index, r.Uint64(), []int{0, 5, 8000}[r.IntN(3)]))
			}
			reducer.start()
			for _, index := range r.Perm(len(outputs)) {
				reducer.announce(outputs[index])
			}
			reducer.expect(outputs...)

			var total, remote int64
			for _, o := range outputs {
				if total += o.extent().Length; o.node != nodes[0] {
					remote += o.extent().Length
				}
			}
			reducer.expectCount(counters.ReduceShuffleBytes, total)
			reducer.expectCount(counters.ShuffleNetworkBytes, remote)
			reducer.expectCount(counters.FailedShuffle, 0)
			if nodes[0].requests.Load() > 0 {
				t.Error("output on the reducer's own node was fetched")
			}
		})
	}
}

func TestManyMapsTakeFewRequests(t *testing.T) {
	here, there := newNode(t, nil), newNode(t, nil)
	reducer := newReducer(t, here, 10_000)
	originals := []*output{here.runMap(0, 1, 4), there.runMap(1, 2, 4)}
	var outputs []*output
	for index := range reducer.Maps {
		original := originals[index%2]
		twin := original.node.describe(index, original.Digest, original.records)
		check(t, os.Link(original.path(), twin.path()))
		outputs = append(outputs, twin)
	}
	reducer.start()
	reducer.announce(outputs...)
	reducer.expect(outputs...)
	if got, want := int(there.requests.Load()), reducer.Maps/2/maxMapsPerRequest+1; got != want {
		t.Errorf("made %d requests, want %d", got, want)
	}
}

// damage spoils the output of a map in each way that its disk could.
var damage = map[string]func(o *output){
	"missing":   func(o *output) { check(o.node.t, os.Remove(o.path())) },
	"truncated": func(o *output) { check(o.node.t, os.Truncate(o.path(), o.extent().Offset+1)) },
	"index":     func(o *output) { o.flip(20) },
	"digest":    func(o *output) { o.Digest++ },
	"block":     func(o *output) { o.flip(o.extent().Offset + 30) },
}

func TestDamagedOutputAloneIsReplaced(t *testing.T) {
	for name, spoil := range damage {
		for _, local := range []bool{false, true} {
			if local && name == "block" {
				continue // found only while merging
			}
			t.Run(fmt.Sprint(name, "/local=", local), func(t *testing.T) {
				here, there := newNode(t, nil), newNode(t, nil)
				if local {
					there = here
				}
				first, bad, last := there.runMap(0, 1, 50), there.runMap(1, 2, 50), there.runMap(2, 3, 50)
				spoil(bad)
				reducer := newReducer(t, here, 3)
				reducer.start()
				reducer.announce(first, bad, last)
				reducer.expectFailure(there.id, bad)
				rerun := there.runMap(1, 4, 50)
				reducer.announce(rerun)
				reducer.expect(first, rerun, last)
				reducer.expectCount(counters.FailedShuffle, 1)
			})
		}
	}
}

func TestDamageFoundWhileMergingBlamesTheMap(t *testing.T) {
	for _, factor := range []int{2, 10} {
		here := newNode(t, nil)
		outputs := []*output{here.runMap(0, 1, 50), here.runMap(1, 2, 50), here.runMap(2, 3, 50)}
		damage["block"](outputs[1])
		reducer := newReducer(t, here, 3)
		reducer.Sort.MergeFactor = factor
		reducer.start()
		reducer.announce(outputs...)
		err := reducer.wait().err
		if blame := Blame(err); !slices.Equal(blame.GetMapAttemptIds(), []string{outputs[1].AttemptId}) || !errors.Is(err, sorter.ErrCorrupt) {
			t.Errorf("got %v, which blames %v", err, blame)
		}
	}
}

func TestOwnDiskFailureBlamesNoMap(t *testing.T) {
	reducer := newReducer(t, newNode(t, nil), 1)
	reducer.Sort.Memory, reducer.Sort.Dir = 0, filepath.Join(os.DevNull, "spills")
	reducer.start()
	reducer.announce(newNode(t, nil).runMap(0, 1, 50))
	if err := reducer.wait().err; err == nil || Blame(err) != nil || len(reducer.failures) > 0 {
		t.Errorf("got %v and %d reports, want a failure of the reducer's own", err, len(reducer.failures))
	}
}

// A cutWriter ends its connection after some bytes.
type cutWriter struct {
	http.ResponseWriter
	left int
}

func (w *cutWriter) Write(data []byte) (int, error) {
	if w.left -= len(data); w.left < 0 {
		_, _ = w.ResponseWriter.Write(data[:len(data)+w.left])
		_ = http.NewResponseController(w.ResponseWriter).Flush()
		panic(http.ErrAbortHandler)
	}
	return w.ResponseWriter.Write(data)
}

func TestRestartingNodeIsRiddenOut(t *testing.T) {
	var calls atomic.Int64
	there := newNode(t, func(w http.ResponseWriter, r *http.Request, dir string) {
		switch calls.Add(1) {
		case 1:
			Serve(&cutWriter{w, 1000}, r, dir)
		case 2:
			http.Error(w, "starting", http.StatusServiceUnavailable)
		default:
			Serve(w, r, dir)
		}
	})
	outputs := []*output{there.runMap(0, 1, 5), there.runMap(1, 2, 5000), there.runMap(2, 3, 5)}
	reducer := newReducer(t, newNode(t, nil), 3)
	reducer.start()
	reducer.announce(outputs...)
	reducer.expect(outputs...)
	reducer.expectCount(counters.FailedShuffle, 0)
}

func TestLostNodeIsReported(t *testing.T) {
	crashing := newNode(t, func(http.ResponseWriter, *http.Request, string) { panic(http.ErrAbortHandler) })
	pausedMidway := newNode(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		_, _ = w.Write([]byte("{"))
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	paused := newNode(t, func(_ http.ResponseWriter, r *http.Request, _ string) { <-r.Context().Done() })
	for there, cause := range map[*testNode]string{crashing: crashing.id, paused: "sent nothing", pausedMidway: "sent nothing"} {
		here := newNode(t, nil)
		reducer := newReducer(t, here, 2)
		reducer.patience = 100 * time.Millisecond
		reducer.start()
		lost := []*output{there.runMap(0, 1, 5), there.runMap(1, 2, 5)}
		reducer.announce(lost...)
		reducer.expectFailure(cause, lost...)
		reruns := []*output{here.runMap(0, 1, 5), here.runMap(1, 2, 5)}
		reducer.announce(reruns...)
		reducer.expect(reruns...)
	}
}

func TestReplacementDoesNotWaitForPausedNode(t *testing.T) {
	asked := make(chan struct{})
	paused := newNode(t, func(_ http.ResponseWriter, r *http.Request, _ string) {
		close(asked)
		<-r.Context().Done()
	})
	reducer := newReducer(t, newNode(t, nil), 1)
	reducer.ParallelCopies, reducer.patience = 1, time.Hour
	reducer.start()
	reducer.announce(paused.runMap(0, 1, 50))
	<-asked
	rerun := newNode(t, nil).runMap(0, 2, 50)
	reducer.announce(rerun)
	reducer.expect(rerun)
}

func TestReplacementOfCopiedOutput(t *testing.T) {
	for name, seed := range map[string]uint64{"same content": 1, "other content": 2} {
		t.Run(name, func(t *testing.T) {
			here, there, elsewhere := newNode(t, nil), newNode(t, nil), newNode(t, nil)
			reducer := newReducer(t, here, 2)
			reducer.start()
			reducer.announce(there.runMap(0, 1, 50))
			for <-reducer.progress < 0.5 {
			}
			rerun, last := elsewhere.runMap(0, seed, 50), here.runMap(1, 3, 50)
			reducer.announce(rerun, last)
			reducer.expect(rerun, last)
			if fetched := elsewhere.requests.Load() > 0; fetched != (seed == 2) {
				t.Errorf("fetched again: %v", fetched)
			}
		})
	}
}

func TestWaitingReportsProgressUntilCancelled(t *testing.T) {
	reducer := newReducer(t, newNode(t, nil), 1)
	reducer.start()
	<-reducer.progress
	reducer.cancel()
	if err := reducer.wait().err; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
}

func TestUnknownMapIsRefused(t *testing.T) {
	reducer := newReducer(t, newNode(t, nil), 1)
	reducer.start()
	reducer.announce(&output{MapOutput: &mrpb.MapOutput{Map: 1}})
	if err := reducer.wait().err; err == nil || !strings.Contains(err.Error(), "map 1 of 1") {
		t.Errorf("got %v, want the map named", err)
	}
}
