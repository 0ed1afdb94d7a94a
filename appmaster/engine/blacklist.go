package engine

import (
	"slices"

	"github.com/weftmr/weft/mrruntime/settings"
)

// blacklist remembers where the job's attempts have gone wrong.
type blacklist struct {
	strikes map[string]int
	// listed is in the order that nodes were added.
	listed []string
	// cutOff has the nodes from which a container could not reach the AppMaster.
	cutOff []string
}

func (e *Engine) strike(node string) {
	e.nodes.strikes[node]++
	if e.nodes.strikes[node] == settings.NodeMaxFailures.Get(e.step.plan.Conf) {
		e.nodes.listed = append(e.nodes.listed, node)
	}
}

// avoidedNodes is at most half the cluster: with more, the fault is probably
// the job's. That cannot be so of nodes that are cut off, and those may be all
// but the AppMaster's own.
func (e *Engine) avoidedNodes() (avoided []string) {
	for i, node := range e.nodes.listed {
		if i < e.pool.nodes/2 || slices.Contains(e.nodes.cutOff, node) {
			avoided = append(avoided, node)
		}
	}
	return avoided
}

func (b *blacklist) forgive() {
	clear(b.strikes)
	b.listed, b.cutOff = nil, nil
}
