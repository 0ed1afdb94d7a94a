package shuffle

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/sorter"
)

const (
	// heartbeat is how often a copier that waits shows that it is alive.
	heartbeat = 250 * time.Millisecond
	// retriesPerPatience spaces the requests to a node that fails.
	retriesPerPatience = 25
)

// A copier gets hold of one run from each map. One loop owns all its state;
// the goroutines that wait for the AppMaster and for nodes send it events.
type copier struct {
	options *Options
	stash   *sorter.Stash
	// fetcher is nil until an output lies on another node.
	fetcher *fetcher

	ctx     context.Context
	events  chan func() error
	workers sync.WaitGroup

	maps []mapState
	// held counts the maps in that phase.
	held  int
	nodes map[string]*node
	// ready lists the nodes that wait for their turn, and requests counts those
	// that have it.
	ready    []*node
	requests int
}

type mapState struct {
	phase phase
	// output is the latest announced. When held, run has its content.
	output *mrpb.MapOutput
	run    sorter.Run
}

type phase int

const (
	awaited phase = iota // not yet announced, or reported as failed
	wanted               // in the queue of its node
	held
)

// A node is another machine. It gets one request at a time, so outputs that
// are announced meanwhile share the next.
type node struct {
	// queue may also have outputs that are no longer wanted.
	queue []*mrpb.MapOutput
	// scheduled is set while the node is ready or has a request.
	scheduled bool
	// asked is the outputs of the request under way, which cancel ends.
	asked  []*mrpb.MapOutput
	cancel context.CancelFunc
	// failingSince is zero unless a request has failed since the last arrival.
	failingSince time.Time
}

// copyOutputs returns a run and a digest for each map, in map order.
func copyOutputs(ctx context.Context, options *Options, stash *sorter.Stash) ([]sorter.Run, []uint64, error) {
	ctx, cancel := context.WithCancel(ctx)
	c := &copier{
		options: options, stash: stash, ctx: ctx, events: make(chan func() error),
		maps: make([]mapState, options.Maps), nodes: map[string]*node{},
	}
	err := c.loop()
	cancel()
	c.workers.Wait()
	if c.fetcher != nil {
		c.fetcher.client.CloseIdleConnections()
	}
	if err != nil {
		return nil, nil, err
	}
	runs, digests := make([]sorter.Run, len(c.maps)), make([]uint64, len(c.maps))
	for i, state := range c.maps {
		runs[i], digests[i] = state.run, state.output.Digest
	}
	return runs, digests, nil
}

func (c *copier) loop() error {
	if len(c.maps) == 0 {
		return nil
	}
	c.workers.Go(c.listen)
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for c.held < len(c.maps) {
		select {
		case event := <-c.events:
			if err := event(); err != nil {
				return err
			}
			c.dispatch()
		case <-ticker.C:
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		}
		c.progress()
	}
	return nil
}

func (c *copier) progress() { c.options.Progress("copy", float64(c.held)/float64(len(c.maps))) }

// post has the loop run an event, unless it has ended.
func (c *copier) post(event func() error) {
	select {
	case c.events <- event:
	case <-c.ctx.Done():
	}
}

func (c *copier) listen() {
	for c.ctx.Err() == nil {
		outputs, err := c.options.Umbilical.NextMapOutputs(c.ctx)
		if err != nil {
			c.post(func() error { return fmt.Errorf("waiting for the maps: %w", err) })
			return
		}
		c.post(func() error { return c.announced(outputs) })
	}
}

func (c *copier) announced(outputs []*mrpb.MapOutput) error {
	for _, output := range outputs {
		if output.Map < 0 || int(output.Map) >= len(c.maps) {
			return fmt.Errorf("the AppMaster announced map %d of %d", output.Map, len(c.maps))
		}
		c.replace(output)
	}
	// Only now is it known which of them were replaced at once.
	for _, output := range outputs {
		if c.ctx.Err() != nil || !c.wants(output) {
			continue
		}
		if c.local(output) {
			c.arrived(c.findInPlace(output))
			c.progress()
		} else if err := c.enqueue(output); err != nil {
			return err
		}
	}
	for _, n := range c.nodes {
		if n.asked != nil && !slices.ContainsFunc(n.asked, c.wants) && slices.ContainsFunc(n.asked, c.replaced) {
			n.cancel()
		}
	}
	return context.Cause(c.ctx)
}

// replace makes an output the one to read for its map. A checked copy of the
// same content will do, but a file in place may be the very reason for the rerun.
func (c *copier) replace(output *mrpb.MapOutput) {
	state := &c.maps[output.Map]
	if state.phase != awaited && state.output.AttemptId == output.AttemptId && state.output.NodeUrl == output.NodeUrl {
		return
	}
	if state.phase == held {
		if state.output.Digest == output.Digest && !c.local(state.output) {
			return
		}
		c.count(state, -1)
	}
	*state = mapState{phase: wanted, output: output}
}

func (c *copier) replaced(output *mrpb.MapOutput) bool { return c.maps[output.Map].output != output }

func (c *copier) wants(output *mrpb.MapOutput) bool {
	return !c.replaced(output) && c.maps[output.Map].phase == wanted
}

func (c *copier) local(output *mrpb.MapOutput) bool { return output.NodeId == c.options.Site.NodeId }

// findInPlace checks only the index. The blocks are checked as they are merged.
func (c *copier) findInPlace(output *mrpb.MapOutput) arrival {
	// The directory is this job's own, so it needs none of openRun's slow care.
	path := OutputPath(c.options.Site.JobDir, output.AttemptId)
	file, err := os.Open(path)
	if err != nil {
		return arrival{output: output, err: err}
	}
	defer file.Close()
	found, err := describeRun(file, c.options.Partition)
	if err != nil {
		return arrival{output: output, err: err}
	}
	run := sorter.Run{Extent: found.Extent, Path: path, Origin: output.AttemptId}
	return arrival{output, run, checkDigest(found, output)}
}

func (c *copier) arrived(a arrival) {
	switch {
	case !c.wants(a.output):
	case a.err != nil:
		c.giveUp([]*mrpb.MapOutput{a.output}, a.err)
	default:
		state := &c.maps[a.output.Map]
		state.phase, state.run = held, a.run
		c.count(state, +1)
	}
}

// count adds a held run to the totals, or takes it out again.
func (c *copier) count(state *mapState, sign int64) {
	c.held += int(sign)
	set := c.options.Sort.Counters
	set.Get(counters.ShuffledMaps).Add(sign)
	set.Get(counters.ReduceShuffleBytes).Add(sign * state.run.Length)
	if !c.local(state.output) {
		set.Get(counters.ShuffleNetworkBytes).Add(sign * state.run.Length)
	}
}

// giveUp asks for replacements of outputs on one node.
func (c *copier) giveUp(outputs []*mrpb.MapOutput, cause error) {
	for _, output := range outputs {
		c.maps[output.Map].phase = awaited
	}
	failure := &mrpb.FetchFailure{
		MapAttemptIds: attemptIDs(outputs),
		Cause:         fmt.Sprintf("reading map output on node %s: %v", outputs[0].NodeId, cause),
	}
	slog.Warn("asking for maps to be run again", "maps", len(outputs), "cause", failure.Cause)
	c.options.Sort.Counters.Get(counters.FailedShuffle).Add(int64(len(outputs)))
	c.options.Umbilical.FetchFailed(failure)
}

func (c *copier) enqueue(output *mrpb.MapOutput) (err error) {
	if c.fetcher == nil {
		if c.fetcher, err = newFetcher(c.options, c.stash); err != nil {
			return err
		}
	}
	n := c.nodes[output.NodeUrl]
	if n == nil {
		n = new(node)
		c.nodes[output.NodeUrl] = n
	}
	n.queue = append(n.queue, output)
	c.schedule(n)
	return nil
}

func (c *copier) schedule(n *node) {
	if !n.scheduled {
		n.scheduled, c.ready = true, append(c.ready, n)
	}
}

// prune drops what is no longer wanted of a node, and reports whether any is left.
func (c *copier) prune(n *node) bool {
	n.queue = slices.DeleteFunc(n.queue, func(output *mrpb.MapOutput) bool { return !c.wants(output) })
	if len(n.queue) == 0 {
		*n = node{}
	}
	return len(n.queue) > 0
}

// dispatch starts requests to the nodes whose turn it is.
func (c *copier) dispatch() {
	for len(c.ready) > 0 && c.requests < c.options.ParallelCopies {
		n := c.ready[0]
		if c.ready = c.ready[1:]; c.prune(n) {
			c.ask(n)
		}
	}
}

func (c *copier) ask(n *node) {
	ctx, cancel := context.WithCancel(c.ctx)
	outputs := slices.Clone(n.queue[:min(len(n.queue), maxMapsPerRequest)])
	n.asked, n.cancel = outputs, cancel
	c.requests++
	c.workers.Go(func() {
		defer cancel()
		err := c.fetcher.fetch(ctx, outputs, func(a arrival) {
			c.post(func() error {
				n.failingSince = time.Time{}
				c.arrived(a)
				return nil
			})
		})
		if ctx.Err() != nil {
			err = nil // we ended it, so the node is not to blame
		}
		c.post(func() error { return c.answered(n, err) })
	})
}

// answered decides what follows a request.
func (c *copier) answered(n *node, err error) error {
	if own, ok := errors.AsType[localError](err); ok {
		return own.error
	}
	c.requests--
	n.asked = nil
	switch {
	case !c.prune(n):
	case err == nil:
		c.ready = append(c.ready, n)
	case n.failingSince.IsZero():
		slog.Info("fetching map output failed, and will be tried again", "node", n.queue[0].NodeId, "cause", err)
		n.failingSince = time.Now()
		c.retry(n)
	case time.Since(n.failingSince) < c.options.patience:
		c.retry(n)
	default:
		c.giveUp(n.queue, err)
		*n = node{}
	}
	return nil
}

// retry leaves the node's turn to others during the pause.
func (c *copier) retry(n *node) {
	time.AfterFunc(c.options.patience/retriesPerPatience, func() {
		c.post(func() error {
			c.ready = append(c.ready, n)
			return nil
		})
	})
}
