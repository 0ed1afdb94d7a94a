package scheduler

import (
	"slices"
	"strings"

	"github.com/weftmr/weft/api"
)

// pools divides the nodes by their set of labels, so that a search never walks
// through nodes that its selector rules out.
type pools []*pool

type pool struct {
	labels []string
	key    string
	nodeIndex
}

func (ps *pools) add(n *node, labels []string) {
	key := strings.Join(slices.Sorted(slices.Values(labels)), " ")
	i := slices.IndexFunc(*ps, func(p *pool) bool { return p.key == key })
	if i < 0 {
		i, *ps = len(*ps), append(*ps, &pool{labels: labels, key: key})
	}
	n.pool = (*ps)[i]
	n.pool.add(n)
}

func (ps *pools) remove(n *node) {
	if n.pool.remove(n); len(n.pool.vacant) == len(n.pool.nodes) {
		*ps = slices.DeleteFunc(*ps, func(p *pool) bool { return p == n.pool })
	}
}

// find returns an acceptable node where a shape fits, or nil. It favours the
// least loaded, which is what spreads containers.
func (ps pools) find(m measure, sh shape, accept func(*node) bool) *node {
	var best *node
	for _, p := range ps {
		if sh.labels.Matches(p.labels) {
			best = lessLoaded(best, p.search(1, m, sh.size, accept))
		}
	}
	return best
}

// has reports whether a shape fits any node.
func (ps pools) has(m measure, sh shape) bool { return ps.find(m, sh, anyNode) != nil }

// most is the greatest amount of each resource on any usable node that has the labels.
func (ps pools) most(m measure, labels api.Selector) Resources {
	var most Resources
	for _, p := range ps {
		if labels.Matches(p.labels) {
			most = most.Max(p.tree[1].most[m])
		}
	}
	return most
}

// lessLoaded takes nil for no node.
func lessLoaded(a, b *node) *node {
	if a == nil || (b != nil && b.load() < a.load()) {
		return b
	}
	return a
}

func anyNode(*node) bool { return true }
