package hadoop

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// home may be repeated, but replaces nothing: the directory may be a real Hadoop's.
func (c *Command) home(args []string) error {
	if len(args) != 1 || strings.HasPrefix(args[0], "-") {
		return errors.New("name one directory to lay out")
	}
	dir, dirErr := filepath.Abs(args[0])
	weft, weftErr := os.Executable()
	if err := errors.Join(dirErr, weftErr); err != nil {
		return err
	}
	jar := filepath.Join(dir, "share", "hadoop", "tools", "lib", "hadoop-streaming-"+version+".jar")
	for _, program := range Programs {
		link := filepath.Join(dir, "bin", program)
		if target, _ := os.Readlink(link); target == weft {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o777), os.Symlink(weft, link)); err != nil {
			return err
		}
	}
	if _, err := os.Stat(jar); err != nil {
		// Tools look for the jar's name, and never open it.
		var empty bytes.Buffer
		err := errors.Join(zip.NewWriter(&empty).Close(), os.MkdirAll(filepath.Dir(jar), 0o777), os.WriteFile(jar, empty.Bytes(), 0o666))
		if err != nil {
			return err
		}
	}
	quoted := "'" + strings.ReplaceAll(dir, "'", `'\''`) + "'"
	_, err := fmt.Fprintf(c.Stdout, "export HADOOP_HOME=%s\nexport PATH=\"$HADOOP_HOME/bin:$PATH\"\n", quoted)
	return err
}
