package api

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"os"
	"strings"
)

// ContainerEnv is what a NodeManager tells a container through its environment.
type ContainerEnv struct {
	ContainerID string
	NodeID      string
	NodeURL     string
	// ResourceManagers lists the members' RPC addresses, separated by commas.
	ResourceManagers string
	// ApplicationDir is shared by the application's containers on this node,
	// and lasts until the application ends.
	ApplicationDir string
	// LogDir holds files that are kept as the container's logs.
	LogDir string
	// MemoryMB is the container's limit, in decimal.
	MemoryMB string
	// Attempt is the number of the application's attempt, in decimal.
	Attempt string
	// Token works for this application only. An AppMaster's also names its attempt.
	Token string
	// TaskToken is Token without an AppMaster's rights, for code that it does not trust.
	TaskToken string
	// ApplicationSecret is the same in all of an application's containers, so
	// that they can recognize each other.
	ApplicationSecret string
	// Certificate is the cluster's, for ClientTLS.
	Certificate string
}

func (e *ContainerEnv) variables() map[string]*string {
	return map[string]*string{
		"WEFT_CONTAINER_ID":        &e.ContainerID,
		"WEFT_NODE_ID":             &e.NodeID,
		"WEFT_NODE_URL":            &e.NodeURL,
		"WEFT_RESOURCE_MANAGERS":   &e.ResourceManagers,
		"WEFT_APPLICATION_DIR":     &e.ApplicationDir,
		"WEFT_LOG_DIR":             &e.LogDir,
		"WEFT_MEMORY_MB":           &e.MemoryMB,
		"WEFT_APPLICATION_ATTEMPT": &e.Attempt,
		"WEFT_CONTAINER_TOKEN":     &e.Token,
		"WEFT_TASK_TOKEN":          &e.TaskToken,
		"WEFT_APPLICATION_SECRET":  &e.ApplicationSecret,
		"WEFT_CERTIFICATE":         &e.Certificate,
	}
}

// UserVariable names a container's user, if the cluster has several.
const UserVariable = "WEFT_USER"

// SecretsVariable names, separated by commas, those of a container's variables that are secrets.
const SecretsVariable = "WEFT_SECRETS"

// ContainerSecrets returns the values that must stay out of whatever this container reports.
func ContainerSecrets() (values []string) {
	for name := range strings.SplitSeq(os.Getenv(SecretsVariable), ",") {
		values = append(values, os.Getenv(name))
	}
	return values
}

// Environ returns the environment as NAME=VALUE pairs.
func (e *ContainerEnv) Environ() []string {
	var pairs []string
	for name, value := range e.variables() {
		pairs = append(pairs, name+"="+*value)
	}
	return pairs
}

// ReadContainerEnv reads this process's environment.
func ReadContainerEnv() (*ContainerEnv, error) {
	env := new(ContainerEnv)
	for name, value := range env.variables() {
		if *value = os.Getenv(name); *value == "" {
			return nil, fmt.Errorf("%s is not set: this program must be started by a NodeManager", name)
		}
	}
	return env, nil
}

// ServerName is the name in every certificate that Weft makes. Peers are
// recognized by the certificate they hold, not by their address.
const ServerName = "weft"

// ClientTLS trusts the holders of one certificate, given as base64 DER.
func ClientTLS(certificate string) (*tls.Config, error) {
	der, err := base64.StdEncoding.DecodeString(certificate)
	if err != nil {
		return nil, fmt.Errorf("cluster certificate: %w", err)
	}
	parsed, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, fmt.Errorf("cluster certificate: %w", err)
	}
	roots := x509.NewCertPool()
	roots.AddCert(parsed)
	return &tls.Config{RootCAs: roots, ServerName: ServerName, MinVersion: tls.VersionTLS13}, nil
}
