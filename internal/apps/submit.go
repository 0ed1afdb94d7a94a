package apps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/access"
	"github.com/weftmr/weft/internal/launchspec"
	"github.com/weftmr/weft/rm"
)

const (
	// DefaultType is that of an application that names none, as in YARN.
	DefaultType = "YARN"
	maxTags     = 30
	// keyPrefix, which no header can hold, keeps a job from attaching to an application, and the reverse.
	keyPrefix = "application\n"
)

// Identity tells a submission from others, and from its own retries. Any part may be empty.
type Identity struct {
	// Key and RequestID are those of api.KeyHeader and api.RequestIDHeader.
	Key, RequestID string
	// ReservedID is from rm.Server.ReserveID.
	ReservedID string
}

// Submit starts an application, or attaches to the one that its identity names.
// A retry is answered as if it had been the first try.
func (s *Service) Submit(ctx context.Context, identity Identity, submission *api.ApplicationSubmission) (*api.Application, error) {
	spec, err := specOf(submission)
	if err != nil {
		return nil, api.CodeInvalid.Errorf("%v", err)
	}
	if s.rm.ReservesType(spec.Type) {
		return nil, api.CodeInvalid.Errorf("the type %s is kept for the applications that Weft makes of jobs: choose another", spec.Type)
	}
	if spec.Secrets, err = s.rm.Seal(submission.Secrets); err != nil {
		return nil, err
	}
	spec.User, spec.RequestId, spec.ReservedId = access.FromContext(ctx).User, identity.RequestID, identity.ReservedID
	if identity.Key != "" {
		spec.Key = keyPrefix + identity.Key
	}
	app, found, err := s.rm.Submit(ctx, spec)
	if err != nil {
		return nil, err
	}
	status := Describe(app)
	status.Attached = Attached(app, found, identity.RequestID)
	return status, nil
}

// Attached reports whether a submission found an application that another request made.
func Attached(app rm.Application, found bool, requestID string) bool {
	return found && (requestID == "" || requestID != app.Spec.RequestId)
}

func specOf(s *api.ApplicationSubmission) (*platformpb.ApplicationSpec, error) {
	spec := &platformpb.ApplicationSpec{
		Name: s.Name, Type: cmp.Or(s.Type, DefaultType), Tags: s.Tags, Queue: s.Queue, Labels: s.Labels, Plain: s.Plain,
		Priority: s.Priority, MaxAttempts: s.MaxAttempts,
		Master:           &platformpb.LaunchSpec{Command: s.Command, Env: s.Env, Artifacts: launchspec.Artifacts(s.Files, s.Archives)},
		MasterResources:  amount(&s.Resources),
		LargestContainer: amount(s.LargestContainer),
	}
	if s.Plain {
		// A command's failure is its answer, not a crash to recover from.
		spec.MaxAttempts = cmp.Or(spec.MaxAttempts, 1)
	}
	var timeoutErr error
	spec.TimeoutMs, timeoutErr = launchspec.TimeoutMS(s.Timeout)
	return spec, errors.Join(
		launchspec.CheckCommand(s.Command), launchspec.CheckEnv(s.Env), launchspec.CheckFiles(spec.Master.Artifacts),
		launchspec.CheckLine("the name", s.Name), launchspec.CheckLine("the type", s.Type), checkTags(s.Tags), timeoutErr)
}

// amount leaves it to the ResourceManager to refuse what is out of range.
func amount(given *api.Resources) *platformpb.Resources {
	if given == nil {
		return nil
	}
	const beyondAnyLimit = 1 << 60
	millicores := math.Round(max(min(given.VCores*1000, beyondAnyLimit), -1))
	return &platformpb.Resources{MemoryMb: given.MemoryMB, Millicores: int64(millicores), Named: given.Named}
}

func checkTags(tags []string) error {
	if len(tags) > maxTags {
		return fmt.Errorf("there are %d tags, and the limit is %d", len(tags), maxTags)
	}
	for _, tag := range tags {
		if err := launchspec.CheckLine("a tag", tag); err != nil {
			return err
		}
	}
	return nil
}
