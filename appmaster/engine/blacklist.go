package engine

import "github.com/weftmr/weft/mrruntime/settings"

// blacklist remembers where the job's attempts have gone wrong.
type blacklist struct {
	strikes map[string]int
	// listed is in the order that nodes were added.
	listed []string
}

func (e *Engine) strike(node string) {
	e.nodes.strikes[node]++
	if e.nodes.strikes[node] == settings.NodeMaxFailures.Get(e.step.plan.Conf) {
		e.nodes.listed = append(e.nodes.listed, node)
	}
}

// avoidedNodes is at most half the cluster: with more, the fault is probably
// the job's.
func (e *Engine) avoidedNodes() []string {
	return e.nodes.listed[:min(len(e.nodes.listed), e.pool.nodes/2)]
}

func (b *blacklist) forgive() {
	clear(b.strikes)
	b.listed = nil
}
