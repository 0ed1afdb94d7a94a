// Release builds what a release consists of: an archive for each platform, the
// packaged Helm chart, and their checksums. Run it at the top of a clone.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

func main() {
	log.SetFlags(0)
	version := flag.String("version", "", "the `VERSION`, such as 1.2.0 or 1.2.0-rc.1")
	platforms := flag.String("platforms", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64", "build for this `LIST`")
	dir := flag.String("out", "dist", "write to this `DIR`, which must be new or empty")
	flag.Parse()
	if err := release(strings.TrimPrefix(*version, "v"), strings.Split(*platforms, ","), *dir); err != nil {
		log.Fatal("release: ", err)
	}
}

// validVersion is a semantic version without "+", which an image's tag cannot hold.
var validVersion = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)

func release(version string, platforms []string, dir string) error {
	if !validVersion.MatchString(version) {
		return fmt.Errorf("-version must be like 1.2.0 or 1.2.0-rc.1, not %q", version)
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty", dir)
	}
	if _, err := run(nil, "helm", "package", "charts/weft", "--version", version, "--app-version", version, "--destination", dir); err != nil {
		return err
	}
	for _, platform := range platforms {
		log.Println("building for", platform)
		if err := buildArchive(version, platform, dir); err != nil {
			return err
		}
	}
	return writeChecksums(dir)
}

// writeChecksums writes the format that sha256sum and shasum check.
func writeChecksums(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var sums []byte
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), entry.Name())
	}
	fmt.Printf("%s", sums)
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums, 0o666)
}

// run returns a program's standard output.
func run(env []string, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stderr = append(cmd.Environ(), env...), os.Stderr
	stdout, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w", cmd, exit)
	}
	return string(stdout), err
}
