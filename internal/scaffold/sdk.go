package scaffold

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/weftmr/weft/api/lazy"
)

const sdkModule = "github.com/weftmr/weft"

// SDK is a copy of Weft's source.
type SDK struct {
	Dir          string
	goMod, goSum string
}

var (
	moduleLine = lazy.Regexp(`(?m)^module ` + regexp.QuoteMeta(sdkModule) + `\s*$`)
	goLine     = lazy.Regexp(`(?m)^go \S+`)
	// requirement relies on go.mod being formatted as the go command leaves it.
	requirement = lazy.Regexp(`(?m)^(?:\t|require )(\S+ v\S+)`)
)

// FindSDK opens the source in dir. If dir is empty it looks in the usual places.
func FindSDK(dir string) (SDK, error) {
	if dir != "" {
		sdk, err := openSDK(dir)
		if err != nil {
			return sdk, fmt.Errorf("%s is not the top of Weft's source: %w", dir, err)
		}
		return sdk, nil
	}
	for _, place := range usualPlaces() {
		if sdk, err := openSDK(place); err == nil {
			return sdk, nil
		}
	}
	return SDK{}, errors.New("a job needs Weft's source, which is neither beside this program nor where it was built: name a clone of it with --sdk DIR")
}

// usualPlaces starts with those whose source is most likely this program's own.
func usualPlaces() (places []string) {
	addAncestors := func(dir string) {
		for ; filepath.IsAbs(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			places = append(places, dir)
		}
	}
	program, _ := os.Executable()
	if program, err := filepath.EvalSymlinks(program); err == nil {
		beside := filepath.Dir(program)
		places = append(places, filepath.Join(beside, "sdk"), beside, filepath.Dir(beside))
	}
	// With -trimpath this is not absolute, and adds nothing.
	_, thisFile, _, _ := runtime.Caller(0)
	addAncestors(filepath.Dir(thisFile))
	workDir, _ := os.Getwd()
	addAncestors(workDir)
	return places
}

func openSDK(dir string) (SDK, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return SDK{}, err
	}
	goMod, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	if err != nil {
		return SDK{}, err
	}
	if !moduleLine().Match(goMod) {
		return SDK{}, errors.New("its go.mod is not that of " + sdkModule)
	}
	goSum, err := os.ReadFile(filepath.Join(dir, "go.sum"))
	return SDK{dir, string(goMod), string(goSum)}, err
}

// moduleFile requires all that the SDK does, at its versions. Whatever part of
// the SDK a job comes to import, the go command then has nothing to look up.
func (s SDK) moduleFile(name string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "module example.com/%s\n\n%s\n\n", name, goLine().FindString(s.goMod))
	fmt.Fprintf(&text, "require %s v0.0.0\n\nreplace %[1]s => %q\n\nrequire (\n", sdkModule, s.Dir)
	for _, match := range requirement().FindAllStringSubmatch(s.goMod, -1) {
		fmt.Fprintf(&text, "\t%s // indirect\n", match[1])
	}
	return text.String() + ")\n"
}
