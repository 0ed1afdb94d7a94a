package onebox

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/appmaster/jobspec"
	"github.com/weftmr/weft/internal/storage"
)

// LendAccess gives a request for an embedded cluster the caller's own
// credentials, if its paths need any.
func LendAccess(ctx context.Context, request *client.Request) error {
	s, err := request.Submission()
	if err != nil {
		return err
	}
	if err := jobspec.SeparateCredentials(s); err != nil {
		return err
	}
	// An embedded cluster's store is a directory, and needs no credentials.
	paths := slices.DeleteFunc(s.Paths(), func(path string) bool { return strings.HasPrefix(path, api.StoreScheme) })
	lent, err := storage.OwnAccess(s.Secrets, s.Env).Lend(ctx, paths...)
	maps.Copy(s.Env, lent) // submission makes secrets of the credentials
	request.Conf, request.Env, request.Secrets = s.Conf, s.Env, s.Secrets
	return err
}
