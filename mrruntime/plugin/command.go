package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/redact"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/program"
	"github.com/weftmr/weft/mrruntime/relay"
)

// startLimit bounds a job's init functions and its main before mr.Main.
const startLimit = time.Minute

// ErrKilled means that the process died of a SIGKILL from someone else. That is
// how the kernel enforces a memory limit, so the caller must find out more
// before it blames the job's code.
var ErrKilled = errors.New("the job's process was killed by SIGKILL")

// Command says how to start a job's binary.
type Command struct {
	Path string
	Args []string
	Dir  string
	// Env is the whole environment: nothing is inherited.
	Env []string
	// Log receives standard output and error, in the order written.
	Log io.Writer
	// Secrets are masked in that output.
	Secrets redact.Secrets
}

// Process is a job's binary that awaits one call: Plan, Run or Discard. When
// that returns, the process and the rest of its group are gone, and its output
// is in the Log.
type Process struct {
	child *process
	kill  context.CancelFunc

	// ready is closed when the process has answered or failed to, which sets the rest.
	ready    chan struct{}
	client   *goplugin.Client
	job      mrpb.ProgramClient
	err      error
	timedOut bool
}

// Start returns at once. A failure to start is reported by Plan or Run.
func (c Command) Start() *Process {
	ctx, kill := context.WithCancel(context.Background())
	p := &Process{child: newProcess(c), kill: kill, ready: make(chan struct{})}
	go func() {
		defer close(p.ready)
		if p.err = checkPlatform(c.Path); p.err != nil {
			return
		}
		p.client = goplugin.NewClient(&goplugin.ClientConfig{
			HandshakeConfig:  handshake,
			Plugins:          goplugin.PluginSet{pluginName: binding{}},
			AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
			RunnerFunc:       p.child.runner(ctx),
			SkipHostEnv:      true,
			StartTimeout:     startLimit,
			UnixSocketConfig: &goplugin.UnixSocketConfig{TempDir: c.socketRoot()},
			SyncStdout:       p.child.output,
			SyncStderr:       p.child.output,
			Logger:           hclog.NewNullLogger(),
		})
		started := time.Now()
		p.job, p.err = connect(p.client)
		p.timedOut = time.Since(started) >= startLimit
		// Removed now, the directory cannot be left behind by a host that is killed.
		p.child.removeSocketDir()
	}()
	return p
}

// ID is that of the process, or zero until it has one.
func (p *Process) ID() int { return int(p.child.pid.Load()) }

// PeakBytes is the most memory that the process had, once its call has returned.
func (p *Process) PeakBytes() int64 { return p.child.peakBytes() }

// Discard ends a process that is not needed.
func (p *Process) Discard() {
	p.kill()
	_, _ = p.call(context.Background(), func(mrpb.ProgramClient) error { return nil })
}

// Plan is program.Program's Plan.
func (p *Process) Plan(ctx context.Context, request *mrpb.PlanRequest) (*mrpb.Plan, error) {
	var plan *mrpb.Plan
	failure, err := p.call(ctx, func(job mrpb.ProgramClient) (err error) {
		plan, err = job.Plan(ctx, request)
		return err
	})
	switch {
	case failure == nil:
		return plan, err
	case failure.Detail == "":
		return nil, errors.New(failure.Message)
	default:
		return nil, fmt.Errorf("%s\n%s", failure.Message, failure.Detail)
	}
}

// Run is program.Program's Run. A crash is a failed result like any other, and
// each result counts the process's CPU time and peak memory. The error is
// ErrKilled or the cause of ctx's end.
func (p *Process) Run(ctx context.Context, attempt *mrpb.Attempt, umbilical program.Umbilical) (*mrpb.Result, error) {
	var result *mrpb.Result
	witness := &witness{Umbilical: umbilical}
	failure, err := p.call(ctx, func(job mrpb.ProgramClient) error {
		stream, err := job.Run(ctx)
		if err != nil {
			return err
		}
		result, err = relay.Supervise(stream, attempt, witness)
		return err
	})
	if err != nil {
		return nil, err
	}
	if failure != nil {
		last := witness.last.Load()
		if failure.Position = last.GetPosition(); failure.Position != nil {
			failure.Detail = "(That offset is the last one reported; the fault may lie further on.)\n" + failure.Detail
		}
		result = &mrpb.Result{Failure: failure, Counters: last.GetCounters()}
	}
	var total counters.Set
	total.AddAll(result.Counters)
	p.child.countUsage(&total)
	result.Counters = total.Snapshot()
	return result, nil
}

// witness remembers how far an attempt got, in case it crashes.
type witness struct {
	program.Umbilical
	last atomic.Pointer[mrpb.Progress]
}

func (w *witness) Report(progress *mrpb.Progress) {
	w.last.Store(progress)
	w.Umbilical.Report(progress)
}

// call returns nothing if use succeeded, a failure to lay at the job's door, or
// an error as Run does.
func (p *Process) call(ctx context.Context, use func(mrpb.ProgramClient) error) (*mrpb.Failure, error) {
	defer p.kill()
	defer context.AfterFunc(ctx, p.kill)()
	<-p.ready
	child, err := p.child, p.err
	if p.client == nil {
		return &mrpb.Failure{Message: err.Error()}, nil
	}
	if err == nil {
		err = use(p.job)
	}
	// With the process dead first, go-plugin's Kill has no grace period to wait out.
	child.stop()
	p.client.Kill()

	switch {
	case err == nil:
		return nil, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case !child.started():
		return &mrpb.Failure{Message: "the job's program could not be started: " + err.Error()}, nil
	case child.version == 0 && p.timedOut:
		return child.failure("the job's program did not call mr.Main within %v; slow preparations belong in a mapper's or reducer's setup", startLimit), nil
	case child.version != 0 && child.version != Version:
		return &mrpb.Failure{Permanent: true, Message: fmt.Sprintf(
			"the job's program speaks version %d of the plugin protocol, and this cluster speaks version %d: rebuild it with the cluster's version of Weft",
			child.version, Version)}, nil
	case p.job != nil && status.Code(err) != codes.Unavailable:
		// The process lived to give this answer.
		return &mrpb.Failure{Message: status.Convert(err).Message()}, nil
	default:
		return child.explainExit()
	}
}

func checkPlatform(path string) error {
	const here = runtime.GOOS + "/" + runtime.GOARCH
	platform, err := Platform(path)
	if err == nil && platform != here {
		return fmt.Errorf("the job's program was built for %s, and this node is %s: rebuild it with GOOS=%s GOARCH=%s",
			platform, here, runtime.GOOS, runtime.GOARCH)
	}
	return err
}

func connect(client *goplugin.Client) (mrpb.ProgramClient, error) {
	protocol, err := client.Client()
	if err != nil {
		return nil, err
	}
	job, err := protocol.Dispense(pluginName)
	if err != nil {
		return nil, err
	}
	return job.(mrpb.ProgramClient), nil
}
