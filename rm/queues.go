package rm

import (
	"context"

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
	return s.commit(ctx, changeQueues(&statepb.ChangeQueues{Put: tree, Replace: true})).Err
}

// SetQueueSecret stores an encrypted value with a queue. An empty one removes the secret.
func (s *Server) SetQueueSecret(ctx context.Context, queue, name string, sealed []byte) error {
	secret := &statepb.QueueSecret{Queue: queue, Name: name, Sealed: sealed}
	return s.commit(ctx, &statepb.Entry{Change: &statepb.Entry_QueueSecret{QueueSecret: secret}}).Err
}

// Move takes an application, with all that it holds, to another queue. It
// gives ErrTooLate once the outcome is fixed.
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
