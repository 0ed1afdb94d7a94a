package taskhost

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/jobspec"
	"github.com/weftmr/weft/container"
	"github.com/weftmr/weft/internal/redact"
	"github.com/weftmr/weft/internal/sandbox"
	"github.com/weftmr/weft/mrruntime/plugin"
	"github.com/weftmr/weft/mrruntime/program"
)

// Runner runs a job's code in the current container, as a fresh child process
// for each plan and each attempt.
type Runner struct {
	env *api.ContainerEnv
	// command lacks a Log and a TMPDIR, which each child has of its own.
	command plugin.Command
	jobEnv  map[string]string

	mu sync.Mutex
	// ahead was started before its work was known.
	ahead *child
	// planBytes is the peak memory of the last plan, which bounds an idle child's.
	// Only an AppMaster plans, and if it runs attempts, it runs all of them.
	planBytes atomic.Int64
}

// NewRunner expects the job's artifacts in the working directory.
func NewRunner(env *api.ContainerEnv, spec *mrpb.JobSpec) (*Runner, error) {
	workDir, err := os.Getwd()
	if err == nil && os.Getenv(api.UserVariable) != "" {
		err = sandbox.Conceal() // or the job's code could read the container's credentials in /proc
	}
	if err != nil {
		return nil, err
	}
	command := plugin.Command{Path: filepath.Join(workDir, jobspec.ProgramFile), Dir: workDir, Secrets: redact.New(api.ContainerSecrets()...)}
	if spec.Builtin != "" {
		command.Args = []string{"plugin", spec.Builtin}
		if command.Path, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	// The NodeManager decides what a container inherits. Weft's own variables,
	// the credentials among them, stop here.
	command.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "WEFT_") })
	return &Runner{env: env, command: command, jobEnv: spec.Env}, nil
}

// StartAhead starts the child for the next Plan or Run now, to overlap its start
// with other work. Close ends it if neither comes.
func (r *Runner) StartAhead() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ahead == nil {
		r.ahead, _ = r.start("ahead") // the next child reports a lasting fault
	}
}

// Close must follow the last Plan or Run.
func (r *Runner) Close() {
	if child := r.takeAhead(); child != nil {
		child.Discard()
		child.cleanUp()
		_ = os.Remove(child.logPath)
	}
}

func (r *Runner) takeAhead() (ahead *child) {
	r.mu.Lock()
	defer r.mu.Unlock()
	ahead, r.ahead = r.ahead, nil
	return ahead
}

// Plan fills in the request's Site and plans the step, logging to plan-STEP.log
// with steps counted from 1.
func (r *Runner) Plan(ctx context.Context, request *mrpb.PlanRequest) (*mrpb.Plan, error) {
	child, err := r.prepare(fmt.Sprintf("plan-%d", request.Step+1))
	if err != nil {
		return nil, err
	}
	defer child.cleanUp()
	request.Site = child.site
	plan, err := child.Plan(ctx, request)
	r.planBytes.Store(child.PeakBytes())
	if err != nil {
		return nil, redactError(r.command.Secrets, err)
	}
	return plan, nil
}

// Run fills in the attempt's Site and runs it, logging to ATTEMPT_ID.log. Its
// errors are those of plugin.Process's Run.
func (r *Runner) Run(ctx context.Context, attempt *mrpb.Attempt, umbilical program.Umbilical) (*mrpb.Result, error) {
	child, err := r.prepare(attempt.Id)
	if err != nil {
		message := fmt.Sprintf("node %s could not prepare for the attempt: %v", r.env.NodeID, err)
		return &mrpb.Result{Failure: &mrpb.Failure{Message: message}}, nil
	}
	defer child.cleanUp()
	// A program whose init functions load much must not be in memory twice.
	if idle := r.planBytes.Load(); 0 < idle && idle < attempt.MemoryMb<<20/8 && hasSuccessor(attempt) {
		r.StartAhead()
	}
	attempt.Site = child.site
	// The attempt has begun, however long its process takes to say so.
	umbilical.Report(new(mrpb.Progress))
	metered := &meter{Umbilical: umbilical, last: new(mrpb.Progress)}
	metered.start(child.ID)
	defer metered.stop()
	quiet := discreet{metered, r.command.Secrets}
	result, err := child.Run(ctx, attempt, quiet)
	quiet.redactResult(result)
	return result, err
}

// hasSuccessor assumes that the step's tasks run in their order.
func hasSuccessor(attempt *mrpb.Attempt) bool {
	if attempt.Type == mrpb.TaskType_MAP {
		return attempt.Task+1 < attempt.Maps+attempt.Reducers
	}
	return attempt.Task+1 < attempt.Reducers
}

type child struct {
	*plugin.Process
	log     *os.File
	logPath string
	site    *mrpb.Site
}

// prepare returns a child that logs under the name.
func (r *Runner) prepare(name string) (*child, error) {
	child := r.takeAhead()
	if child == nil {
		return r.start(name)
	}
	if err := os.Rename(child.logPath, r.logPath(name)); err != nil {
		child.Discard()
		child.cleanUp()
		return nil, err
	}
	child.logPath = r.logPath(name)
	return child, nil
}

func (r *Runner) logPath(name string) string { return filepath.Join(r.env.LogDir, name+".log") }

// start puts the temporary directory in the working directory, so that it goes
// with the container if this process is killed. The container's shim caps the log.
func (r *Runner) start(name string) (*child, error) {
	log, err := os.OpenFile(r.logPath(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	tempDir, err := os.MkdirTemp(r.command.Dir, ".weft-temp-")
	if err != nil {
		log.Close()
		return nil, err
	}
	command := r.command
	command.Log = log
	command.Env = append(slices.Clone(command.Env), "TMPDIR="+tempDir)
	for name, value := range r.jobEnv {
		command.Env = append(command.Env, name+"="+value)
	}
	return &child{Process: command.Start(), log: log, logPath: log.Name(), site: &mrpb.Site{
		NodeId:             r.env.NodeID,
		NodeUrl:            r.env.NodeURL,
		JobDir:             r.env.ApplicationDir,
		TempDir:            tempDir,
		WorkDir:            r.command.Dir,
		Token:              r.env.TaskToken,
		ClusterCertificate: r.env.Certificate,
	}}, nil
}

func (c *child) cleanUp() {
	container.KillOrphans()
	// The shim looks over every log several times a second, and most stay empty.
	if info, err := c.log.Stat(); err == nil && info.Size() == 0 {
		_ = os.Remove(c.logPath)
	}
	c.log.Close()
	if err := os.RemoveAll(c.site.TempDir); err != nil {
		slog.Warn("temporary files stay until the container ends", "error", err)
	}
}
