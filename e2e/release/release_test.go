//go:build release

package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/weftmr/weft/e2e/harness"
)

const (
	version = "9.8.7-rc.1"
	name    = "weft-" + version + "-" + runtime.GOOS + "-" + runtime.GOARCH
)

var (
	dist string
	text = harness.Text(3, 100_000)
)

func TestMain(m *testing.M) {
	var err error
	if dist, err = os.MkdirTemp("", "weft-dist-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(dist)
	m.Run()
}

var build = sync.OnceValues(func() ([]byte, error) {
	cmd := exec.Command("go", "run", "./packaging/release", "-version", "v"+version, "-platforms", runtime.GOOS+"/"+runtime.GOARCH, "-out", dist)
	cmd.Dir = "../.."
	return cmd.CombinedOutput()
})

// unpack returns a sandbox that holds the release's archive, unpacked.
func unpack(t *testing.T) *harness.Sandbox {
	if output, err := build(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	s := harness.New(t)
	s.StartProgram("tar", "-xzf", filepath.Join(dist, name+".tar.gz")).Want(0)
	return s
}

// useInstalled does what the README says, with the weft in the sandbox's bin.
func useInstalled(t *testing.T, s *harness.Sandbox, sdk string) {
	weft := s.Path("bin/weft")
	s.Write("input", text)
	s.StartProgram(weft, "run", "wordcount", "-i", "input", "-o", "counts").Want(0)
	s.WantWordCounts("counts", text)

	s.StartProgram(weft, "new", "myjob").Want(0)
	if module := s.Read("myjob/go.mod"); !strings.Contains(module, s.Path(sdk)) {
		t.Fatalf("the job does not use the SDK in %s:\n%s", sdk, module)
	}
	s.StartProgram("go", "test", "-C", "myjob", "-vet=off").WantStdout("ok")
	s.Write("words", "to be or\nnot to be\n")
	s.StartProgram(weft, "run", "./myjob", "-i", "words", "-o", "mine").Want(0)
	s.WantWordCounts("mine", s.Read("words"))
}

func TestArchive(t *testing.T) {
	s := unpack(t)
	s.StartProgram("sh", "-ec", `mkdir bin; ln -s "$PWD/$0/weft" bin/; cd "$1"; sha256sum --check SHA256SUMS`, name, dist).
		WantStdout(name+".tar.gz: OK", "weft-"+version+".tgz: OK")
	s.StartProgram("helm", "template", filepath.Join(dist, "weft-"+version+".tgz")).WantStdout("localhost/weft:" + version)
	s.StartProgram(s.Path("bin/weft"), "version").WantStdout("weft " + version + " ")
	for _, license := range []string{"LICENSE", "licenses/github.com/hashicorp/raft/LICENSE"} {
		if !s.Exists(filepath.Join(name, license)) {
			t.Errorf("the archive lacks %s", license)
		}
	}
	useInstalled(t, s, name+"/sdk")
}

func TestClone(t *testing.T) {
	// These are the go command's defaults, with which a binary knows where it was built.
	s := harness.New(t).With("GOFLAGS=-buildvcs=auto", "CGO_ENABLED=")
	s.StartProgram("git", "clone", "--quiet", "file://"+harness.Checkout(t), "clone").Want(0)
	s.With("GOBIN="+s.Path("bin")).StartProgram("go", "install", "-C", "clone", "./cmd/weft").Want(0)
	commit := s.StartProgram("git", "-C", "clone", "rev-parse", "--short=12", "HEAD").Want(0).Stdout()
	if tags := s.StartProgram("git", "-C", "clone", "tag", "--points-at").Want(0).Stdout(); tags == "" {
		s.StartProgram(s.Path("bin/weft"), "version").WantStdout(strings.TrimSpace(commit))
	}
	useInstalled(t, s, "clone")
}

func TestCompletion(t *testing.T) {
	s := unpack(t)
	weft := s.Path(name + "/weft")
	for _, shell := range []string{"zsh", "fish"} {
		s.StartProgram(weft, "completion", shell).WantStdout("__complete")
	}
	s.StartProgram("bash", "-ec", `source <("$0" completion bash); complete -p weft`, weft).WantStdout("__start_weft")
	s.StartProgram(weft, "__complete", "clu").WantStdout("cluster")
	s.StartProgram(weft, "__complete", "run", "--overw").WantStdout("--overwrite")
	s.StartProgram(weft, "__complete", "run", "word").WantStdout("wordcount")
}
