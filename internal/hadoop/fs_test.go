package hadoop

import (
	"io"
	"strings"
	"testing"

	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/internal/fileops"
)

func TestAnEmptyPathIsNotTheUsersDirectory(t *testing.T) {
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	files := fileops.New(nil, t.TempDir())
	c := &Command{
		Console: console.New(), Stdin: strings.NewReader("a"), Stdout: io.Discard,
		Files: func() (fileops.Files, error) { return files, nil },
	}
	want := func(code int, args ...string) {
		t.Helper()
		if got := c.Main(t.Context(), append([]string{"fs", "-fs", "hdfs:///"}, args...)); got != code {
			t.Errorf("%q exits with %d, want %d", args, got, code)
		}
	}
	want(0, "-put", "-", "precious")
	want(1, "-rm", "-r", "-f", "")
	want(0, "-test", "-f", "precious")
	want(1, "-mv", "", "/elsewhere")
	want(1, "-test", "-d", "")
}
