package storage

import (
	"cmp"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

// s3Keys maps the settings of Hadoop's S3A connector to variables.
var s3Keys = map[string]string{
	"fs.s3a.access.key":      AccessKeyVariable,
	"fs.s3a.secret.key":      SecretKeyVariable,
	"fs.s3a.session.token":   SessionTokenVariable,
	"fs.s3a.endpoint":        EndpointVariable,
	"fs.s3a.endpoint.region": RegionVariable,
}

// S3Variables translates the fs.s3a.* settings.
func S3Variables(conf map[string]string) map[string]string {
	variables := map[string]string{}
	for key, name := range s3Keys {
		if value := strings.TrimSpace(conf[key]); value != "" {
			variables[name] = value
		}
	}
	if endpoint := variables[EndpointVariable]; endpoint != "" && !IsRemote(endpoint) && conf["fs.s3a.connection.ssl.enabled"] == "false" {
		variables[EndpointVariable] = "http://" + endpoint
	}
	if strings.HasSuffix(conf["fs.s3a.aws.credentials.provider"], "AnonymousAWSCredentialsProvider") {
		variables[AnonymousVariable] = "true"
	}
	return variables
}

// IsSecret reports whether a variable is a credential, which must never be shown.
func IsSecret(variable string) bool {
	variable = strings.TrimPrefix(variable, sharedPrefix)
	return variable == AccessKeyVariable || variable == SecretKeyVariable || variable == SessionTokenVariable
}

// WithoutSecrets drops the settings that S3Variables takes credentials from. It
// refuses other S3 settings that hold keys, or that protect data, since to
// ignore them would do harm.
func WithoutSecrets(conf map[string]string) (map[string]string, error) {
	conf = maps.Clone(conf)
	maps.DeleteFunc(conf, func(key, _ string) bool { return IsSecret(s3Keys[key]) })
	for _, key := range slices.Sorted(maps.Keys(conf)) {
		has := func(word string) bool { return strings.Contains(strings.ToLower(key), word) }
		if strings.HasPrefix(key, "fs.s3") && slices.ContainsFunc([]string{"secret", "accesskey", "access.key", "token", "password", "encryption", ".bucket."}, has) {
			return nil, explain(fs.ErrInvalid, "%.200s is not supported: a job has one fs.s3a.endpoint, fs.s3a.access.key and "+
				"fs.s3a.secret.key, and a bucket's default encryption applies", key)
		}
	}
	_, err := parseEndpoint(conf["fs.s3a.endpoint"])
	return conf, err
}

func parseEndpoint(text string) (*url.URL, error) {
	text = cmp.Or(strings.TrimSpace(text), "s3.amazonaws.com")
	if !IsRemote(text) {
		text = "https://" + text
	}
	endpoint, err := url.Parse(strings.TrimSuffix(text, "/"))
	if err != nil || endpoint.Host == "" || endpoint.User != nil || endpoint.Path != "" || (endpoint.Scheme != "http" && endpoint.Scheme != "https") {
		return nil, explain(fs.ErrInvalid, "the S3 endpoint must have the form https://HOST[:PORT] or http://HOST[:PORT]")
	}
	return endpoint, nil
}

func (a *Access) s3Credentials(variables map[string]string) (*credentials.Credentials, error) {
	id, secret := variables[AccessKeyVariable], variables[SecretKeyVariable]
	switch {
	case variables[AnonymousVariable] == "true":
		return credentials.NewStatic("", "", "", credentials.SignatureAnonymous), nil
	case id != "" && secret != "":
		return credentials.NewStaticV4(id, secret, variables[SessionTokenVariable]), nil
	case id != "" || secret != "":
		return nil, errHalfKey(AccessKeyVariable, SecretKeyVariable)
	case a.own:
		return machineCredentials()
	}
	return nil, explain(ErrNoCredentials, "the job has no credentials for S3, and the cluster never lends its own: "+
		"add --secret %s --secret %s, or use a queue that has them. For weft:///, an admin can give the ResourceManagers %s%[1]s and %[3]s%[2]s",
		AccessKeyVariable, SecretKeyVariable, sharedPrefix)
}

func errHalfKey(id, secret string) error {
	return explain(ErrNoCredentials, "S3 needs both %s and %s, and only one is set", id, secret)
}

// machineCredentials asks the instance's metadata service only when told to.
// Off EC2 nothing answers there, and a missing key would turn into a long wait.
func machineCredentials() (*credentials.Credentials, error) {
	profile := credentials.NewFileAWSCredentials("", "")
	switch value, err := profile.GetWithContext(nil); {
	case err == nil && value.AccessKeyID != "":
		return profile, nil
	case err != nil && os.Getenv("AWS_PROFILE") != "":
		return nil, explain(ErrNoCredentials, "the AWS profile %s: %v", os.Getenv("AWS_PROFILE"), err)
	}
	role := cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"),
		os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI"))
	if role != "" || os.Getenv("AWS_EC2_METADATA_DISABLED") == "false" {
		return credentials.NewIAM(""), nil
	}
	return nil, explain(ErrNoCredentials, "there are no credentials for S3: set %s and %s, or AWS_PROFILE, "+
		"or AWS_EC2_METADATA_DISABLED=false for an EC2 instance's role", AccessKeyVariable, SecretKeyVariable)
}

func (s *s3FS) lend(variables map[string]string) error {
	value, err := s.client.GetCreds()
	if value.SignerType.IsAnonymous() {
		variables[AnonymousVariable] = "true"
		return err
	}
	variables[AccessKeyVariable], variables[SecretKeyVariable] = value.AccessKeyID, value.SecretAccessKey
	if value.SessionToken != "" {
		variables[SessionTokenVariable] = value.SessionToken
	}
	return err
}
