package engine

import (
	"cmp"
	"maps"
	"slices"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
)

// pool holds the job's workers, which outlive attempts and steps.
type pool struct {
	// workers has every ID ever granted, so that a repeated grant is ignored.
	// Those that are gone map to nil.
	workers map[string]*worker
	// busy is by attempt ID.
	busy map[string]*worker
	// Between events only resident workers are idle, and none is leaving.
	idle, leaving []*worker
	wantedBack    map[string]bool

	// asks[i] has the ID i+1.
	asks   []ask
	demand *platformpb.Demand

	residents    int
	residentSize size

	nodes                int
	largest, largestEver size
}

type worker struct {
	id, node, host string
	size           size
	resident       bool
	ask            int32
	// used is set once the container has been started.
	used bool
	// attempt is nil while idle, and while a killed attempt winds down.
	attempt *attempt
}

type ask struct {
	size size
	held int
}

func newPool() pool {
	return pool{workers: map[string]*worker{}, busy: map[string]*worker{}, demand: new(platformpb.Demand)}
}

func (p *pool) add(grant Granted) {
	container := grant.Container
	if _, seen := p.workers[container.Id]; seen {
		return
	}
	w := &worker{id: container.Id, node: container.NodeId, host: container.Host, size: sizeOf(container.Resources), resident: grant.Resident}
	if w.resident {
		p.residents++
		p.residentSize = p.residentSize.atLeast(w.size)
	} else {
		w.ask = container.AskId
	}
	p.workers[w.id] = w
	p.count(w, +1)
	p.idle = append(p.idle, w)
}

func (p *pool) count(w *worker, change int) {
	if w.ask >= 1 && int(w.ask) <= len(p.asks) {
		p.asks[w.ask-1].held += change
	}
}

func (p *pool) release(w *worker) {
	p.workers[w.id] = nil
	p.count(w, -1)
	p.leaving = append(p.leaving, w)
}

func (p *pool) giveBack(ids []string) {
	p.wantedBack = make(map[string]bool, len(ids))
	for _, id := range ids {
		p.wantedBack[id] = true
	}
}

// askFor returns the index of the ask for a size.
func (p *pool) askFor(want size) int {
	if i := slices.IndexFunc(p.asks, func(a ask) bool { return a.size == want }); i >= 0 {
		return i
	}
	p.asks = append(p.asks, ask{size: want})
	return len(p.asks) - 1
}

func (e *Engine) clusterChanged(view *platformpb.ClusterView) {
	p := &e.pool
	p.nodes, p.largest = int(view.Nodes), sizeOf(view.LargestNode)
	p.largestEver = p.largestEver.atLeast(p.largest)
	if e.step != nil {
		e.vet()
	}
}

// employWorkers gives each idle worker an attempt, or lets it go.
func (e *Engine) employWorkers() {
	p := &e.pool
	p.idle = slices.DeleteFunc(p.idle, func(w *worker) bool {
		if e.step != nil && (w.resident || e.mayUse(w)) {
			if t := e.step.ready().queue.next(w); t != nil {
				e.launch(t, w)
				return true
			}
		}
		if !w.resident {
			p.release(w)
		}
		return !w.resident
	})
}

// mayUse lets a worker that is wanted back run one attempt, or it could be
// granted and taken back for ever.
func (e *Engine) mayUse(w *worker) bool {
	wantedBack := w.used && e.pool.wantedBack[w.id]
	return !wantedBack && !slices.Contains(e.avoidedNodes(), w.node)
}

// updateDemand asks to keep every worker held, and for one more for each task
// that could start now.
func (e *Engine) updateDemand() {
	p := &e.pool
	demand := new(platformpb.Demand)
	waiting := map[int]*line{}
	if s := e.step; s != nil {
		demand.AvoidNodes, demand.DataNodes = e.avoidedNodes(), s.shuffle.nodes
		for _, l := range s.ready().queue.lines {
			staysHere := s.uber && p.residentSize.holds(l.size)
			if l.tasks.Len() > 0 && !staysHere {
				waiting[p.askFor(l.size)] = l
			}
		}
	}
	for i, a := range p.asks {
		total := a.held
		if l := waiting[i]; l != nil {
			total += l.tasks.Len()
		}
		if total > 0 {
			resources := &platformpb.Resources{MemoryMb: a.size.memoryMB, Millicores: a.size.millicores}
			demand.Asks = append(demand.Asks, &platformpb.Ask{
				Id: int32(i + 1), Resources: resources, Total: int32(total), Optional: p.residentSize.holds(a.size),
			})
		}
	}
	if !sameDemand(demand, p.demand) {
		// Preferences cost too much to work out after every event, so they ride along.
		for _, ask := range demand.Asks {
			if l := waiting[int(ask.Id-1)]; l != nil {
				ask.Preferences = l.near.preferences()
			}
		}
		p.demand = demand
		e.emit(Demand{demand})
	}
}

// sameDemand runs after every event, where proto.Equal would be most of the cost.
func sameDemand(a, b *platformpb.Demand) bool {
	sameAsk := func(a, b *platformpb.Ask) bool { return a.Id == b.Id && a.Total == b.Total }
	return slices.EqualFunc(a.Asks, b.Asks, sameAsk) &&
		slices.Equal(a.AvoidNodes, b.AvoidNodes) && slices.Equal(a.DataNodes, b.DataNodes)
}

func (e *Engine) workerExited(exit *platformpb.ContainerExit) {
	w := e.pool.workers[exit.ContainerId]
	if w == nil {
		e.pool.workers[exit.ContainerId] = nil // its grant may be yet to come
		return
	}
	a := w.attempt
	if a == nil {
		return
	}
	if exit.Reason == platformpb.ContainerExit_PREEMPTED {
		e.kill(a, cmp.Or(exit.Diagnostics, "it was preempted"))
		return
	}
	e.evict(a)
	failure := &mrpb.Failure{Detail: exit.Diagnostics, Position: a.position}
	switch exit.Reason {
	case platformpb.ContainerExit_OUT_OF_MEMORY:
		e.outOfMemory(a, failure)
	case platformpb.ContainerExit_LOST, platformpb.ContainerExit_STOPPED:
		failure.Message = "its container was lost"
		e.lose(a, failure)
	case platformpb.ContainerExit_LAUNCH_FAILED:
		failure.Message = "its container could not be started"
		e.fail(a, &mrpb.Result{Failure: failure})
	default:
		failure.Message = exitMessage(exit.ExitCode)
		e.fail(a, &mrpb.Result{Failure: failure})
	}
}

// workerUnreachable blames the node, and not the task.
func (e *Engine) workerUnreachable(exit *platformpb.ContainerExit) {
	if w := e.pool.workers[exit.ContainerId]; w != nil && w.attempt != nil {
		a := w.attempt
		a.task.unlucky = w.node
		e.evict(a)
		e.lose(a, &mrpb.Failure{Message: "its container never reached the AppMaster", Detail: exit.Diagnostics})
		e.strike(w.node)
		if !slices.Contains(e.nodes.cutOff, w.node) {
			e.nodes.cutOff = append(e.nodes.cutOff, w.node)
		}
	}
}

func (e *Engine) nodeLost(node string) {
	s := e.step
	if s == nil {
		return
	}
	for _, a := range s.attempts() {
		// If a resident worker's node were really gone, so would this process be.
		if a.worker.node == node && !a.worker.resident {
			e.evict(a)
			e.lose(a, &mrpb.Failure{Message: "its node was lost"})
		}
	}
	for _, index := range slices.Sorted(maps.Keys(s.shuffle.byNode[node])) {
		s.shuffle.stranded = append(s.shuffle.stranded, s.maps.tasks[index].winner)
	}
}
