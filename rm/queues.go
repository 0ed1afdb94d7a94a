package rm

import (
	"context"
	"crypto/sha256"
	"errors"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/api/statepb"
	"github.com/weftmr/weft/rm/queues"
	"github.com/weftmr/weft/rm/scheduler"
	"github.com/weftmr/weft/rm/state"
)

// Queue is a queue's definition with what it holds and wants.
type Queue = scheduler.QueueStatus

// Queues lists the queues by name, which puts each before its children.
func (s *Server) Queues(ctx context.Context) ([]Queue, error) {
	var list []Queue
	err := s.inspect(ctx, func(l *leader) {
		l.syncQueues()
		list = l.scheduler.Queues()
	})
	return list, err
}

// QueueTree returns the definitions as this member knows them. It works on any
// member, and does not wait.
func (s *Server) QueueTree() queues.Tree { return s.machine.Queues() }

// PutQueue adds a queue, or replaces its definition.
func (s *Server) PutQueue(ctx context.Context, queue *platformpb.Queue) error {
	return s.commit(ctx, changeQueues(&statepb.ChangeQueues{Put: []*platformpb.Queue{queue}})).Err
}

// RemoveQueue removes a queue that has no children and no running applications.
func (s *Server) RemoveQueue(ctx context.Context, name string) error {
	return s.commit(ctx, changeQueues(&statepb.ChangeQueues{Remove: []string{name}})).Err
}

// ReplaceQueues replaces the whole tree at once. Queues that stay keep their secrets.
func (s *Server) ReplaceQueues(ctx context.Context, tree []*platformpb.Queue) error {
	change := &statepb.ChangeQueues{Put: tree, Replace: true}
	if err := validateSize("the tree of queues", change, queues.MaxChangeBytes); err != nil {
		return err
	}
	return s.commit(ctx, changeQueues(change)).Err
}

// SetQueueSecret stores an encrypted value with a queue. An empty one removes the secret.
func (s *Server) SetQueueSecret(ctx context.Context, queue, name string, sealed []byte) error {
	secret := &statepb.QueueSecret{Queue: queue, Name: name, Sealed: sealed}
	return s.commit(ctx, &statepb.Entry{Change: &statepb.Entry_QueueSecret{QueueSecret: secret}}).Err
}

// Move takes an application, with all that it holds, to another queue. It
// keeps the secrets that it had, and gains none. It gives ErrTooLate once the
// outcome is fixed.
func (s *Server) Move(ctx context.Context, id, queue string) (Application, error) {
	if err := s.CheckSubmit(ctx, queue); err != nil {
		return Application{}, err
	}
	return s.amend(ctx, id, &statepb.Entry{Change: &statepb.Entry_MoveToQueue{MoveToQueue: queue}})
}

// SetPriority changes an application's place in its queue. It gives ErrTooLate
// once the outcome is fixed.
func (s *Server) SetPriority(ctx context.Context, id string, priority int32) (Application, error) {
	return s.amend(ctx, id, &statepb.Entry{Change: &statepb.Entry_SetPriority{SetPriority: priority}})
}

func (s *Server) amend(ctx context.Context, id string, entry *statepb.Entry) (Application, error) {
	app, err := s.controlled(ctx, id)
	if err != nil {
		return app, err
	}
	if app.Outcome != platformpb.Outcome_UNDECIDED {
		return app, state.TooLate(app.Application)
	}
	entry.ApplicationId = app.Id
	result := s.commit(ctx, entry)
	if result.Err != nil {
		return app, result.Err
	}
	return s.latest(ctx, result.Application), nil
}

func changeQueues(change *statepb.ChangeQueues) *statepb.Entry {
	return &statepb.Entry{Change: &statepb.Entry_ChangeQueues{ChangeQueues: change}}
}

func (l *leader) syncQueues() { l.scheduler.SetQueues(l.server.machine.Queues()) }

// configureQueues makes its first try before the leader takes any request. A
// tree that leaves out a queue in use is tried again until that has emptied.
func (l *leader) configureQueues() {
	if l.config.Queues == nil {
		return
	}
	change := &statepb.ChangeQueues{Put: l.config.Queues, Replace: true}
	content, _ := proto.MarshalOptions{Deterministic: true}.Marshal(change) // nothing in a queue can fail to encode
	sum := sha256.Sum256(content)
	change.ConfigurationSha256 = sum[:]
	try := func() error { return l.commit(l.ctx, changeQueues(change)).Err }
	if err := try(); errors.Is(err, ErrInvalid) {
		l.config.Log.Warn("the configured queues will take effect later", "reason", err)
		l.server.workers.Go(func() {
			for ; errors.Is(err, ErrInvalid); err = try() {
				l.sleep(l.config.heartbeat())
			}
		})
	}
}
