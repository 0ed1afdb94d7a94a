package jobs

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/jobspec"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/settings"
)

// checkNoCredentials refuses credentials in settings that every job's spec would show.
func checkNoCredentials(siteConf settings.Conf) error {
	public, err := storage.WithoutSecrets(siteConf)
	if err == nil && len(public) < len(siteConf) {
		return errors.New("they are shown to every user, so they cannot hold S3 credentials: make those a queue's secrets")
	}
	return err
}

// settleAccess completes a submission's variables, and returns the access that
// they give together with its queue's secrets. The cluster says where its own
// S3 and HDFS are and shares the store's data area, but never lends its credentials.
func (s *Service) settleAccess(app *platformpb.ApplicationSpec, submission *api.Submission) (*storage.Access, error) {
	variables := map[string]string{}
	for _, layer := range []map[string]string{submission.Env, storage.HDFSVariables(), s.store.Shared()} {
		maps.Copy(variables, layer)
	}
	submission.Env = variables
	if err := jobspec.SeparateCredentials(submission); err != nil {
		return nil, api.CodeInvalid.Errorf("%v", err)
	}
	inherited, err := s.rm.Secrets(&platformpb.ApplicationSpec{Queue: app.Queue})
	if err != nil {
		return nil, err
	}
	env, secrets := submission.Env, submission.Secrets
	// The queue's token does not go with the job's key.
	if secrets[storage.AccessKeyVariable] != "" && secrets[storage.SessionTokenVariable] == "" && inherited[storage.SessionTokenVariable] != "" {
		secrets[storage.SessionTokenVariable] = ""
	}
	if given := storage.JobAccess(inherited, secrets, env).Location(); given[storage.EndpointVariable] == "" {
		defaults := storage.JobAccess(s.store.Access().Location(), storage.S3Variables(s.siteConf)).Location()
		maps.DeleteFunc(defaults, func(name, _ string) bool { return given[name] != "" })
		maps.Copy(env, defaults)
	}
	// As on YARN, a job acts in HDFS as the user who submitted it.
	const name = storage.HDFSUserVariable
	if inherited[name]+secrets[name]+env[name] == "" && slices.ContainsFunc(submission.Paths(), storage.IsHDFS) {
		env[name] = app.User
	}
	return storage.JobAccess(inherited, secrets, env), nil
}

// withAccessOf lets a daemon reach a job's data as the job's containers do.
func withAccessOf(ctx context.Context, app *platformpb.Application, secrets map[string]string) context.Context {
	return storage.WithAccess(ctx, storage.JobAccess(secrets, app.Spec.GetMaster().GetEnv()))
}
