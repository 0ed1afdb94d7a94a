package main

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// contents maps the names in an archive to the files that they are read from.
type contents map[string]string

func buildArchive(version, platform, dir string) error {
	scratch, err := os.MkdirTemp("", "weft-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	system, arch, found := strings.Cut(platform, "/")
	if !found {
		return fmt.Errorf("a platform must be like linux/amd64, not %q", platform)
	}
	env := []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + arch}
	files := contents{"weft": filepath.Join(scratch, "weft"), "LICENSE": "LICENSE"}
	if _, err := run(env, "go", "build", "-trimpath", "-o", files["weft"],
		"-ldflags", "-s -X github.com/weftmr/weft/internal/cli.release="+version, "./cmd/weft"); err != nil {
		return err
	}
	if err := errors.Join(files.addSource(system), files.addLicenses(env)); err != nil {
		return err
	}
	name := strings.Join([]string{"weft", version, system, arch}, "-")
	return files.write(filepath.Join(dir, name+".tar.gz"), name)
}

// addSource puts the source where `weft new` looks for it.
func (c contents) addSource(system string) error {
	tracked, err := run(nil, "git", "ls-files", "-z", "--", ":!.*", ":!bench", ":!e2e")
	for name := range strings.SplitSeq(strings.TrimSuffix(tracked, "\x00"), "\x00") {
		c["sdk/"+name] = name
		if unit, isUnit := strings.CutPrefix(name, "packaging/systemd/"); isUnit && system == "linux" {
			c["systemd/"+unit] = name
		}
	}
	return err
}

var licenseFile = regexp.MustCompile(`(?i)^(licen[cs]e|unlicense|copying|notice)`)

// addLicenses adds those of the modules linked into the binary, most of which require it.
func (c contents) addLicenses(env []string) error {
	modules, err := run(env, "go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", "./cmd/weft")
	if err != nil {
		return err
	}
	goRoot, err := run(env, "go", "env", "GOROOT")
	if err != nil {
		return err
	}
	for line := range strings.Lines(modules + "go " + goRoot) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if !entry.IsDir() && licenseFile.MatchString(entry.Name()) {
				c[path.Join("licenses", module, entry.Name())] = filepath.Join(dir, entry.Name())
			}
		}
	}
	return nil
}

// write records no owner and only the commit's time, so that one commit always gives the same bytes.
func (c contents) write(file, top string) error {
	committed, err := run(nil, "git", "log", "-1", "--format=%cI")
	if err != nil {
		return err
	}
	modified, err := time.Parse(time.RFC3339, strings.TrimSpace(committed))
	if err != nil {
		return err
	}
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	defer out.Close()
	compressed := gzip.NewWriter(out)
	archive := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if err := appendFile(archive, tar.Header{Name: path.Join(top, name), ModTime: modified}, c[name]); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close(), out.Close())
}

func appendFile(archive *tar.Writer, header tar.Header, source string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	header.Size, header.Mode = int64(len(content)), 0o644
	if info.Mode()&0o100 != 0 {
		header.Mode = 0o755
	}
	if err := archive.WriteHeader(&header); err != nil {
		return err
	}
	_, err = archive.Write(content)
	return err
}
