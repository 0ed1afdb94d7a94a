package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"
	"sync"
)

// The variables that say where data is, and who asks for it.
const (
	AccessKeyVariable    = "AWS_ACCESS_KEY_ID"
	SecretKeyVariable    = "AWS_SECRET_ACCESS_KEY"
	SessionTokenVariable = "AWS_SESSION_TOKEN"
	AnonymousVariable    = "AWS_NO_SIGN_REQUEST"
	EndpointVariable     = "AWS_ENDPOINT_URL_S3"
	RegionVariable       = "AWS_REGION"
	HDFSUserVariable     = "HADOOP_USER_NAME"

	anyEndpointVariable   = "AWS_ENDPOINT_URL"
	defaultRegionVariable = "AWS_DEFAULT_REGION"
)

// ErrNoCredentials is matched, as is fs.ErrPermission, when an Access holds
// nothing for the storage that a path is on.
var ErrNoCredentials = fmt.Errorf("no credentials: %w", fs.ErrPermission)

// Access is someone's way into S3 and HDFS. It travels in a context, and a
// context without one reaches only mounted files: a daemon that works for a job
// cannot fall back on its own credentials.
type Access struct {
	// variables are read on first use, which a job on mounted files never makes.
	variables func() (map[string]string, error)
	// own allows the credentials that this machine holds for this process.
	own    bool
	s3     func() (*s3FS, error)
	shared func() *Access
}

func newAccess(own bool, variables func() (map[string]string, error)) *Access {
	a := &Access{own: own, variables: sync.OnceValues(variables)}
	a.s3, a.shared = sync.OnceValues(a.connectS3), sync.OnceValue(a.newShared)
	return a
}

// JobAccess holds what the variables say, later ones winning, and nothing else.
func JobAccess(layers ...map[string]string) *Access {
	return newAccess(false, func() (map[string]string, error) { return merge(layers...), nil })
}

// ContainerAccess is JobAccess in a process that was launched with its job's variables.
func ContainerAccess(overrides ...map[string]string) *Access {
	return JobAccess(append([]map[string]string{environment()}, overrides...)...)
}

// OwnAccess is that of the user or daemon who started this process. It comes
// from the overrides, the environment, Hadoop's files and AWS's, in that order.
func OwnAccess(overrides ...map[string]string) *Access {
	return newAccess(true, func() (map[string]string, error) {
		conf, err := HadoopConf()
		return merge(append([]map[string]string{S3Variables(conf), environment()}, overrides...)...), err
	})
}

// merge gives each setting one name, and never mixes two layers' keys.
func merge(layers ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, layer := range layers {
		layer = maps.Clone(layer)
		maps.DeleteFunc(layer, func(_, value string) bool { return value == "" })
		for alias, name := range map[string]string{anyEndpointVariable: EndpointVariable, defaultRegionVariable: RegionVariable} {
			if layer[name] == "" && layer[alias] != "" {
				layer[name] = layer[alias]
			}
		}
		if layer[AccessKeyVariable] != "" {
			delete(merged, SessionTokenVariable)
			delete(merged, AnonymousVariable)
		}
		maps.Copy(merged, layer)
	}
	return merged
}

func environment() map[string]string {
	variables := map[string]string{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		variables[name] = value
	}
	return variables
}

// Location returns the variables that say where S3 is, which are no secret.
func (a *Access) Location() map[string]string {
	location := map[string]string{}
	variables, _ := a.variables() // using the Access reports the error
	for _, name := range []string{EndpointVariable, RegionVariable} {
		if value := variables[name]; value != "" {
			location[name] = value
		}
	}
	return location
}

// AccessVariables picks out those that an Access reads, other than secrets.
func AccessVariables(variables map[string]string) map[string]string {
	picked := JobAccess(variables).Location()
	for name, value := range variables {
		if name == AnonymousVariable || name == HDFSUserVariable || name == hdfsConfVariable || strings.HasPrefix(name, sharedPrefix) && !IsSecret(name) {
			picked[name] = value
		}
	}
	return picked
}

// Lend returns variables with which a JobAccess reaches these paths as a does.
func (a *Access) Lend(ctx context.Context, paths ...string) (map[string]string, error) {
	lent := map[string]string{}
	for _, path := range paths {
		fsys, err := For(WithAccess(ctx, a), path)
		if lender, ok := fsys.(lender); ok && err == nil {
			maps.Copy(lent, a.Location())
			err = lender.lend(lent)
		}
		if err != nil {
			return nil, err
		}
	}
	return lent, nil
}

type lender interface {
	lend(variables map[string]string) error
}

type accessKey struct{}

// WithAccess returns a context in which For uses access.
func WithAccess(ctx context.Context, access *Access) context.Context {
	return context.WithValue(ctx, accessKey{}, access)
}

// For returns the storage that a path is on, as the context's Access reaches it.
// It asks no server, so trying again will not cure its errors.
func For(ctx context.Context, path string) (FS, error) {
	if !IsRemote(path) {
		return local(ctx), nil
	}
	at, err := parseURL(path)
	if err != nil {
		return nil, err
	}
	access, given := ctx.Value(accessKey{}).(*Access)
	if !given {
		access = JobAccess()
	}
	var fsys FS
	if access = access.reaching(path); at.scheme == s3Scheme {
		fsys, err = access.s3()
	} else {
		fsys, err = access.hdfs(at)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return fsys, nil
}

// explained is a kind of error, such as fs.ErrPermission, in better words.
type explained struct {
	kind error
	text string
}

func explain(kind error, format string, args ...any) error {
	return explained{kind, fmt.Sprintf(format, args...)}
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.kind }

// pathError is nil if err is.
func pathError(op, path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}
