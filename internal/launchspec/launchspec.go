// Package launchspec checks the parts that every submission has, a job's or
// not, so that a fault is refused at once and not found on a node.
package launchspec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
)

const (
	maxNameBytes = 255
	maxFiles     = 1000
	// Linux starts no process with a longer variable or argument.
	maxWordBytes = 128<<10 - 1
	maxEnvBytes  = 512 << 10
)

// Artifacts lists files and then archives.
func Artifacts(files, archives []api.File) (artifacts []*platformpb.Artifact) {
	for i, file := range slices.Concat(files, archives) {
		archive := i >= len(files)
		artifacts = append(artifacts, &platformpb.Artifact{
			Name: file.Name, Sha256: file.SHA256, Executable: file.Executable && !archive, Archive: archive,
		})
	}
	return artifacts
}

// TimeoutMS reads a duration. No text, like zero, means no timeout.
func TimeoutMS(text string) (int64, error) {
	timeout, err := time.ParseDuration(cmp.Or(text, "0"))
	if err != nil || timeout < 0 {
		return 0, fmt.Errorf(`timeout is %.100q, but it must be a duration such as "90s" or "2h"`, text)
	}
	if timeout == 0 {
		return 0, nil
	}
	return max(timeout.Milliseconds(), 1), nil
}

// CheckLine refuses text that would not fit a table's cell.
func CheckLine(what, text string) error {
	if len(text) > maxNameBytes || strings.ContainsFunc(text, unicode.IsControl) {
		return fmt.Errorf("%s must be one line of at most %d bytes", what, maxNameBytes)
	}
	return nil
}

// CheckCommand refuses what no process can be started with.
func CheckCommand(command []string) error {
	if len(command) == 0 || command[0] == "" {
		return errors.New("the application needs a command")
	}
	for _, word := range command {
		if len(word) > maxWordBytes || strings.ContainsRune(word, 0) {
			return fmt.Errorf("the command's word %.60q holds a NUL byte or passes 128 KiB: send it as a file", word)
		}
	}
	return nil
}

// CheckEnv refuses the variables that a container cannot be given.
func CheckEnv(env map[string]string) error {
	reserved := new(api.ContainerEnv).Environ()
	total := 0
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pair := name + "=" + env[name]
		total += len(pair)
		switch {
		case name == "" || strings.ContainsAny(name, "=\x00"):
			return fmt.Errorf("%.60q is not a name for an environment variable", name)
		case slices.Contains(reserved, name+"="):
			return fmt.Errorf("the variable %s is set by Weft, and cannot be changed", name)
		case strings.ContainsRune(pair, 0):
			return fmt.Errorf("the variable %.60s holds a NUL byte", name)
		case len(pair) > maxWordBytes || total > maxEnvBytes:
			return fmt.Errorf("the variable %.60s passes the limit of 128 KiB each and 512 KiB in all: send it as a file", name)
		}
	}
	return nil
}

// CheckFiles refuses files that cannot lie side by side with each other and with the reserved names.
func CheckFiles(files []*platformpb.Artifact, reserved ...string) error {
	if len(files) > maxFiles {
		return fmt.Errorf("there are %d files, and the limit is %d: send them as one archive", len(files), maxFiles)
	}
	taken := map[string]bool{}
	for _, file := range files {
		switch name := file.Name; {
		case name == "" || name == "." || name == ".." || len(name) > maxNameBytes || strings.ContainsAny(name, "/\x00"):
			return fmt.Errorf("%.300q is not a plain file name of at most %d bytes", name, maxNameBytes)
		case slices.Contains(reserved, name):
			return fmt.Errorf("the file name %s is Weft's own: give yours another with FILE#NAME", name)
		case taken[name]:
			return fmt.Errorf("two files would both be called %s: rename one with FILE#NAME", name)
		}
		taken[file.Name] = true
	}
	return nil
}
