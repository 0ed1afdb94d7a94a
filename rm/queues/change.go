package queues

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/lazy"
	"github.com/weftmr/weft/api/platformpb"
)

// MaxChangeBytes keeps a whole tree to a small Raft entry.
const MaxChangeBytes = 512 << 10

const (
	maxQueues = 2000
	maxDepth  = 8
	maxGrace  = 365 * 24 * time.Hour
	// maxQueueBytes has room for a queue's lists of users and its secrets.
	maxQueueBytes = 128 << 10
	// rounding lets three thirds make a whole.
	rounding = 1e-6
)

var namePart = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// Change returns the tree with some queues defined anew and others removed,
// or says why there can be no such tree. A definition without secrets keeps
// those that its queue has.
func (t Tree) Change(put []*platformpb.Queue, remove []string) (Tree, error) {
	byName := map[string]*platformpb.Queue{}
	for _, q := range t {
		byName[q.Name] = q
	}
	for _, name := range remove {
		delete(byName, Canonical(name))
	}
	defined := map[string]bool{}
	for _, q := range put {
		if q.Name == "" {
			return nil, invalid("a queue needs a name")
		}
		q = proto.CloneOf(q)
		if q.Name = Canonical(q.Name); defined[q.Name] {
			return nil, invalid("queue %.100q is defined twice", q.Name)
		}
		if q.Secrets == nil {
			q.Secrets = t.Get(q.Name).GetSecrets()
		}
		byName[q.Name], defined[q.Name] = q, true
	}
	changed := Tree(slices.SortedFunc(maps.Values(byName), func(a, b *platformpb.Queue) int { return cmp.Compare(a.Name, b.Name) }))
	return changed, changed.check()
}

func (t Tree) check() error {
	if len(t) == 0 || len(t) > maxQueues {
		return invalid("a cluster has from 1 to %d queues, and this change would leave %d", maxQueues, len(t))
	}
	promised := map[string]float64{}
	for _, q := range t {
		if err := cmp.Or(checkName(q.Name), checkNumbers(q)); err != nil {
			return err
		}
		parent := Parent(q.Name)
		if parent != "" && t.Get(parent) == nil {
			return invalid("queue %s would have no parent, as there would be no queue %s", q.Name, parent)
		}
		if most := t.Maximum(q.Name); q.GuaranteePercent > most {
			return invalid("queue %s would be guaranteed %g%%, which is over its maximum of %g%%", q.Name, q.GuaranteePercent, most)
		}
		promised[parent] += q.GuaranteePercent
	}
	if promised[""] > 100+rounding {
		return invalid("the queues at the top would be guaranteed %.6g%% of the cluster in all", promised[""])
	}
	for _, q := range t {
		if promised[q.Name] > q.GuaranteePercent+rounding {
			return invalid("the queues in %s would be guaranteed %.6g%% of the cluster in all, and %s itself only %g%%",
				q.Name, promised[q.Name], q.Name, q.GuaranteePercent)
		}
	}
	return nil
}

func checkName(name string) error {
	parts := strings.Split(name, ".")
	switch {
	case parts[0] == "root":
		return invalid("root stands for the whole cluster, and cannot be defined as a queue")
	case len(parts) > maxDepth:
		return invalid("queue %.100q is %d levels deep, and the limit is %d", name, len(parts), maxDepth)
	case slices.ContainsFunc(parts, func(part string) bool { return !namePart().MatchString(part) }):
		return invalid("%.100q is not a queue's name: each part between dots has 1 to 64 letters, digits, - or _, and starts with a letter or digit", name)
	}
	return nil
}

func checkNumbers(q *platformpb.Queue) error {
	percentage := func(what string, percent float64) error {
		if percent >= 0 && percent <= 100 {
			return nil
		}
		return invalid("the %s of queue %s is %g%%, and must be from 0 to 100", what, q.Name, percent)
	}
	switch {
	case q.GraceMs < 0 || q.GraceMs > maxGrace.Milliseconds():
		return invalid("the grace period of queue %s is negative or over a year", q.Name)
	case proto.Size(q) > maxQueueBytes:
		return invalid("queue %s takes %d bytes with its users and secrets, and the limit is %d", q.Name, proto.Size(q), maxQueueBytes)
	}
	return cmp.Or(percentage("guarantee", q.GuaranteePercent), percentage("maximum", q.MaximumPercent), percentage("user limit", q.UserLimitPercent))
}

// With returns the tree with one of its queues replaced, secrets and all.
func (t Tree) With(q *platformpb.Queue) (Tree, error) {
	i, _ := t.search(q.Name)
	changed := slices.Clone(t)
	changed[i] = q
	return changed, checkNumbers(q)
}
