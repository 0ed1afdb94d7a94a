package jobs

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/jobspec"
	"github.com/weftmr/weft/internal/apps"
	"github.com/weftmr/weft/internal/launchspec"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/rm"
)

// Submit starts a job, or attaches to the one that the key names. A refused
// submission creates no job, and at most finishes an interrupted commit in the output.
func (s *Service) Submit(ctx context.Context, user, key, requestID string, submission *api.Submission) (*api.Job, error) {
	appSpec := &platformpb.ApplicationSpec{Type: Type, User: user, Key: key, RequestId: requestID}
	// The key comes before any check, since its job's own output would fail them.
	if job, err := s.attach(ctx, appSpec); job != nil || err != nil {
		return job, err
	}
	if refusal := s.prepare(ctx, appSpec, submission); refusal != nil {
		// A submission with the same key may have overtaken this one.
		if job, err := s.attach(ctx, appSpec); job != nil || err != nil {
			return job, err
		}
		return nil, refusal
	}
	app, attached, err := s.rm.Submit(ctx, appSpec)
	if err != nil {
		return nil, err
	}
	job := s.submitted(ctx, app, attached, requestID)
	job.Warnings = settings.Conf(submission.Conf).Warnings()
	return job, nil
}

// attach returns nil if the key names no job.
func (s *Service) attach(ctx context.Context, spec *platformpb.ApplicationSpec) (*api.Job, error) {
	if spec.Key == "" && spec.RequestId == "" {
		return nil, nil
	}
	app, err := s.rm.LookupKey(ctx, spec.User, spec.Key, spec.RequestId)
	if errors.Is(err, rm.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return s.submitted(ctx, app, true, spec.RequestId), nil
}

// submitted answers a retry as if it had been the first try.
func (s *Service) submitted(ctx context.Context, app rm.Application, found bool, requestID string) *api.Job {
	job := s.describe(ctx, app)
	job.Attached = apps.Attached(app, found, requestID)
	return job
}

// prepare checks a submission, and fills in its application.
func (s *Service) prepare(ctx context.Context, app *platformpb.ApplicationSpec, submission *api.Submission) error {
	app.Queue = cmp.Or(submission.Queue, settings.Queue.Get(settings.Merge(s.siteConf, settings.Conf(submission.Conf).Respelled())))
	if err := cmp.Or(s.rm.CheckSubmit(ctx, app.Queue), s.rm.QueueTree().CheckLeaf(app.Queue), s.checkProgram(submission)); err != nil {
		return err
	}
	access, err := s.settleAccess(app, submission)
	if err != nil {
		return err
	}
	if app.Secrets, err = s.rm.Seal(submission.Secrets); err != nil {
		return err
	}
	spec, specErr := jobspec.FromSubmission(submission)
	if err := errors.Join(specErr, setOptions(app, submission)); err != nil {
		return api.CodeInvalid.Errorf("%v", err)
	}
	if err := s.checkBuiltin(spec); err != nil {
		return api.CodeInvalid.Errorf("%v", err)
	}
	if err := s.checkArtifacts(ctx, spec); err != nil {
		return err
	}
	data, err := s.resolveData(storage.WithAccess(ctx, access), spec, submission.Resume)
	if err != nil {
		return err
	}
	if err := s.setSizes(ctx, app, spec, data.inputBytes); err != nil {
		return err
	}
	sha, err := putSpec(ctx, s.store, spec)
	app.Claims = data.claims
	app.Master = &platformpb.LaunchSpec{Command: []string{"weft", "appmaster"}, Env: storage.AccessVariables(spec.Env), Artifacts: jobspec.Artifacts(spec, sha)}
	return err
}

func (s *Service) checkProgram(submission *api.Submission) error {
	known := strings.Join(s.Builtins(), ", ")
	found := slices.IndexFunc(s.builtins, func(builtin Builtin) bool { return builtin.Name == submission.Job })
	switch {
	case (submission.Job == "") == (submission.Program == ""):
		return api.CodeInvalid.Errorf(`give either "job", which is one of %s, or "program", the SHA-256 of an uploaded job binary`, known)
	case submission.Program != "":
		return nil
	case found < 0:
		return api.CodeUnknownJob.Errorf("there is no built-in job %.100q; there are %s", submission.Job, known)
	case s.builtins[found].NeedsInput && len(submission.Inputs)+len(submission.NamedInputs) == 0:
		return api.CodeMissingInput.Errorf("%s needs an input", submission.Job)
	}
	return nil
}

func (s *Service) checkBuiltin(spec *mrpb.JobSpec) error {
	for _, builtin := range s.builtins {
		if builtin.Name == spec.Builtin && builtin.Check != nil {
			return builtin.Check(settings.Merge(s.siteConf, spec.Conf))
		}
	}
	return nil
}

func setOptions(app *platformpb.ApplicationSpec, submission *api.Submission) (err error) {
	app.Name = cmp.Or(submission.Name, submission.Job)
	app.TimeoutMs, err = launchspec.TimeoutMS(submission.Timeout)
	return err
}

func (s *Service) checkArtifacts(ctx context.Context, spec *mrpb.JobSpec) error {
	check := func(what, sha string) error {
		_, err := s.store.FindArtifact(ctx, sha)
		if errors.Is(err, store.ErrBadHash) {
			return api.CodeInvalid.Errorf("%s: %.300v", what, err)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return api.CodeUnknownArtifact.Errorf("%s has not been uploaded: PUT it at /api/v1/artifacts/%s", what, sha)
		}
		return err
	}
	for _, file := range spec.Files {
		if err := check("the file "+file.Name, file.Sha256); err != nil {
			return err
		}
	}
	if spec.ProgramSha256 == "" {
		return nil
	}
	return check("the program", spec.ProgramSha256)
}

// setSizes fixes the job's default sizes, its placement and its containers.
func (s *Service) setSizes(ctx context.Context, app *platformpb.ApplicationSpec, spec *mrpb.JobSpec, inputBytes int64) error {
	nodes, err := s.rm.Nodes(ctx)
	if err != nil {
		return err
	}
	chosen := settings.Merge(s.siteConf, spec.Conf)
	app.Priority, app.Labels = int32(settings.Priority.Get(chosen)), settings.NodeLabels.Get(chosen)
	sizes := capacities(nodes, app.Labels)
	spec.SiteConf = settings.Merge(defaultSizes(sizes, chosen), s.siteConf)
	if spec.Builtin == settings.StreamingJob {
		spec.SiteConf[settings.StoreDataDir.Key] = s.paths.data
	}
	conf := settings.Merge(spec.SiteConf, spec.Conf)
	app.MaxAttempts = int32(settings.MasterMaxAttempts.Get(conf))

	if len(sizes) == 0 {
		// The size assumed holds for admission. The AppMaster will know better.
		for _, memory := range jobspec.TaskMemory {
			if !memory.IsSet(s.siteConf) {
				delete(spec.SiteConf, memory.Key)
			}
		}
	}

	task := taskSize(conf).proto()
	task.Named = conf.TaskResources()
	layouts := []layout{{false, masterSize(conf).proto(), task}}
	// A job without input makes its own data, of a size that nobody knows yet.
	// Countable resources are too scarce for an AppMaster to hold.
	if len(sizes) > 0 && len(spec.Inputs) > 0 && spec.Resume == nil && isTiny(conf, inputBytes) && len(task.Named) == 0 {
		// An uber job keeps no room for a second container. If it does come to
		// need a larger one, the scheduler admits no more AppMasters until that fits.
		layouts = slices.Insert(layouts, 0, layout{true, uberSize(conf, chosen).proto(), nil})
	}
	for _, layout := range layouts {
		spec.Uber, app.MasterResources, app.LargestContainer = layout.uber, layout.master, layout.task
		app.MaxMasterMemoryMb = layout.master.MemoryMb * int64(settings.MemoryGrowth.Get(conf))
		if err = s.rm.CheckFit(ctx, app); !errors.Is(err, rm.ErrTooLarge) {
			return err
		}
	}
	if app.Labels != "" || len(task.Named) > 0 {
		return api.CodeNeverFits.Errorf("%v; `weft node list` shows what the nodes have", err)
	}
	return api.CodeNeverFits.Errorf("%v; sizes are set by mapreduce.{map,reduce}.{memory.mb,cpu.vcores} and yarn.app.mapreduce.am.resource.{mb,cpu-vcores}", err)
}

// layout is one way to place a job, with the containers that it needs room for.
type layout struct {
	uber         bool
	master, task *platformpb.Resources
}
