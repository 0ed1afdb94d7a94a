package storage

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
)

func withKey(prefix, id string) map[string]string {
	return map[string]string{
		prefix + AccessKeyVariable: id, prefix + SecretKeyVariable: "secret", prefix + EndpointVariable: "http://127.0.0.1:1",
	}
}

func TestAJobHasTheSharedKeyOnlyForTheSharedDirectory(t *testing.T) {
	shared := must(JobAccess(withKey("", "store"), withKey(sharedPrefix, "shared")).Share("s3://b/data"))
	ctx := WithAccess(t.Context(), JobAccess(withKey("", "job"), shared))
	for path, want := range map[string]string{
		"s3://b/data": "shared", "s3a://b//data/x": "shared", "s3://b/data/../system": "job", "s3://b/database": "job", "s3://c/data": "job",
	} {
		if got := must(must(For(ctx, path)).(*s3FS).client.GetCreds()).AccessKeyID; got != want {
			t.Errorf("%s is reached with the %s key", path, got)
		}
	}
	if public := AccessVariables(shared); slices.ContainsFunc(slices.Collect(maps.Keys(public)), IsSecret) || public[sharedDirVariable] == "" {
		t.Errorf("the public variables are %v", public)
	}
	if unshared := must(JobAccess(withKey("", "store")).Share("s3://b/data")); unshared != nil {
		t.Errorf("without a second key, jobs get %v", unshared)
	}
}

func TestAContextWithoutAccessNeverUsesTheEnvironment(t *testing.T) {
	for name, value := range withKey("", "daemon") {
		t.Setenv(name, value)
	}
	if _, err := For(t.Context(), "s3://b/x"); !errors.Is(err, ErrNoCredentials) {
		t.Errorf("got %v", err)
	}
}

func TestRefusalsDoNotRepeatKeys(t *testing.T) {
	_, inPath := Canonical("s3a://id:hidden/hidden@bucket/x")
	_, inSetting := WithoutSecrets(map[string]string{"fs.s3a.bucket.b.secret.key": "hidden"})
	_, inEndpoint := WithoutSecrets(map[string]string{"fs.s3a.endpoint": "https://id:hidden@host"})
	for _, err := range []error{inPath, inSetting, inEndpoint} {
		if !errors.Is(err, fs.ErrInvalid) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("got %v", err)
		}
	}
}
