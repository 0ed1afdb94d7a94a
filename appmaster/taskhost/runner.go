package taskhost

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	if err != nil {
		return nil, redactError(r.command.Secrets, err)
	}
	return plan, nil
}

// Run fills in the attempt's Site and runs it, logging to ATTEMPT_ID.log. Its
// errors are those of plugin.Command's Run.
func (r *Runner) Run(ctx context.Context, attempt *mrpb.Attempt, umbilical program.Umbilical) (*mrpb.Result, error) {
	child, err := r.prepare(attempt.Id)
	if err != nil {
		message := fmt.Sprintf("node %s could not prepare for the attempt: %v", r.env.NodeID, err)
		return &mrpb.Result{Failure: &mrpb.Failure{Message: message}}, nil
	}
	defer child.cleanUp()
	attempt.Site = child.site
	// The attempt has begun, however long its process takes to say so.
	umbilical.Report(new(mrpb.Progress))
	metered := &meter{Umbilical: umbilical, last: new(mrpb.Progress)}
	child.Started = metered.start
	defer metered.stop()
	quiet := discreet{metered, r.command.Secrets}
	result, err := child.Run(ctx, attempt, quiet)
	quiet.redactResult(result)
	return result, err
}

type child struct {
	plugin.Command
	log  *os.File
	site *mrpb.Site
}

// prepare puts the temporary directory in the working directory, so that it goes
// with the container if this process is killed. The container's shim caps the log.
func (r *Runner) prepare(name string) (*child, error) {
	log, err := os.OpenFile(filepath.Join(r.env.LogDir, name+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	tempDir, err := os.MkdirTemp(r.command.Dir, ".weft-temp-")
	if err != nil {
		log.Close()
		return nil, err
	}
	c := &child{Command: r.command, log: log, site: &mrpb.Site{
		NodeId:             r.env.NodeID,
		NodeUrl:            r.env.NodeURL,
		JobDir:             r.env.ApplicationDir,
		TempDir:            tempDir,
		WorkDir:            r.command.Dir,
		Token:              r.env.TaskToken,
		ClusterCertificate: r.env.Certificate,
	}}
	c.Log = log
	c.Env = append(slices.Clone(c.Env), "TMPDIR="+tempDir)
	for name, value := range r.jobEnv {
		c.Env = append(c.Env, name+"="+value)
	}
	return c, nil
}

func (c *child) cleanUp() {
	container.KillOrphans()
	c.log.Close()
	if err := os.RemoveAll(c.site.TempDir); err != nil {
		slog.Warn("temporary files stay until the container ends", "error", err)
	}
}
