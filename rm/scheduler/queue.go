package scheduler

import (
	"cmp"
	"slices"
	"time"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/rm/queues"
)

const defaultGrace = 15 * time.Second

// A queue's tiers.
const (
	borrowing = iota
	underGuarantee
)

type queue struct {
	account
	definition *platformpb.Queue
	parent     *queue
	// guarantee is a fraction of the cluster, and guaranteed the amount.
	guarantee        float64
	guaranteed       Resources
	grace            time.Duration
	userLimitPercent float64

	claim claim
	// line holds its children or, in a leaf, its applications.
	line  line
	apps  []*application
	users map[string]*account

	// owing means that its applications are asked to give containers back, and
	// stale that something has changed for one of them.
	owing, stale bool
	// starved is set, with its time, while it waits for a part of its guarantee.
	starved      bool
	starvedSince time.Duration
}

// SetQueues replaces the tree of queues. Nothing is taken from a queue that is
// now over its maximum; it just gets no more.
func (s *Scheduler) SetQueues(tree queues.Tree) {
	if slices.Equal(tree, s.tree) {
		return
	}
	old := s.named
	s.tree, s.queues, s.named = tree, nil, map[string]*queue{}
	s.root = s.addQueue(&platformpb.Queue{GuaranteePercent: 100, GraceMs: defaultGrace.Milliseconds()}, nil)
	s.root.owner, s.named[""] = "the cluster", s.root
	for _, definition := range tree {
		q := s.addQueue(definition, s.named[queues.Parent(definition.Name)])
		if before := old[definition.Name]; before != nil {
			q.starved, q.starvedSince = before.starved, before.starvedSince
		}
		s.named[definition.Name] = q
	}
	s.strays = s.addQueue(new(platformpb.Queue), s.root)
	for _, a := range inOrder(s.apps) {
		a.accounts, a.charged, a.claim.position = nil, tally{}, 0
		s.join(a)
	}
	s.roomChanged = true
}

func (s *Scheduler) addQueue(definition *platformpb.Queue, parent *queue) *queue {
	q := &queue{
		account:    account{owner: "queue " + definition.Name, limitName: "its maximum", ceiling: ceiling(definition.MaximumPercent)},
		definition: definition,
		parent:     parent,
		guarantee:  definition.GuaranteePercent / 100,
		grace:      time.Duration(definition.GraceMs) * time.Millisecond,
		users:      map[string]*account{},
	}
	if parent != nil {
		q.grace, q.userLimitPercent = cmp.Or(q.grace, parent.grace), cmp.Or(definition.UserLimitPercent, parent.userLimitPercent)
	}
	q.claim = claim{queue: q, turn: s.nextTurn()}
	s.queues = append(s.queues, q)
	return q
}

func (q *queue) isFIFO() bool { return q.definition.Policy == platformpb.Queue_FIFO }

func ceiling(percent float64) float64 { return cmp.Or(percent, 100) / 100 }

// PlaceApplication follows a change to an application's queue or priority.
func (s *Scheduler) PlaceApplication(appID, queue string, priority int32) {
	a := s.apps[appID]
	if a != nil && (a.queueName != queues.Canonical(queue) || a.claim.tier != priority) {
		s.leave(a)
		a.queueName, a.claim.tier = queues.Canonical(queue), priority
		s.join(a)
		s.roomChanged = true
	}
}

func (s *Scheduler) join(a *application) {
	leaf := s.named[a.queueName]
	if leaf == nil || !s.tree.IsLeaf(a.queueName) {
		leaf = s.strays
	}
	a.queue, leaf.apps = leaf, append(leaf.apps, a)
	if percent := leaf.userLimitPercent; percent > 0 {
		if leaf.users[a.user] == nil {
			leaf.users[a.user] = &account{
				owner: "user " + a.user, limitName: "the limit for one user in " + leaf.owner,
				ceiling: ceiling(percent), limit: s.total.times(ceiling(percent)),
			}
		}
		a.accounts = append(a.accounts, leaf.users[a.user])
	}
	for q := leaf; q != nil; q = q.parent {
		a.accounts = append(a.accounts, &q.account)
	}
	s.requeue(a)
}

func (s *Scheduler) leave(a *application) {
	a.charge(tally{})
	s.stand(a, false)
	leaf := a.queue
	leaf.apps = slices.DeleteFunc(leaf.apps, func(other *application) bool { return other == a })
	if leaf.users[a.user] != nil && !slices.ContainsFunc(leaf.apps, func(other *application) bool { return other.user == a.user }) {
		delete(leaf.users, a.user)
	}
	a.queue, a.accounts = nil, nil
}

// requeue follows any change to what an application holds or wants.
func (s *Scheduler) requeue(a *application) {
	a.recount()
	s.stand(a, !a.parked && a.wants())
	a.queue.stale, s.changed = true, true
}

// stand puts an application in line or takes it out, and moves every queue
// above it to its due place.
func (s *Scheduler) stand(a *application, waits bool) {
	a.share = a.used.shareOf(s.total)
	a.claim.share, a.claim.turn = a.share, a.served
	if a.queue.isFIFO() {
		a.claim.share, a.claim.turn = 0, a.arrived
	}
	a.queue.line.set(&a.claim, waits)
	for q := a.queue; q.parent != nil; q = q.parent {
		q.rank(q.used.shareOf(s.total))
		q.parent.line.set(&q.claim, len(q.line) > 0)
	}

	var least Resources
	if waits {
		least = a.leastWanted()
	}
	if least != a.least {
		s.wanted.replace(a.least, least)
		a.least = least
	}
}

// rank puts queues under their guarantee first, by the part of it that they
// have. What is left over is shared equally. Those with nothing at work take
// turns, whatever their AppMasters hold.
func (q *queue) rank(share float64) {
	if q.working == 0 {
		share = 0
	}
	if share < q.guarantee {
		q.claim.tier, q.claim.share = underGuarantee, share/q.guarantee
	} else {
		q.claim.tier, q.claim.share = borrowing, share-q.guarantee
	}
}

// first returns the application to serve next, or nil.
func (q *queue) first() *application {
	for len(q.line) > 0 {
		if q.line[0].app != nil {
			return q.line[0].app
		}
		q = q.line[0].queue
	}
	return nil
}

// holds reports whether another queue is this one or lies below it.
func (q *queue) holds(other *queue) bool {
	for other != nil && other != q {
		other = other.parent
	}
	return other != nil
}

// reconsider follows a change in the cluster's size, its queues or its AppMasters.
func (s *Scheduler) reconsider() {
	s.roomChanged = false
	for _, q := range s.queues {
		q.guaranteed = s.total.times(q.guarantee)
		q.reset(s.total)
		for _, user := range q.users {
			user.reset(s.total)
		}
	}
	for _, n := range s.closed {
		n.closedBy = nil
	}
	s.closed = nil
	for _, a := range s.admitted {
		a.countMaster()
	}
	for _, q := range s.queues {
		for _, a := range q.apps {
			a.parked, a.examined = false, notExamined
			s.requeue(a)
		}
	}
}

func (c *account) reset(total Resources) {
	c.limit, c.masters, c.closedBy = total.times(c.ceiling), Resources{}, nil
}
