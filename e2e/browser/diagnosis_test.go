//go:build browser

package browser

import (
	"fmt"
	"html"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
)

// patient is a job on a cluster of its own.
type patient struct {
	*harness.Cluster
	t  *testing.T
	id string
}

func admit(t *testing.T, flags ...string) *patient {
	t.Parallel()
	return &patient{Cluster: harness.New(t).Up(flags...), t: t}
}

// submit starts a job with one map for each of the inputs.
func (p *patient) submit(job string, inputs []string, flags ...string) {
	dir := fmt.Sprint("after-", p.id)
	size := 0
	for _, content := range inputs {
		size = max(size, len(content)+1)
	}
	for i, content := range inputs {
		p.Write(fmt.Sprintf("%s/in/%d", dir, i), content+strings.Repeat("\n", size-len(content)))
	}
	p.id = p.Run(slices.Concat([]string{
		"run", job, "-i", dir + "/in", "-o", dir + "/out", "--detach",
		"-D", "mapreduce.job.ubertask.enable=false", "-D", fmt.Sprint("mapreduce.input.fileinputformat.split.maxsize=", size),
	}, flags)...).Want(0).JobID()
}

func (p *patient) end(code int) { p.Run("job", "wait", p.id).Want(code) }

func (p *patient) findings() []api.Finding {
	diagnosis, err := p.Client.Diagnosis(p.t.Context(), p.id)
	if err != nil {
		p.t.Fatal(err)
	}
	return diagnosis.Findings
}

func (p *patient) await(kind api.FindingKind) {
	harness.Eventually(p.t, "the finding "+string(kind), func() bool {
		return slices.ContainsFunc(p.findings(), func(f api.Finding) bool { return f.Kind == kind })
	})
}

// want needs the first finding to be of a kind, and the phrases on the page and in `weft job status`.
func (p *patient) want(kind api.FindingKind, fatal bool, phrases ...string) api.Finding {
	p.t.Helper()
	findings := p.findings()
	if len(findings) == 0 || findings[0].Kind != kind || findings[0].Fatal != fatal || len(findings[0].Evidence) == 0 || findings[0].Advice == "" {
		p.t.Fatalf("got %+v, want first a finding of the kind %s, with fatal %v", findings, kind, fatal)
	}
	p.Run("job", "status", p.id).WantStdout(append(phrases, "("+string(kind)+")", "What would help")...)
	_, page := p.HTTP(http.DefaultClient, http.MethodGet, p.URLs[0]+"/jobs/"+p.id, p.Token, "")
	for _, phrase := range append(phrases, `data-kind="`+string(kind)) {
		if !strings.Contains(html.UnescapeString(page), phrase) {
			p.t.Errorf("the page lacks %q:\n%s", phrase, page)
		}
	}
	return findings[0]
}

func numbered(count int) string {
	var words strings.Builder
	for i := range count {
		fmt.Fprintln(&words, i)
	}
	return words.String()
}

func TestHealthyJobsHaveNoFindings(t *testing.T) {
	p := admit(t, "--nodes", "2")
	for i, job := range []string{"wordcount", "sort", puppet(t)} {
		p.id = p.Run("run", job, "-i", harness.GoRoot(t)+"/src/net/http/*.go", "-o", fmt.Sprint("out", i), "-r", "3").Want(0).JobID()
		if findings := p.findings(); len(findings) > 0 {
			t.Errorf("%s: %+v", job, findings)
		}
	}
}

func TestWaiting(t *testing.T) {
	p := admit(t)
	p.submit(puppet(t), []string{"hold " + p.Path("gate")}, "-D", "mapreduce.map.speculative=false")
	harness.Eventually(t, "the first job to fill the node", func() bool { return p.Exists("gate") })
	p.submit("wordcount", []string{"a"})
	p.await(api.WaitingFinding)
	p.want(api.WaitingFinding, false, "cannot start yet", "waiting for an AppMaster container")

	if err := os.Remove(p.Path("gate")); err != nil {
		t.Fatal(err)
	}
	if p.end(0); len(p.findings()) > 0 {
		t.Errorf("having run, the job has %+v", p.findings())
	}
}

func TestErrors(t *testing.T) {
	p := admit(t)
	p.submit(puppet(t), []string{"fine\npanic"})
	p.end(1)
	if f := p.want(api.ErrorFinding, true, "Map 0 failed: panic: the input said so", "in/0 at offset 5", "puppet/main.go", "failed 4 times"); !strings.HasSuffix(f.Attempt, "_0") {
		t.Errorf("%s is not the first attempt", f.Attempt)
	}

	p.submit("streaming", []string{"a"}, "--mapper", "cat", "--reducer", "echo no such column >&2; exit 3", "-D", "mapreduce.reduce.maxattempts=1")
	p.end(1)
	p.want(api.ErrorFinding, true, "Reducer 0: the reducer failed", "no such column")

	p.submit(puppet(t), []string{"flake " + p.Path("flaked")})
	p.end(0)
	p.want(api.ErrorFinding, false, "the first attempt always fails", "Another attempt at the task succeeded")

	p.Write("torn.gz", "this is not gzip")
	p.id = p.Run("run", "sort", "-i", "torn.gz", "-o", "sorted", "-r", "2").Want(1).JobID()
	p.want(api.ErrorFinding, true, "before any task had started", "torn.gz")
}

func TestSkewAndSpills(t *testing.T) {
	p := admit(t)
	p.submit(puppet(t), []string{strings.Repeat("<null>\n", 200_000) + numbered(20_000)}, "-r", "4")
	p.end(0)
	if f := p.want(api.SkewFinding, false, `"<null>"`, "200,000", "combiner"); f.Keys[0].Key != "<null>" || f.Keys[0].Records != 200_000 {
		t.Errorf("the heaviest keys are %+v", f.Keys)
	}

	p.submit(puppet(t), []string{numbered(300_000)}, "-D", "mapreduce.task.io.sort.mb=1")
	p.end(0)
	p.want(api.SpillsFinding, false, "overflows the sort buffer", "mapreduce.task.io.sort.mb")
}

func TestMemory(t *testing.T) {
	p := admit(t)
	p.submit(puppet(t), []string{"eat 880"}, "-D", "mapreduce.map.memory.mb=1024", "-D", "mapreduce.map.speculative=false")
	p.end(0)
	p.want(api.MemoryFinding, false, "came close to its memory limit", "mapreduce.map.memory.mb=1536")

	p.submit(puppet(t), []string{"eat 300"}, "-D", "mapreduce.map.memory.mb=256")
	p.end(0)
	p.want(api.MemoryFinding, false, "ran out of memory with 256 MB", "mapreduce.map.memory.mb=512")

	p.submit(puppet(t), []string{"eat 300"}, "-D", "mapreduce.map.memory.mb=256", "-D", "weft.task.memory.max-growth=1", "-D", "mapreduce.map.maxattempts=1")
	p.end(1)
	if p.want(api.MemoryFinding, true, "ran out of memory with 256 MB"); len(p.findings()) != 1 {
		t.Errorf("one cause gave %+v", p.findings())
	}
}

func TestStraggler(t *testing.T) {
	p := admit(t, "--nodes", "2")
	p.submit(puppet(t), []string{"a", "b", "hang " + p.Path("hung")})
	p.end(0)
	p.want(api.StragglerFinding, false, "Map 2 is a straggler", "finished first")
}

func TestBadNodes(t *testing.T) {
	p := admit(t, "--nodes", "2", "--vcores", "4", "--memory", "8g")
	bad := p.Node(1)
	p.submit(puppet(t), slices.Repeat([]string{"shun " + bad.Dir}, 8), "-D", "mapreduce.map.maxattempts=20")
	p.end(0)
	p.want(api.BadNodeFinding, false, "Attempts go wrong on node "+bad.ID(), "this node is cursed", "weft node drain "+bad.ID())

	slowThere := fmt.Sprintf(`case $PWD in %s/*) sleep 3600;; esac; cat`, bad.Dir)
	p.submit("streaming", slices.Repeat([]string{"a"}, 8), "--mapper", slowThere, "-r", "0", "-D", "mapreduce.map.speculative=false")
	p.await(api.BadNodeFinding)
	p.want(api.BadNodeFinding, false, "Node "+bad.ID()+" is slow")
	p.Run("job", "kill", p.id).Want(0)
}
