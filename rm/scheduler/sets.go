package scheduler

import (
	"cmp"
	"math/big"
	"slices"
)

// A container is in its node's set and in its application's.
const (
	ofNode = iota
	ofApplication
)

// containerSet is in no order. Each member knows its position, so a change
// touches far less memory than in a map.
type containerSet []*container

func (set *containerSet) add(c *container, of int) {
	c.positions[of], *set = len(*set), append(*set, c)
}

func (set *containerSet) remove(c *container, of int) {
	members, last := *set, len(*set)-1
	members[last].positions[of] = c.positions[of]
	members[c.positions[of]] = members[last]
	members[last], *set = nil, members[:last]
}

// byID returns a copy, so the set may change while that is in use.
func (set containerSet) byID() []*container {
	return slices.SortedFunc(slices.Values(set), func(a, b *container) int { return cmp.Compare(a.Id, b.Id) })
}

// nodeSet has one bit for each node's number, since every application may come
// to visit every node.
type nodeSet struct{ bits big.Int }

func (set *nodeSet) has(n *node) bool { return set.bits.Bit(n.number) == 1 }

func (set *nodeSet) add(n *node) {
	if !set.has(n) {
		set.bits.SetBit(&set.bits, n.number, 1)
	}
}

func (set *nodeSet) remove(n *node) { set.bits.SetBit(&set.bits, n.number, 0) }

// numbering gives the nodes small numbers, and reuses those of lost ones.
type numbering struct {
	nodes  []*node
	vacant []int
}

func (x *numbering) add(n *node) {
	if last := len(x.vacant) - 1; last >= 0 {
		n.number, x.vacant = x.vacant[last], x.vacant[:last]
		x.nodes[n.number] = n
	} else {
		n.number, x.nodes = len(x.nodes), append(x.nodes, n)
	}
}

func (x *numbering) remove(n *node) { x.nodes[n.number], x.vacant = nil, append(x.vacant, n.number) }

// multiset counts values other than the zero one.
type multiset[T comparable] map[T]int

func (m multiset[T]) replace(old, new T) {
	var zero T
	if new != zero {
		m[new]++
	}
	if old != zero {
		if m[old]--; m[old] == 0 {
			delete(m, old)
		}
	}
}
