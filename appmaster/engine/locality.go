package engine

import (
	"cmp"
	"container/list"
	"slices"

	"github.com/weftmr/weft/api/platformpb"
)

// maxPreferences is the most that an Ask may hold.
const maxPreferences = 1000

// nearby indexes a line's tasks by the hosts that hold their input. No list is empty.
type nearby map[string]*list.List

func (n nearby) add(t *task) {
	for _, host := range t.hosts {
		if n[host] == nil {
			n[host] = list.New()
		}
		t.queuedNear = append(t.queuedNear, n[host].PushBack(t))
	}
}

func (n nearby) remove(t *task) {
	for i, host := range t.hosts {
		if n[host].Remove(t.queuedNear[i]); n[host].Len() == 0 {
			delete(n, host)
		}
	}
	t.queuedNear = nil
}

// first returns a task whose input is on the worker's machine, or nil.
func (n nearby) first(w *worker) *task {
	tasks := cmp.Or(n[w.node], n[w.host])
	if tasks == nil || tasks.Front().Value.(*task).unlucky == w.node {
		return nil
	}
	return tasks.Front().Value.(*task)
}

func (t *task) isNear(w *worker) bool {
	return slices.Contains(t.hosts, w.node) || slices.Contains(t.hosts, w.host)
}

// preferences puts the hosts with the most waiting tasks first.
func (n nearby) preferences() (all []*platformpb.Preference) {
	for host, tasks := range n {
		all = append(all, &platformpb.Preference{Host: host, Containers: int32(tasks.Len())})
	}
	slices.SortFunc(all, func(a, b *platformpb.Preference) int {
		return cmp.Or(cmp.Compare(b.Containers, a.Containers), cmp.Compare(a.Host, b.Host))
	})
	return all[:min(len(all), maxPreferences)]
}
