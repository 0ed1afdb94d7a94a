// Package scaffold writes the module that `weft new` starts a job with.
package scaffold

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/weftmr/weft/api/lazy"
)

// The template is a package of this module, so that it is built and tested with it.
var (
	//go:embed template/main.go
	mainFile string
	//go:embed template/main_test.go
	testFile string
)

// placeholder stands for the job's name in the template.
const placeholder = "JOBNAME"

var jobName = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)

// Write makes a job in dir, which must be new or empty, and gives it dir's name.
func Write(dir string, sdk SDK) error {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	name := filepath.Base(absolute)
	if !jobName().MatchString(name) {
		return fmt.Errorf("%q cannot name a job: use ASCII letters and digits, with - or _ between them", name)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	switch entries, err := os.ReadDir(dir); {
	case err != nil:
		return err
	case len(entries) > 0:
		return fmt.Errorf("%s already holds files: choose another name", dir)
	}
	for file, content := range map[string]string{
		"go.mod":       sdk.moduleFile(name),
		"go.sum":       sdk.goSum,
		"main.go":      strings.ReplaceAll(mainFile, placeholder, name),
		"main_test.go": testFile,
	} {
		if err := os.WriteFile(filepath.Join(dir, file), []byte(content), 0o666); err != nil {
			return err
		}
	}
	return nil
}
