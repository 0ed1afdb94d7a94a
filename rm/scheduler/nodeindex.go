package scheduler

import "math"

// A measure is one sense in which a container may fit a node.
type measure int

const (
	freeNow       measure = iota
	besideMasters         // once the node's tasks have ended
	whenEmpty
	measures
)

func (n *node) offer(m measure) Resources {
	switch m {
	case freeNow:
		return n.capacity.Minus(n.used)
	case besideMasters:
		return n.capacity.Minus(n.masters)
	}
	return n.capacity
}

// summary bounds what is on offer among some nodes.
type summary struct {
	most      [measures]Resources
	leastLoad float64
}

// Not even an empty container fits in nothing.
var nothing = Resources{MemoryMB: -1, Millicores: -1}

var noOffer = summary{most: [measures]Resources{nothing, nothing, nothing}, leastLoad: math.Inf(1)}

// nodeIndex is a tournament tree: entry i sums up entries 2i and 2i+1, and the
// second half holds one entry for each slot in nodes.
type nodeIndex struct {
	tree   []summary
	nodes  []*node
	vacant []int
}

func (x *nodeIndex) add(n *node) {
	if len(x.vacant) == 0 {
		x.grow()
	}
	last := len(x.vacant) - 1
	n.slot, x.vacant = x.vacant[last], x.vacant[:last]
	x.nodes[n.slot] = n
}

func (x *nodeIndex) grow() {
	old := x.nodes
	x.nodes = make([]*node, max(1, 2*len(old)))
	x.tree = make([]summary, 2*len(x.nodes))
	for i := range x.tree {
		x.tree[i] = noOffer
	}
	for slot := len(x.nodes) - 1; slot >= len(old); slot-- {
		x.vacant = append(x.vacant, slot)
	}
	for slot, n := range old {
		x.nodes[slot] = n
		x.update(n)
	}
}

func (x *nodeIndex) remove(n *node) {
	x.set(n.slot, noOffer)
	x.nodes[n.slot] = nil
	x.vacant = append(x.vacant, n.slot)
}

func (x *nodeIndex) update(n *node) {
	if !n.usable() {
		x.set(n.slot, noOffer)
		return
	}
	x.set(n.slot, summary{
		most:      [measures]Resources{n.offer(freeNow), n.offer(besideMasters), n.offer(whenEmpty)},
		leastLoad: n.load(),
	})
}

// set goes up the tree only as far as it changes anything.
func (x *nodeIndex) set(slot int, leaf summary) {
	leafAt := len(x.nodes) + slot
	for m := range measures {
		for i, most := leafAt, leaf.most[m]; i > 0 && x.tree[i].most[m] != most; i /= 2 {
			x.tree[i].most[m], most = most, most.Max(x.tree[i^1].most[m])
		}
	}
	for i, least := leafAt, leaf.leastLoad; i > 0 && x.tree[i].leastLoad != least; i /= 2 {
		x.tree[i].leastLoad, least = least, min(least, x.tree[i^1].leastLoad)
	}
}

// search tries the least loaded node under entry i first.
func (x *nodeIndex) search(i int, m measure, size Resources, accept func(*node) bool) *node {
	if i >= len(x.tree) || !size.Fits(x.tree[i].most[m]) {
		return nil
	}
	if i >= len(x.nodes) {
		if n := x.nodes[i-len(x.nodes)]; accept(n) {
			return n
		}
		return nil
	}
	first, second := 2*i, 2*i+1
	if x.tree[second].leastLoad < x.tree[first].leastLoad {
		first, second = second, first
	}
	if n := x.search(first, m, size, accept); n != nil {
		return n
	}
	return x.search(second, m, size, accept)
}
