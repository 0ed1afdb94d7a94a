package rm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"google.golang.org/grpc/codes"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/auth"
)

func TestApplicationRunsOnTwoNodes(t *testing.T) {
	registry, finalized := prometheus.NewPedanticRegistry(), make(chan Application, 1)
	r := startRig(t, 1, func(c *Config) { c.Metrics = registry }, finalizeWith(func(_ context.Context, app Application) error {
		finalized <- app
		return nil
	}))
	n1, n2 := r.addNode("n1"), r.addNode("n2")
	r.check(r.leader().WaitForNodes(r.ctx, 2))
	id := r.submit(newSpec("/out"))
	m := n1.nextMaster()
	if m.view.Nodes != 2 || m.view.LargestNode.MemoryMb != 4096 {
		t.Errorf("the AppMaster sees %v", m.view)
	}
	m.runTasks(2)
	receive(r, n1.started)
	receive(r, n2.started)
	m.send(&platformpb.MasterMessage{Body: &platformpb.MasterMessage_Report{Report: &platformpb.MasterReport{Progress: 0.5}}})
	r.await(id, func(app Application) bool { return app.Report.GetProgress() == 0.5 && len(app.Containers) == 3 })

	_, _, err := r.trySubmit(newSpec("/out/below"))
	r.wantError(err, ErrClaimed)
	r.check(m.commit("hash"))
	r.wantError(r.kill(id), ErrTooLate)
	r.check(m.finish())
	m.succeed()
	if app := receive(r, finalized); app.CommitDecision != "hash" || len(app.Containers) > 0 {
		t.Errorf("the finalizer saw %+v", app)
	}
	r.until("the node is told to clean up", func() bool { return receive(r, n2.commands).GetReleaseApplication() == id })
	r.check(testutil.GatherAndCompare(registry, strings.NewReader(`
# HELP weft_rm_applications_finished_total Applications finished.
# TYPE weft_rm_applications_finished_total counter
weft_rm_applications_finished_total{outcome="FAILED"} 0
weft_rm_applications_finished_total{outcome="KILLED"} 0
weft_rm_applications_finished_total{outcome="SUCCEEDED"} 1
# HELP weft_rm_vcores Virtual cores of the nodes that are not lost.
# TYPE weft_rm_vcores gauge
weft_rm_vcores{kind="capacity"} 4
weft_rm_vcores{kind="used"} 0
`), "weft_rm_applications_finished_total", "weft_rm_vcores"))
	r.submit(newSpec("/out"))
}

func TestKillBeatsCommit(t *testing.T) {
	r := startRig(t, 1)
	n := r.addNode("n1")
	id := r.submit(newSpec())
	m := n.nextMaster()
	r.check(r.kill(must(api.ParseAppID(id)).Job()))
	r.wantCode(m.commit("hash"), codes.FailedPrecondition)
	r.wantCode(m.finish(), codes.FailedPrecondition)
	r.awaitOutcome(id, platformpb.Outcome_KILLED)
	r.check(r.kill(id))
	r.wantError(r.kill("job_1_0001"), ErrNotFound)
}

func TestSilentMasterIsReplacedAndFenced(t *testing.T) {
	r := startRig(t, 1)
	n := r.addNode("n1")
	id := r.submit(newSpec())
	zombie := n.nextMaster()
	r.check(zombie.putFile("journal/1", "first"))
	r.check(zombie.putFile("journal/1", "second"))
	r.check(zombie.putFile("plan", ""))
	r.advance(40 * time.Second)
	n.do(n.sendStatus)
	r.until("the node is heard", func() bool { return r.silence("n1") < 30*time.Second })
	r.advance(25 * time.Second)
	n.do(n.sendStatus)

	m := n.nextMaster()
	_, err := zombie.next()
	r.wantCode(err, codes.FailedPrecondition)
	r.wantCode(zombie.putFile("journal/2", ""), codes.FailedPrecondition)
	r.wantCode(zombie.commit("hash"), codes.FailedPrecondition)
	r.wantCode(zombie.finish(), codes.FailedPrecondition)
	names := must(m.client.ListFiles(m.ctx, &platformpb.FileName{Name: "journal/"})).Names
	content := must(m.client.GetFile(m.ctx, &platformpb.FileName{Name: "journal/1"})).Content
	if !slices.Equal(names, []string{"journal/1"}) || string(content) != "first" {
		t.Errorf("the successor reads %v and %q", names, content)
	}
	m.exit(3)
	app := r.awaitOutcome(id, platformpb.Outcome_FAILED)
	if !strings.Contains(app.Attempts[0].Diagnostics, "silent") || !strings.Contains(app.Diagnostics, "code 3") {
		t.Errorf("the record is %v", app.Application)
	}
}

// advance moves the leader's clock, so that tests need no short timeouts.
func (r *rig) advance(d time.Duration) {
	r.check(r.leader().inspect(r.ctx, func(l *leader) {
		l.clock += d
		l.checkNodes()
		l.checkApplications()
	}))
}

func (r *rig) silence(nodeID string) (d time.Duration) {
	r.check(r.leader().inspect(r.ctx, func(l *leader) { d = l.clock - l.roster.nodes[nodeID].heard }))
	return d
}

func TestLostNodeCostsNoAttempt(t *testing.T) {
	r := startRig(t, 1, func(c *Config) { c.NodeTimeout, c.MasterTimeout = 2*time.Minute, time.Minute })
	n1, spec := r.addNode("n1"), newSpec()
	spec.MaxAttempts = 1
	r.submit(spec)
	n1.nextMaster()
	n1.silent.Store(true)
	r.advance(90 * time.Second)
	r.advance(90 * time.Second)
	if nodes := must(r.leader().Nodes(r.ctx)); nodes[0].State != NodeLost {
		t.Errorf("the nodes are %+v", nodes)
	}
	if app := r.addNode("n2").nextMaster().succeed(); len(app.Attempts) != 2 || !app.Attempts[0].Lost {
		t.Errorf("the attempts are %v", app.Attempts)
	}
}

func TestUnhealthyAndDrainingNodesGetNoWork(t *testing.T) {
	r := startRig(t, 1)
	n1, n2 := r.addNode("n1"), r.addNode("n2")
	n1.do(func() { n1.status.Problem = "disk full"; n1.sendStatus() })
	r.check(r.leader().Drain(r.ctx, "n2"))
	r.wantError(r.leader().Drain(r.ctx, "n3"), ErrNotFound)
	if command := receive(r, n2.commands); !command.GetDrain() {
		t.Errorf("the node was told %v", command)
	}
	r.until("the nodes say so", func() bool {
		nodes := must(r.leader().Nodes(r.ctx))
		return nodes[0].Problem == "disk full" && nodes[1].State == NodeDraining
	})
	r.await(r.submit(newSpec()), func(app Application) bool { return strings.Contains(app.Waiting, "2 unhealthy or draining") })
	n1.do(func() { n1.status.Problem = ""; n1.sendStatus() })
	n1.nextMaster().succeed()
}

func TestFinalizerCompletesOrFailsACommit(t *testing.T) {
	var calls atomic.Int32
	r := startRig(t, 1, finalizeWith(func(_ context.Context, app Application) error {
		if app.CommitDecision == "impossible" {
			return fmt.Errorf("the commit %w: a file is in the way", ErrPermanent)
		} else if calls.Add(1) == 1 {
			return errors.New("try again")
		}
		return nil
	}))
	n := r.addNode("n1")
	for decision, outcome := range map[string]platformpb.Outcome{"fine": platformpb.Outcome_SUCCEEDED, "impossible": platformpb.Outcome_FAILED} {
		id := r.submit(newSpec())
		for range 2 {
			m := n.nextMaster()
			r.check(m.commit(decision))
			m.exit(1)
		}
		if app := r.awaitOutcome(id, outcome); strings.Contains(app.Diagnostics, "in the way") != (decision == "impossible") {
			t.Errorf("the diagnostics are %q", app.Diagnostics)
		}
	}
}

func TestTimeout(t *testing.T) {
	r := startRig(t, 1)
	spec := newSpec()
	spec.TimeoutMs = 1
	if app := r.awaitOutcome(r.submit(spec), platformpb.Outcome_KILLED); app.Diagnostics != "timed out after 1ms" {
		t.Errorf("the diagnostics are %q", app.Diagnostics)
	}
}

func TestWhatNoNodeCouldFit(t *testing.T) {
	r := startRig(t, 1)
	huge := func() *platformpb.ApplicationSpec {
		spec := newSpec()
		spec.LargestContainer = resources(4000, 900)
		return spec
	}
	early := r.submit(huge())
	r.await(early, func(app Application) bool { return strings.Contains(app.Waiting, "no nodes") })
	r.addNode("n1")
	r.advance(time.Second)
	r.advance(2 * time.Minute)
	if app := r.awaitOutcome(early, platformpb.Outcome_FAILED); !strings.Contains(app.Diagnostics, "4096 MB") {
		t.Errorf("the diagnostics are %q", app.Diagnostics)
	}

	// A new leader knows the nodes before they report.
	r.stop(0)
	r.start(0)
	_, _, err := r.trySubmit(huge())
	r.wantError(err, ErrTooLarge)
	r.addNode("n2")
	r.submit(huge())
}

func TestBadRequests(t *testing.T) {
	r := startRig(t, 1)
	for _, spoil := range []func(*platformpb.ApplicationSpec){
		func(s *platformpb.ApplicationSpec) { s.Master = nil },
		func(s *platformpb.ApplicationSpec) { s.MasterResources = nil },
		func(s *platformpb.ApplicationSpec) { s.LargestContainer = resources(-1, 1) },
		func(s *platformpb.ApplicationSpec) { s.MaxAttempts = 1000 },
		func(s *platformpb.ApplicationSpec) { s.TimeoutMs = -1 },
		func(s *platformpb.ApplicationSpec) { s.Claims = []string{""} },
		func(s *platformpb.ApplicationSpec) { s.Name = strings.Repeat("x", maxSpecBytes) },
		func(s *platformpb.ApplicationSpec) {
			s.Master.Artifacts = []*platformpb.Artifact{{Sha256: strings.Repeat("0", 64)}}
		},
	} {
		spec := newSpec()
		spoil(spec)
		_, _, err := r.trySubmit(spec)
		r.wantError(err, ErrInvalid)
	}

	n := r.addNode("n1")
	id := r.submit(newSpec())
	m := n.nextMaster()
	r.wantCode(m.putFile("../other/file", ""), codes.InvalidArgument)
	r.wantCode(m.commit(""), codes.InvalidArgument)
	_, err := m.client.GetFile(m.ctx, &platformpb.FileName{Name: "absent"})
	r.wantCode(err, codes.NotFound)
	m.demand(1000, resources(0, 0))
	_, err = m.next()
	r.wantCode(err, codes.InvalidArgument)

	for _, ctx := range []context.Context{r.ctx, r.withToken(auth.Claims{ApplicationID: id})} {
		_, err := m.client.ListFiles(ctx, new(platformpb.FileName))
		r.wantCode(err, codes.Unauthenticated)
	}
	anonymous := r.dial(must(api.ClientTLS(r.config.Authority.Certificate())))
	_, err = must(platformpb.NewNodeServiceClient(anonymous).Connect(m.ctx)).Recv()
	r.wantCode(err, codes.Unauthenticated)
}

func TestClustersShareHistoryAndKeys(t *testing.T) {
	r := newRig(t)
	run := func(timestamp int64) {
		i := r.prepare()
		if i > 0 {
			r.stop(i - 1)
		}
		r.configs[i].Dir, r.configs[i].ClusterTimestamp = "", timestamp
		r.start(i)
	}
	keyed := func() *platformpb.ApplicationSpec {
		spec := newSpec()
		spec.Key = "nightly"
		return spec
	}
	run(999)
	first := keyed()
	killed := r.submit(first)
	r.check(r.kill(killed))
	r.awaitOutcome(killed, platformpb.Outcome_KILLED)
	succeeded := r.submit(keyed())
	r.addNode("n1").nextMaster().succeed()

	run(1000)
	for want, spec := range map[string]*platformpb.ApplicationSpec{killed: first, succeeded: keyed()} {
		if app, attached, err := r.trySubmit(spec); err != nil || !attached || app.Id != want {
			t.Errorf("got %v, %v and %v, want to attach to %s", app.Application, attached, err, want)
		}
	}
	_, err := r.leader().LookupKey(r.ctx, "bob", "nightly", "")
	r.wantError(err, ErrNotFound)

	live := r.submit(newSpec())
	var listed []string
	for page := (Page{Limit: 2}); len(listed) == 0 || page.After != ""; {
		apps, next, err := r.leader().Applications(r.ctx, page)
		r.check(err)
		for _, app := range apps {
			listed = append(listed, app.Id)
		}
		page.After = next
	}
	if want := []string{live, succeeded, killed}; !slices.Equal(listed, want) {
		t.Errorf("listed %v, want %v", listed, want)
	}
}

func TestFinishedApplicationExpires(t *testing.T) {
	r := startRig(t, 1, func(c *Config) { c.Retention = 100 * time.Millisecond })
	live, ended := r.submit(newSpec()), r.submit(newSpec())
	r.check(r.kill(ended))
	r.until("it is forgotten", func() bool {
		_, err := r.leader().Application(r.ctx, ended)
		return errors.Is(err, ErrNotFound)
	})
	must(r.leader().Application(r.ctx, live))
}
