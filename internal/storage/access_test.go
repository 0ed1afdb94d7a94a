package storage

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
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
	if _, err := For(t.Context(), "s3://b/x"); !errors.Is(err, ErrNoCredentials) || !strings.Contains(err.Error(), " STORE_DATA_AWS_SECRET_ACCESS_KEY") {
		t.Errorf("got %v", err)
	}
}

func TestOwnAccessFallsBackOnTheProfile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "credentials")
	check(t, os.WriteFile(file, []byte("\ufeff[work]\r\naws_access_key_id = id\r\naws_secret_access_key = secret\r\n"), 0o600))
	for name, value := range map[string]string{
		AccessKeyVariable: "", SecretKeyVariable: "", EndpointVariable: "http://127.0.0.1:1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_SHARED_CREDENTIALS_FILE": file, "AWS_CONFIG_FILE": os.DevNull, "AWS_PROFILE": "work",
	} {
		t.Setenv(name, value)
	}
	if lent := must(OwnAccess().Lend(t.Context(), "s3://b/x")); lent[AccessKeyVariable] != "id" || lent[SecretKeyVariable] != "secret" {
		t.Errorf("got %v", lent)
	}
	t.Setenv("AWS_PROFILE", "other")
	if _, err := OwnAccess().Lend(t.Context(), "s3://b/x"); !errors.Is(err, ErrNoCredentials) || !strings.Contains(err.Error(), "profile other") {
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
