package jobspec

import (
	"maps"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/storage"
)

// SeparateCredentials turns a submission's fs.s3a.* settings into variables,
// and moves the credentials among its settings and variables to its secrets.
// It must come before anything is stored or shown.
func SeparateCredentials(s *api.Submission) (err error) {
	env, secrets := map[string]string{}, map[string]string{}
	maps.Copy(secrets, s.Secrets)
	for _, layer := range []map[string]string{s.Env, storage.JobAccess(s.Env).Location(), storage.S3Variables(s.Conf)} {
		for name, value := range layer {
			if storage.IsSecret(name) {
				secrets[name] = value
			} else {
				env[name] = value
			}
		}
	}
	s.Env, s.Secrets = env, secrets
	s.Conf, err = storage.WithoutSecrets(s.Conf)
	return err
}
