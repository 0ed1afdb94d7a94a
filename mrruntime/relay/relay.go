// Package relay carries one attempt over a stream: Supervise at the end that
// wants it run, Perform at the end that runs it. The same pair links an
// AppMaster to a task host, and a task host to a job's process.
package relay

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/program"
)

// Stream is either end of a gRPC stream.
type Stream[Out, In any] interface {
	Send(*Out) error
	Recv() (*In, error)
}

// Supervise sends an attempt, connects it to umbilical and returns its result.
// It returns an error if the stream ends first. The caller must then end the
// stream, in either case.
func Supervise(stream Stream[mrpb.AttemptOrder, mrpb.AttemptNews], attempt *mrpb.Attempt, umbilical program.Umbilical) (*mrpb.Result, error) {
	// After io.EOF from Send, it is Recv that tells why the stream ended.
	if err := stream.Send(&mrpb.AttemptOrder{Attempt: attempt}); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if attempt.Type == mrpb.TaskType_REDUCE {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		go feed(ctx, stream, umbilical)
	}
	for {
		news, err := stream.Recv()
		if err != nil {
			return nil, err
		}
		switch body := news.Body.(type) {
		case *mrpb.AttemptNews_Progress:
			umbilical.Report(body.Progress)
		case *mrpb.AttemptNews_FetchFailure:
			umbilical.FetchFailed(body.FetchFailure)
		case *mrpb.AttemptNews_Result:
			return body.Result, nil
		}
	}
}

func feed(ctx context.Context, stream Stream[mrpb.AttemptOrder, mrpb.AttemptNews], umbilical program.Umbilical) {
	for {
		outputs, err := umbilical.NextMapOutputs(ctx)
		if err != nil || stream.Send(&mrpb.AttemptOrder{MapOutputs: outputs}) != nil {
			return
		}
	}
}

// RunFunc carries out an attempt. An error means that there is no result to report.
type RunFunc func(context.Context, *mrpb.Attempt, program.Umbilical) (*mrpb.Result, error)

// Perform waits for an attempt, runs it and sends its result. The context given
// to run ends with the stream.
func Perform(ctx context.Context, stream Stream[mrpb.AttemptNews, mrpb.AttemptOrder], run RunFunc) error {
	order, err := stream.Recv()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	link := &remoteUmbilical{stream: stream, arrived: make(chan struct{}, 1)}
	go func() { cancel(link.receive()) }()
	result, err := run(ctx, order.Attempt, link)
	if err != nil {
		return err
	}
	return link.send(&mrpb.AttemptNews{Body: &mrpb.AttemptNews_Result{Result: result}})
}

type remoteUmbilical struct {
	stream  Stream[mrpb.AttemptNews, mrpb.AttemptOrder]
	sending sync.Mutex

	mu sync.Mutex
	// unread has no bound: the stream's end must be seen even if the attempt
	// has stopped reading.
	unread  []*mrpb.MapOutput
	arrived chan struct{}
}

func (u *remoteUmbilical) receive() error {
	for {
		order, err := u.stream.Recv()
		if err != nil {
			return err
		}
		u.mu.Lock()
		u.unread = append(u.unread, order.MapOutputs...)
		u.mu.Unlock()
		select {
		case u.arrived <- struct{}{}:
		default:
		}
	}
}

func (u *remoteUmbilical) NextMapOutputs(ctx context.Context) ([]*mrpb.MapOutput, error) {
	for {
		u.mu.Lock()
		outputs := u.unread
		u.unread = nil
		u.mu.Unlock()
		if len(outputs) > 0 {
			return outputs, nil
		}
		select {
		case <-u.arrived:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Report and FetchFailed drop errors: a failed send ends the stream, and with
// it the attempt.

func (u *remoteUmbilical) Report(progress *mrpb.Progress) {
	_ = u.send(&mrpb.AttemptNews{Body: &mrpb.AttemptNews_Progress{Progress: progress}})
}

func (u *remoteUmbilical) FetchFailed(failure *mrpb.FetchFailure) {
	_ = u.send(&mrpb.AttemptNews{Body: &mrpb.AttemptNews_FetchFailure{FetchFailure: failure}})
}

func (u *remoteUmbilical) send(news *mrpb.AttemptNews) error {
	u.sending.Lock()
	defer u.sending.Unlock()
	return u.stream.Send(news)
}
