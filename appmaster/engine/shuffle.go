package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/program"
)

const (
	// maxOutputsPerRead keeps one read of the feed well within one message.
	maxOutputsPerRead = 4096
	// maxChanges is how often one map may undo the reducers' work by giving
	// different output.
	maxChanges = 3
	// maxUnreadableNodes is how many nodes one reducer may fail to read from
	// before its own node is suspected too.
	maxUnreadableNodes = 3
)

// shuffle tracks where map outputs are and who still needs them.
type shuffle struct {
	// feed lists map outputs in the order they won, with nil for those that
	// were revoked. Each reducer has only a cursor into it.
	feed []*mrpb.MapOutput
	// The maps in the feed, by attempt ID and by node.
	byAttempt map[string]*task
	byNode    map[string]map[int32]bool
	// nodes is the sorted keys of byNode. It is replaced, never changed.
	nodes []string
	// stranded names outputs in the feed whose node is lost.
	stranded []string
	// copying counts the running reducers that still need map output.
	copying int
	// noted is set once the job's notes say that a map is not deterministic.
	noted bool

	// digest caches inputDigest while digestKnown.
	digest      uint64
	digestKnown bool
}

// mapOutput is what the shuffle knows of one map.
type mapOutput struct {
	// digest is that of the last winner, even if it was revoked, once exists.
	digest uint64
	exists bool
	// feedIndex is valid while the map has a winner.
	feedIndex int
	// Reducers with a lower serial started before the last revocation.
	revokedAt int
	changes   int
}

func newShuffle() shuffle {
	return shuffle{byAttempt: map[string]*task{}, byNode: map[string]map[int32]bool{}}
}

// MapOutputs returns outputs that a reducer has not been given yet. If there
// are none, there may be after the next Announce.
func (e *Engine) MapOutputs(attempt string) []*mrpb.MapOutput {
	a := e.attempt(attempt)
	if a == nil {
		return nil
	}
	var outputs []*mrpb.MapOutput
	for feed := e.step.shuffle.feed; a.cursor < len(feed) && len(outputs) < maxOutputsPerRead; a.cursor++ {
		if output := feed[a.cursor]; output != nil {
			outputs = append(outputs, output)
		}
	}
	return outputs
}

func (sh *shuffle) setCopying(a *attempt, copying bool) {
	if a.copying {
		sh.copying--
	}
	if a.copying = copying; copying {
		sh.copying++
	}
}

func (s *step) setDigest(t *task, digest uint64) {
	t.output.digest, t.output.exists = digest, true
	s.shuffle.digestKnown = false
}

// inputDigest is what a reducer reports if it read the latest output of every map.
func (s *step) inputDigest() uint64 {
	sh := &s.shuffle
	if !sh.digestKnown {
		digests := make([]uint64, len(s.maps.tasks))
		for i := range digests {
			digests[i] = s.maps.tasks[i].output.digest
		}
		sh.digest, sh.digestKnown = program.InputDigest(digests), true
	}
	return sh.digest
}

func (s *step) publish(t *task, output *mrpb.MapOutput) {
	sh := &s.shuffle
	s.setDigest(t, output.Digest)
	t.output.feedIndex = len(sh.feed)
	sh.feed = append(sh.feed, output)
	sh.byAttempt[output.AttemptId] = t
	if sh.byNode[output.NodeId] == nil {
		sh.byNode[output.NodeId] = map[int32]bool{}
		sh.nodes = slices.Sorted(maps.Keys(sh.byNode))
	}
	sh.byNode[output.NodeId][t.index] = true
}

// rerun withdraws a map output, unless that has been done already.
func (e *Engine) rerun(id, reason string) {
	s, sh := e.step, &e.step.shuffle
	t := sh.byAttempt[id]
	if t == nil {
		return
	}
	node := sh.feed[t.output.feedIndex].NodeId
	sh.feed[t.output.feedIndex] = nil
	delete(sh.byAttempt, id)
	if delete(sh.byNode[node], t.index); len(sh.byNode[node]) == 0 {
		delete(sh.byNode, node)
		sh.nodes = slices.Sorted(maps.Keys(sh.byNode))
	}
	t.output.revokedAt, t.unlucky = s.launches, node
	e.revoke(t, reason)
	e.chargeLoss(t, id, node, &mrpb.Failure{Message: reason})
}

// rerunStrandedMaps waits until a reducer needs them, which may be never.
func (e *Engine) rerunStrandedMaps() {
	s := e.step
	if s.shuffle.copying == 0 && s.reduces.queue.length == 0 {
		return
	}
	for _, id := range s.shuffle.stranded {
		e.rerun(id, "its output was lost with its node")
	}
	s.shuffle.stranded = nil
}

// rerunUnreadable believes the first report, since the reducer has already
// retried and now waits.
func (e *Engine) rerunUnreadable(failure *mrpb.FetchFailure) {
	reason := "its output could not be read: " + clip(failure.Cause)
	for _, node := range e.step.shuffle.addNodesOf(nil, failure.MapAttemptIds) {
		e.strike(node)
	}
	for _, id := range failure.MapAttemptIds {
		e.rerun(id, reason)
	}
}

// addNodesOf adds to a set the nodes of those outputs that are still in the feed.
func (sh *shuffle) addNodesOf(nodes, ids []string) []string {
	for _, id := range ids {
		if t := sh.byAttempt[id]; t != nil {
			if node := sh.feed[t.output.feedIndex].NodeId; !slices.Contains(nodes, node) {
				nodes = append(nodes, node)
			}
		}
	}
	return nodes
}

func (e *Engine) fetchFailed(a *attempt, failure *mrpb.FetchFailure) {
	e.step.shuffle.setCopying(a, true)
	a.heard = e.now
	a.unreadable = e.step.shuffle.addNodesOf(a.unreadable, failure.MapAttemptIds)
	e.rerunUnreadable(failure)
	if len(a.unreadable) < maxUnreadableNodes {
		return
	}
	a.task.unlucky = a.worker.node
	e.evict(a)
	e.lose(a, &mrpb.Failure{Message: fmt.Sprintf("it could not read from %d nodes: %s", len(a.unreadable), failure.Cause)})
	e.strike(a.worker.node)
}

// discardReaders keeps the reducers consistent when a map that ran again gives
// different output: a record may have moved between partitions, so no reducer
// that could have read the old output may win.
func (e *Engine) discardReaders(t *task, digest uint64) {
	if !t.output.exists || t.output.digest == digest {
		return
	}
	s := e.step
	reason := e.taskID(t) + " gave different output when it ran again"
	discarded := s.reduces.won
	for i := 0; s.reduces.won > 0; i++ {
		if reducer := &s.reduces.tasks[i]; reducer.winner != "" {
			e.revoke(reducer, reason)
		}
	}
	for _, a := range s.attempts() {
		if a.task.phase == s.reduces && a.serial < t.output.revokedAt {
			e.kill(a, reason)
			discarded++
		}
	}
	if discarded == 0 {
		return
	}
	if !s.shuffle.noted {
		s.shuffle.noted = true
		e.note("%s, so reducers were run again too", reason)
	}
	if t.output.changes++; t.output.changes > maxChanges {
		s.fail("%s, %d times, and each time the reducers had to start over: make the map deterministic",
			reason, t.output.changes)
	}
}
