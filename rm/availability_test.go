package rm

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/auth"
)

// steady keeps a busy machine from holding elections that a script does not expect.
func steady(c *Config) { c.ElectionTimeout = time.Second }

func TestFailoverRestartsNoContainer(t *testing.T) {
	r := startRig(t, 3, steady)
	n, spec := r.addNode("n1"), newSpec()
	id := r.submit(spec)
	m := n.nextMaster()
	m.runTasks(1)
	receive(r, n.started)

	r.stop(r.leaderIndex())
	m.connect()
	if m.view.Nodes != 1 {
		t.Errorf("before any node has reported, the AppMaster sees %v", m.view)
	}
	n.connect()
	m.runTasks(2)
	if c := receive(r, n.started); c.Id != m.held[1].Id {
		t.Errorf("%s was started", c.Id)
	}
	n.do(func() {
		if n.stops > 0 {
			t.Errorf("%d containers were stopped", n.stops)
		}
	})
	if again := r.submit(spec); again != id {
		t.Errorf("a retry of %s became %s", id, again)
	}
	if app := m.succeed(); len(app.Attempts) != 1 {
		t.Errorf("the attempts are %v", app.Attempts)
	}
}

func TestRestartRerunsTheFinalizer(t *testing.T) {
	var calls atomic.Int32
	r := startRig(t, 1, brisk, finalizeWith(func(ctx context.Context, _ Application) error {
		if calls.Add(1) == 1 {
			<-ctx.Done()
		}
		return ctx.Err()
	}))
	n := r.addNode("n1")
	id := r.submit(newSpec("/out"))
	m := n.nextMaster()
	r.awaitSnapshots()
	r.check(m.finish())
	m.exit(0)
	r.until("the finalizer runs", func() bool { return calls.Load() == 1 })

	r.stop(0)
	r.start(0)
	_, _, err := r.trySubmit(newSpec("/out"))
	r.wantError(err, ErrClaimed)
	n.connect()
	r.awaitOutcome(id, platformpb.Outcome_SUCCEEDED)
	if next := r.submit(newSpec("/out")); !strings.HasSuffix(next, "_0002") || next[:len(id)-1] != id[:len(id)-1] {
		t.Errorf("after %s came %s", id, next)
	}
}

func TestAnyMemberServesUntilTheQuorumIsLost(t *testing.T) {
	r := startRig(t, 3, steady)
	var handlers []http.Handler
	for i, s := range r.servers {
		handlers = append(handlers, s.Forward(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			fmt.Fprintf(w, "%d %s %s %s", i, request.URL.RequestURI(), request.Header.Get("Authorization"), must(io.ReadAll(request.Body)))
		})))
	}
	ask := func(i int) (int, string) {
		request, answer := httptest.NewRequest(http.MethodPost, "/jobs?q=1", strings.NewReader("body")), httptest.NewRecorder()
		request.Header.Set("Authorization", "token")
		handlers[i].ServeHTTP(answer, request)
		return answer.Code, answer.Body.String()
	}
	for i := range handlers {
		r.until("the leader answers", func() bool {
			_, body := ask(i)
			return body == fmt.Sprint(r.leaderIndex(), " /jobs?q=1 token body")
		})
	}

	leader := r.leaderIndex()
	client := r.masterClient()
	r.stop((leader + 1) % 3)
	r.stop((leader + 2) % 3)
	r.until("the leader gives up", func() bool { return r.servers[leader].Ready() != nil && r.servers[leader].group.Leader().Address == "" })
	if code, body := ask(leader); code != http.StatusServiceUnavailable || !strings.Contains(body, "needs 2 of the 3") {
		t.Errorf("without a quorum the answer is %d %s", code, body)
	}
	_, _, err := r.servers[leader].Submit(r.ctx, newSpec())
	r.wantError(err, ErrUnavailable)
	_, err = client.ListFiles(r.withToken(auth.Claims{ApplicationID: "application_1_0001", MasterAttempt: 1}), new(platformpb.FileName))
	r.wantCode(err, codes.Unavailable)
}

func (r *rig) awaitVoters(indexes ...int) {
	r.Helper()
	var want []string
	for _, i := range indexes {
		want = append(want, r.configs[i].Address)
	}
	slices.Sort(want)
	r.until(fmt.Sprint("the voters are ", want), func() bool {
		members, err := r.leader().Members(r.ctx)
		var got []string
		for _, m := range members {
			if !m.Voter || !m.Reachable {
				return false
			}
			got = append(got, m.Address)
		}
		slices.Sort(got)
		return err == nil && slices.Equal(got, want)
	})
}

// brisk also keeps so little log that a new member must be sent a snapshot.
func brisk(c *Config) { c.ElectionTimeout, c.SnapshotEntries = 200*time.Millisecond, 1 }

func (r *rig) awaitSnapshots() {
	for _, config := range r.configs {
		r.until("there is a snapshot", func() bool {
			return len(must(filepath.Glob(filepath.Join(config.Dir, "snapshots", "*[0-9]", "meta.json")))) > 0
		})
	}
}

func TestEmptyMemberRejoinsAndDoesNotVoteMeanwhile(t *testing.T) {
	r := startRig(t, 3, brisk)
	id := r.submit(newSpec())
	r.awaitVoters(0, 1, 2)
	founder := slices.IndexFunc(r.configs, func(c Config) bool { return c.Address == slices.Min(c.Peers) })
	second, third := (founder+1)%3, (founder+2)%3
	r.until("every member has the log", func() bool {
		return !slices.ContainsFunc(r.servers, func(s *Server) bool { return s.machine.Application(id) == nil })
	})
	r.awaitSnapshots()
	for i := range 3 {
		r.stop(i)
	}

	// The empty member may have forgotten what it acknowledged, so it and one other are no quorum.
	r.configs[founder].Dir = t.TempDir()
	r.start(founder)
	answer := httptest.NewRecorder()
	r.start(second).Forward(http.NotFoundHandler()).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/", nil))
	if answer.Code != http.StatusServiceUnavailable || r.servers[founder].group.Term() != 0 {
		t.Fatalf("the answer is %d, and the empty member is in term %d", answer.Code, r.servers[founder].group.Term())
	}

	r.start(third)
	r.awaitVoters(0, 1, 2)
	r.stop(third)
	r.check(r.kill(id))
	r.until("the new member has the log", func() bool {
		return r.servers[founder].machine.Application(id).GetOutcome() == platformpb.Outcome_KILLED
	})
}

func TestAddAndRemoveMembers(t *testing.T) {
	r := startRig(t, 1, brisk)
	id := r.submit(newSpec())
	add := func(i int) error {
		return r.onLeader(func(s *Server) error { return s.AddMember(r.ctx, r.configs[i].Address) })
	}
	remove := func(i int) error {
		return r.onLeader(func(s *Server) error { return s.RemoveMember(r.ctx, r.configs[i].Address) })
	}
	r.wantError(remove(0), ErrMembership)

	stranger := r.prepare()
	r.wantError(add(stranger), ErrMembership)
	r.start(stranger)
	r.wantError(r.servers[0].AddMember(r.ctx, r.configs[stranger].Address), ErrMembership)
	r.stop(stranger)

	for range 2 {
		i := r.prepare()
		r.configs[i].Peers = []string{r.configs[0].Address}
		r.start(i)
		r.check(add(i))
		if !r.servers[i].group.Votes() {
			t.Errorf("member %d was added, and has no vote", i)
		}
	}
	r.awaitVoters(0, 2, 3)
	_ = remove(0) // a leader that removes itself may not live to answer
	r.awaitVoters(2, 3)
	r.stop(0)
	r.check(r.kill(id))
}

func TestDirectoryHasOneUser(t *testing.T) {
	r := startRig(t, 1)
	config := r.configs[r.prepare()]
	config.Dir = r.configs[0].Dir
	if _, err := Start(r.ctx, config); err == nil || !strings.Contains(err.Error(), "another ResourceManager") {
		t.Errorf("got %v", err)
	}
}

func TestRestoreTakesOverUnfinishedApplications(t *testing.T) {
	r := startRig(t, 1, func(c *Config) { c.ClusterTimestamp = 1 })
	n := r.addNode("n1")
	finishedSince := r.submit(newSpec())
	first := n.nextMaster()
	running := r.submit(newSpec("/out"))
	n.nextMaster()
	var backup bytes.Buffer
	r.check(r.leader().Backup(r.ctx, &backup))
	first.succeed()
	restore := func(data []byte) ([]string, error) { return r.leader().Restore(r.ctx, bytes.NewReader(data)) }
	_, err := restore(backup.Bytes())
	r.wantError(err, ErrInvalid)

	r.stop(0)
	r.config.ClusterTimestamp = 2
	r.start(r.prepare())
	for _, bad := range [][]byte{nil, backup.Bytes()[:100], bytes.Replace(backup.Bytes(), []byte("/out"), []byte("/oot"), 1)} {
		_, err := restore(bad)
		r.wantError(err, ErrInvalid)
	}
	if ids := must(restore(backup.Bytes())); !slices.Equal(ids, []string{running}) {
		t.Errorf("restored %v", ids)
	}
	if ids := must(restore(backup.Bytes())); len(ids) > 0 {
		t.Errorf("restored %v again", ids)
	}
	_, _, err = r.trySubmit(newSpec("/out"))
	r.wantError(err, ErrClaimed)
	n.connect()
	m := n.nextMaster()
	if m.container.ApplicationId != running || m.container.ApplicationAttempt <= 20 {
		t.Errorf("%s could be mistaken for an attempt of the old cluster", m.container.Id)
	}
	m.succeed()
	r.awaitOutcome(finishedSince, platformpb.Outcome_SUCCEEDED)
}
