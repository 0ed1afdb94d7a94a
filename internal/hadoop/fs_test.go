package hadoop

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/internal/fileops"
)

// onStore returns a check of the exit code of `hadoop fs`, whose default file system is an empty store.
func onStore(t *testing.T) func(code int, args ...string) {
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	files := fileops.New(nil, t.TempDir())
	c := &Command{
		Console: console.New(), Stdin: strings.NewReader("a"), Stdout: io.Discard,
		Files: func() (fileops.Files, error) { return files, nil },
	}
	return func(code int, args ...string) {
		t.Helper()
		if got := c.Main(t.Context(), append([]string{"fs", "-fs", "hdfs:///"}, args...)); got != code {
			t.Errorf("%q exits with %d, want %d", args, got, code)
		}
	}
}

func TestAnEmptyPathIsNotTheUsersDirectory(t *testing.T) {
	want := onStore(t)
	want(0, "-put", "-", "precious")
	want(1, "-rm", "-r", "-f", "")
	want(0, "-test", "-f", "precious")
	want(1, "-mv", "", "/elsewhere")
	want(1, "-test", "-d", "")
}

func TestMovingALinkLeavesItsTargetAlone(t *testing.T) {
	want, dir := onStore(t), t.TempDir()
	want(0, "-put", "-", "file://"+dir+"/target/precious")
	if err := os.Symlink("target", dir+"/link"); err != nil {
		t.Fatal(err)
	}
	want(1, "-mv", "file://"+dir+"/link", "/elsewhere")
	want(0, "-test", "-f", "file://"+dir+"/target/precious")
}
