package plugin

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
)

// strayOutputLimit is how long output is awaited from a descendant that left
// the process group. The task host kills such a one after the attempt.
const strayOutputLimit = time.Second

// process is one run of a job's binary. It is go-plugin's runner, in place of
// the stock one, which takes the first line of standard output for the
// handshake, shares the host's standard input and kills no descendants.
type process struct {
	command   Command
	output    *output
	cmd       *exec.Cmd
	socketDir *os.File
	handshake *io.PipeReader
	pid       atomic.Int64

	// exited is closed once the process is reaped and its output read.
	exited chan struct{}
	// version is from the handshake, or zero without one. It is valid after stop.
	version int
}

func newProcess(command Command) *process {
	return &process{command: command, output: newOutput(command.Log, command.Secrets), exited: make(chan struct{})}
}

// runner returns a RunnerFunc for a process that is killed when ctx ends.
func (p *process) runner(ctx context.Context) func(hclog.Logger, *exec.Cmd, string) (runner.Runner, error) {
	return func(_ hclog.Logger, template *exec.Cmd, socketDir string) (_ runner.Runner, err error) {
		if p.socketDir, err = os.Open(socketDir); err != nil {
			return nil, err
		}
		p.cmd = exec.CommandContext(ctx, p.command.Path, p.command.Args...)
		p.cmd.Dir = p.command.Dir
		p.cmd.Env = slices.Concat(p.command.Env, template.Env)
		p.cmd.Env = append(p.cmd.Env, goplugin.EnvUnixSocketDir+"="+shortName(p.socketDir, socketDirFD))
		p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		p.cmd.Cancel = func() error { return p.Kill(ctx) }
		p.cmd.WaitDelay = strayOutputLimit
		return p, nil
	}
}

func (p *process) Start(context.Context) error {
	lifeline, hostEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	defer lifeline.Close()
	reader, writer := io.Pipe()
	filter := &handshakeFilter{socketDir: shortName(p.socketDir, socketDirFD), handshake: writer, rest: p.output}
	p.handshake = reader
	p.cmd.Stdout, p.cmd.Stderr = filter, filter
	p.cmd.ExtraFiles = []*os.File{lifeline, p.socketDir}
	if err := p.cmd.Start(); err != nil {
		hostEnd.Close()
		return err
	}
	p.pid.Store(int64(p.cmd.Process.Pid))
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // ProcessState tells all that is needed.
		hostEnd.Close()
		p.version = filter.version
		filter.close()
		p.output.flush()
	}()
	return nil
}

// Kill uses SIGKILL, which a stopped process obeys too.
func (p *process) Kill(context.Context) error {
	return syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
}

func (p *process) Wait(context.Context) error {
	<-p.exited
	return nil
}

func (p *process) ID() string {
	if p.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(p.cmd.Process.Pid)
}

func (p *process) Name() string                    { return p.command.Path }
func (p *process) Stdout() io.ReadCloser           { return p.handshake }
func (p *process) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (p *process) Diagnose(context.Context) string { return "" }

func (p *process) PluginToHost(network, address string) (string, string, error) {
	return network, filepath.Join(shortName(p.socketDir, p.socketDir.Fd()), filepath.Base(address)), nil
}

func (p *process) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

func (p *process) removeSocketDir() {
	if p.socketDir != nil {
		os.RemoveAll(p.socketDir.Name())
		p.socketDir.Close()
	}
}

func (p *process) started() bool { return p.cmd != nil && p.cmd.Process != nil }

// stop leaves the exit status of a process that was already dying as it was.
func (p *process) stop() {
	if p.started() {
		_ = p.Kill(context.Background()) // It fails only if the group is already empty.
		<-p.exited
	}
}

func (p *process) countUsage(total *counters.Set) {
	if !p.started() {
		return
	}
	state := p.cmd.ProcessState
	total.Get(counters.CPUMilliseconds).Add((state.UserTime() + state.SystemTime()).Milliseconds())
	total.Get(counters.PhysicalMemoryBytes).Add(p.peakBytes())
}

func (p *process) peakBytes() int64 {
	if !p.started() {
		return 0
	}
	peak := p.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return peak
}

// explainExit is for a process that ended without being asked to.
func (p *process) explainExit() (*mrpb.Failure, error) {
	const goCrashCode = 2
	state := p.cmd.ProcessState
	if state.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL {
		return nil, ErrKilled
	}
	if report := p.output.crashReport(); report != "" && state.ExitCode() == goCrashCode {
		headline, _, _ := strings.Cut(report, "\n")
		return &mrpb.Failure{Message: "the job's process crashed: " + headline, Detail: report}, nil
	}
	if p.version == 0 {
		return p.failure("the program is not a Weft job, or failed as it started: it ended (%v) without calling mr.Main", state), nil
	}
	return p.failure("the job's process ended (%v) in the middle of its work", state), nil
}

func (p *process) failure(format string, args ...any) *mrpb.Failure {
	return &mrpb.Failure{Message: fmt.Sprintf(format, args...), Detail: p.output.lastLines()}
}
