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

// summary bounds what is on offer among some nodes.
type summary struct {
	most      [measures]Resources
	leastLoad float64
}

var noOffer = summary{most: [measures]Resources{{-1, -1}, {-1, -1}, {-1, -1}}, leastLoad: math.Inf(1)}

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
		most:      [measures]Resources{n.capacity.Minus(n.used), n.capacity.Minus(n.masters), n.capacity},
		leastLoad: n.used.shareOf(n.capacity),
	})
}

func (x *nodeIndex) set(slot int, leaf summary) {
	i := len(x.nodes) + slot
	x.tree[i] = leaf
	for i /= 2; i > 0; i /= 2 {
		left, right := &x.tree[2*i], &x.tree[2*i+1]
		for m := range measures {
			x.tree[i].most[m] = left.most[m].Max(right.most[m])
		}
		x.tree[i].leastLoad = min(left.leastLoad, right.leastLoad)
	}
}

// most is the greatest amount of each resource that any usable node offers.
func (x *nodeIndex) most(m measure) Resources {
	if len(x.tree) == 0 {
		return Resources{}
	}
	return x.tree[1].most[m].Max(Resources{})
}

// find returns an acceptable node where size fits, or nil. It tries the least
// loaded node first, which is what spreads containers.
func (x *nodeIndex) find(m measure, size Resources, accept func(*node) bool) *node {
	return x.search(1, m, size, accept)
}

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

func anyNode(*node) bool { return true }
