package rm

import (
	"context"
	"strings"

	"github.com/weftmr/weft/api/lazy"
	"github.com/weftmr/weft/api/platformpb"
)

const (
	maxSecrets     = 64
	maxSecretBytes = 32 << 10
)

var secretName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]{0,127}$`)

// Seal checks and encrypts secrets for ApplicationSpec.Secrets. Each becomes a
// variable in all of the application's containers.
func (s *Server) Seal(secrets map[string]string) (map[string][]byte, error) {
	if len(secrets) > maxSecrets {
		return nil, invalid("there are %d secrets, and the limit is %d", len(secrets), maxSecrets)
	}
	sealed := make(map[string][]byte, len(secrets))
	for name, value := range secrets {
		switch {
		case !secretName().MatchString(name):
			// What is there instead may be the value.
			return nil, invalid("a secret's name must be that of a variable: up to 128 letters, digits and underscores")
		case strings.HasPrefix(name, "WEFT_"):
			return nil, invalid("the secret %s has a name that is kept for Weft's own variables", name)
		case len(value) > maxSecretBytes || strings.ContainsRune(value, 0):
			return nil, invalid("the secret %s must be text of up to %d bytes", name, maxSecretBytes)
		}
		sealed[name] = s.config.Authority.Seal(name, value)
	}
	return sealed, nil
}

// PutQueueSecret gives a secret to every container that starts in a queue, or below it.
func (s *Server) PutQueueSecret(ctx context.Context, queue, name, value string) error {
	sealed, err := s.Seal(map[string]string{name: value})
	if err != nil {
		return err
	}
	return s.SetQueueSecret(ctx, queue, name, sealed[name])
}

// Secrets returns an application's in clear, with its queue's. Once it has
// finished, at most the queue's are left.
func (s *Server) Secrets(spec *platformpb.ApplicationSpec) (map[string]string, error) {
	return s.config.Authority.Unseal(s.QueueTree().SecretsOf(spec))
}
