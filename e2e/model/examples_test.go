//go:build linux

package model

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/e2e/harness"
)

// exampleOutputs holds a phrase of each example's output.
var exampleOutputs = map[string]string{
	"grep":          "Raft elects a leader\n",
	"invertedindex": "leader\tguide.md:2\n",
	"join":          "Acme,skates,2026-01-03T08:15:00Z\n",
	"pagerank":      "home\t1.520096\tabout blog\n",
	"phonetraffic":  "13600000005\t2001\t10\t2011\n",
	"sessions":      "u1,2026-01-02T11:30:00Z,2026-01-02T11:30:00Z,1\n",
	"topn":          "a\t2\nleader\t2\n",
	"wordcount":     "weft\t2\n",
}

var commentedCommand = regexp.MustCompile(`(?m)^//\t(.*\n)`)

// runExamples gives a shell the command in each example's header comment.
func runExamples(p *place) {
	checkout := harness.Checkout(p.t)
	p.Write("README.md", "weft warp weft\n")
	p.Write("docs/guide.md", "Raft elects a leader\na leader leads\n")
	must(p.t, os.Symlink(filepath.Join(checkout, "examples"), p.Path("examples")))
	mains, _ := filepath.Glob(filepath.Join(checkout, "examples", "*", "main.go"))
	equal(p.t, "the number of examples", len(mains), len(exampleOutputs))
	for _, main := range mains {
		source, err := os.ReadFile(main)
		must(p.t, err)
		header, _, _ := strings.Cut(string(source), "\npackage ")
		var command string
		for _, line := range commentedCommand.FindAllStringSubmatch(header+"\n", -1) {
			command += line[1]
		}
		name := filepath.Base(filepath.Dir(main))
		// The command runs outside the checkout, so that it writes nothing there.
		command = strings.Replace(command, "CGO_ENABLED=0 go run ./examples/pagerank", harness.Build(p.t, "examples/pagerank"), 1)
		command = strings.Replace(command, "./examples/"+name, filepath.Dir(main), 1)
		run := shell(p.t, p.Sandbox, command).Want(0)
		output := "out"
		if name == "pagerank" {
			output = strings.TrimSpace(run.Stdout())
		}
		if text := (result{files: readOutput(p.t, p.Path(output))}).text(); !strings.Contains(text, exampleOutputs[name]) {
			p.t.Errorf("%s wrote %q, without %q", name, text, exampleOutputs[name])
		}
		must(p.t, os.RemoveAll(p.Path(output)))
	}
}

// shell runs a script with weft on its PATH, and no way to download a module.
func shell(t *testing.T, box *harness.Sandbox, script string) *harness.Command {
	path := filepath.Dir(harness.Weft(t)) + ":" + os.Getenv("PATH")
	return box.With("PATH="+path, "GOPROXY=off").StartProgram("sh", "-ec", script)
}

func TestANewJobRunsAsItStands(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	// Built with -trimpath, weft does not know where its source is.
	newJob := []string{"new"}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-trimpath", Value: "true"}) {
		newJob = []string{"new", "--sdk", harness.Checkout(t)}
	}
	// The name is also that of a built-in, and of a standard package.
	box.Run(append(newJob, "sort")...).Want(0, harness.Checkout(t))
	shell(t, box, "cd sort; go test -vet=off; weft run . -i main.go -o out").WantStdout("PASS")
	if counts := box.Read("sort/out/part-r-00000"); !strings.Contains(counts, "\nfunc\t3\n") {
		t.Errorf("the job counted:\n%s", counts)
	}
	box.Run(append(newJob, "sort")...).Want(2, "already holds files")
	box.Run(append(newJob, "my job")...).Want(2, "cannot name a job")
	box.Run("new", "other", "--sdk", "sort").Want(2, "not the top of Weft's source")
	box.WantAbsent("other")
}

func TestNewFindsTheSDK(t *testing.T) {
	t.Parallel()
	box := harness.New(t).With("CHECKOUT=" + harness.Checkout(t))
	shell(t, box, `
		mkdir -p release/sdk 'a clone' bin
		cp "$CHECKOUT/go.mod" "$CHECKOUT/go.sum" release/sdk
		cp release/sdk/* 'a clone'
		cp "$(command -v weft)" release
		ln -s ../release/weft bin
		bin/weft new unpacked
		bin/weft new told --sdk 'a clone'`).Want(0)
	for job, sdk := range map[string]string{"unpacked": "release/sdk", "told": "a clone"} {
		if module := box.Read(job + "/go.mod"); !strings.Contains(module, `=> "`+box.Path(sdk)+`"`) {
			t.Errorf("%s does not use %s:\n%s", job, sdk, module)
		}
	}
}

func TestReplayFromEmbeddedHistory(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	box.Write("in/caf\xe9", "warp weft\nBAD\n")
	id := box.Run("run", "wordcount", "-i", "in", "-o", "out").Want(0).JobID()
	equal(t, "the records", box.Run("job", "replay", id, "0").Want(0).Stdout(), "warp\t1\nweft\t1\nBAD\t1\n")
	id = box.Run("run", jobsBinary(t), "-Djob=fold", "-i", "in", "-o", "failed").Want(1, "unfit").JobID()
	box.Run("job", "replay", id, "0").Want(1, "unfit", "offset 10")
}
