package jobflags

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

// Secrets reads the named variables from this process's environment.
func Secrets(names []string) (map[string]string, error) {
	secrets := map[string]string{}
	for _, name := range names {
		if strings.Contains(name, "=") {
			// The message must not repeat what may be the value.
			return nil, errors.New("a secret is given by its NAME alone: export the variable, since other users can see a command's arguments")
		}
		if secrets[name] = os.Getenv(name); secrets[name] == "" {
			return nil, fmt.Errorf("the secret %s is not set in this environment, or is empty: export it first", name)
		}
	}
	return secrets, nil
}
