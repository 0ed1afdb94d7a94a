package daemon

import (
	"os"
	"path/filepath"

	"github.com/weftmr/weft/internal/auth"
)

// Credentials names a cluster's files.
type Credentials struct {
	// Secret is for every daemon, Token for the ResourceManagers and the first
	// admin, and CA for every client.
	Secret string `json:"secret"`
	Token  string `json:"token"`
	CA     string `json:"ca"`
}

// EnsureCredentials creates in dir whichever of the files it lacks.
func EnsureCredentials(dir string) (Credentials, error) {
	files := Credentials{Secret: filepath.Join(dir, "secret"), Token: filepath.Join(dir, "token"), CA: filepath.Join(dir, caFile)}
	secret, err := auth.EnsureSecret(files.Secret)
	if err != nil {
		return files, err
	}
	if _, err := auth.EnsureSecret(files.Token); err != nil {
		return files, err
	}
	authority, err := auth.NewAuthority(secret)
	if err != nil {
		return files, err
	}
	return files, writeCA(authority, dir)
}

func writeCA(authority *auth.Authority, dir string) error {
	return os.WriteFile(filepath.Join(dir, caFile), authority.CA().PEM(), 0o644)
}
