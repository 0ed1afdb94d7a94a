// Package queues says what a tree of queues is, and which trees are valid.
package queues

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weftmr/weft/api/platformpb"
)

// Default takes the applications that name no queue.
const Default = "default"

// ErrInvalid is wrapped in every refusal.
var ErrInvalid = errors.New("invalid request")

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

// Tree lists queues by name, which puts each before its children. Neither the
// list nor its messages are ever changed.
type Tree []*platformpb.Queue

// OrFresh gives a cluster without queues its only one.
func OrFresh(t Tree) Tree {
	if len(t) == 0 {
		return Tree{{Name: Default}}
	}
	return t
}

// Canonical accepts no name for Default, and Hadoop's "root." before a path.
// Its result is its own canonical form, so every check means the same queue.
func Canonical(name string) string {
	if strings.HasPrefix(name, "root.root.") {
		return name
	}
	return cmp.Or(strings.TrimPrefix(name, "root."), Default)
}

// Parent is "" for a queue at the top.
func Parent(name string) string { return name[:max(strings.LastIndexByte(name, '.'), 0)] }

func (t Tree) search(name string) (int, bool) {
	return slices.BinarySearchFunc(t, name, func(q *platformpb.Queue, name string) int { return cmp.Compare(q.Name, name) })
}

// Get returns nil if there is no such queue.
func (t Tree) Get(name string) *platformpb.Queue {
	if i, found := t.search(Canonical(name)); found {
		return t[i]
	}
	return nil
}

// Lineage returns a queue and then its ancestors, leaving out any that have been removed.
func (t Tree) Lineage(name string) []*platformpb.Queue {
	var lineage []*platformpb.Queue
	for name = Canonical(name); name != ""; name = Parent(name) {
		if q := t.Get(name); q != nil {
			lineage = append(lineage, q)
		}
	}
	return lineage
}

// IsLeaf reports whether a queue has no children.
func (t Tree) IsLeaf(name string) bool {
	i, _ := t.search(name + ".")
	return i == len(t) || !strings.HasPrefix(t[i].Name, name+".")
}

// CheckLeaf refuses a queue that takes no applications.
func (t Tree) CheckLeaf(name string) error {
	switch name = Canonical(name); {
	case t.Get(name) == nil:
		return invalid("there is no queue %.100q; applications can go to %s", name, t.leavesUnder(""))
	case !t.IsLeaf(name):
		return invalid("queue %s is divided into others; applications can go to %s", name, t.leavesUnder(name+"."))
	}
	return nil
}

func (t Tree) leavesUnder(prefix string) string {
	const shown = 10
	var names []string
	for _, q := range t {
		if strings.HasPrefix(q.Name, prefix) && t.IsLeaf(q.Name) {
			names = append(names, q.Name)
		}
	}
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// Maximum is the percentage that a queue and its ancestors allow it.
func (t Tree) Maximum(name string) float64 {
	percent := 100.0
	for _, q := range t.Lineage(name) {
		percent = min(percent, cmp.Or(q.MaximumPercent, 100))
	}
	return percent
}
