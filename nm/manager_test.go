package nm_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	pb "github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/nm"
)

func TestEnvironment(t *testing.T) {
	c := newCluster(t)
	grant := c.grant(app)
	grant.Master = true
	c.start(grant, &pb.LaunchSpec{Command: []string{"env"}, Env: map[string]string{"HOME": "/elsewhere", "OWN": "a=b"}})
	c.exit(grant, pb.ContainerExit_EXITED, "")

	env := map[string]string{}
	for line := range strings.Lines(c.output(grant)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		env[name] = value
	}
	for name, want := range map[string]string{
		"DAEMON_SECRET": "", "HOME": "/elsewhere", "OWN": "a=b", "PATH": os.Getenv("PATH"),
		"WEFT_CONTAINER_ID": grant.Id, "WEFT_NODE_URL": c.node.URL(), "WEFT_MEMORY_MB": "256",
		"WEFT_CONTAINER_TOKEN": c.cfg.Authority.Sign(auth.Claims{ApplicationID: app.String(), MasterAttempt: 1}),
	} {
		if env[name] != want {
			t.Errorf("%s is %q, want %q", name, env[name], want)
		}
	}
}

func TestExitsExplainThemselves(t *testing.T) {
	c := newCluster(t)
	failed := c.start(c.grant(app), shell("seq 5000; echo last words; exit 3"))
	if exit := c.exit(failed, pb.ContainerExit_EXITED, "5000\nlast words"); exit.ExitCode != 3 || len(exit.Diagnostics) > 5000 {
		t.Error(exit)
	}
	c.exit(c.start(c.grant(app), &pb.LaunchSpec{Command: []string{"no-such-program"}}), pb.ContainerExit_LAUNCH_FAILED, "no-such-program")
	c.exit(c.start(c.grant(app), nil), pb.ContainerExit_LAUNCH_FAILED, "no command")
	c.exit(c.start(c.grant(app), &pb.LaunchSpec{Command: []string{"true"}, Env: map[string]string{"A=B": ""}}), pb.ContainerExit_LAUNCH_FAILED, `"A=B"`)

	stopped := c.start(c.grant(app), shell("sleep 600"))
	c.send(&pb.NodeCommand{Body: &pb.NodeCommand_Stop{Stop: &pb.StopContainer{ContainerId: stopped.Id, Reason: "not needed"}}})
	c.exit(stopped, pb.ContainerExit_STOPPED, "not needed")
}

func TestVoidGrantsAreRefused(t *testing.T) {
	c := newCluster(t)
	stale := c.grant(app)
	stale.NodeIncarnation--
	c.exit(c.start(stale, shell("true")), pb.ContainerExit_LOST, "before the node restarted")

	malformed := c.grant(app)
	malformed.ApplicationId = "../elsewhere"
	c.exit(c.start(malformed, shell("true")), pb.ContainerExit_LOST, "is not a container of")

	once := shell("echo ran >>$WEFT_APPLICATION_DIR/data")
	used := c.start(c.start(c.grant(app), once), once)
	c.exit(used, pb.ContainerExit_EXITED, "")
	c.acknowledge(used)
	c.awaitRemoval("containers", used.Id)
	c.exit(c.start(used, once), pb.ContainerExit_LOST, "has been used")
	if _, runs := c.get("/data", c.token(app)); runs != "ran\n" {
		t.Errorf("runs: %q", runs)
	}
}

func TestExitsRepeatUntilAcknowledged(t *testing.T) {
	c := newCluster(t)
	running := c.startAndAwait("true", "true")
	ended := c.start(c.grant(app), shell("exit 4"))
	c.exit(ended, pb.ContainerExit_EXITED, "")

	c.stream.drop()
	if report := c.accept(); len(report.Containers) != 2 || len(report.Exits) != 1 || report.Exits[0].ExitCode != 4 {
		t.Fatal(report)
	}
	c.acknowledge(ended)
	c.awaitRemoval("containers", ended.Id)
	c.stream.drop()
	if report := c.accept(); len(report.Containers) != 1 || report.Containers[0].Id != running.Id || len(report.Exits) != 0 {
		t.Fatal(report)
	}
}

func TestLeavesALeaderThatHangs(t *testing.T) {
	c := newCluster(t)
	grant := c.startAndAwait("true", "true")
	c.members[2].paused.Store(true)
	c.members[0].follows.Store(false)
	if report := c.accept(); len(report.Containers) != 1 {
		t.Fatal(report)
	}
	c.proceed(grant)
	c.exit(grant, pb.ContainerExit_EXITED, "")
}

func TestRestartAdoptsContainersAndData(t *testing.T) {
	c := newCluster(t)
	survivor := c.startAndAwait("echo map output >$WEFT_APPLICATION_DIR/data", "echo done; exit 5")
	unwatched := c.startAndAwait("true", "exit 6")
	before := c.stream.report
	c.check(c.node.Close())
	c.proceed(unwatched)
	c.eventually("the container ends", func() bool {
		_, err := os.Stat(filepath.Join(c.cfg.Dir, "containers", unwatched.Id, "exit.json"))
		return err == nil
	})
	c.check(os.Mkdir(filepath.Join(c.cfg.Dir, "containers", "never-started"), 0o700))

	c.startNode()
	after := c.stream.report
	if after.NodeId != before.NodeId || after.Incarnation != before.Incarnation+1 || len(after.Containers) != 2 ||
		!slices.Equal(after.Applications, []string{app.String()}) {
		t.Fatalf("before: %v\nafter: %v", before, after)
	}
	if len(after.Exits) == 0 {
		after.Exits = append(after.Exits, c.exit(unwatched, pb.ContainerExit_EXITED, ""))
	}
	if after.Exits[0].ExitCode != 6 {
		t.Error(after.Exits)
	}
	if _, data := c.get("/data", c.token(app)); data != "map output\n" {
		t.Errorf("data: %q", data)
	}
	c.proceed(survivor)
	c.exit(survivor, pb.ContainerExit_EXITED, "code 5\nIts output ends:\nwaiting\ndone")
	c.awaitRemoval("containers", "never-started")
}

func TestDirectoryRefusals(t *testing.T) {
	c := newCluster(t)
	if _, err := nm.Start(t.Context(), c.cfg); err == nil || !strings.Contains(err.Error(), "another NodeManager") {
		t.Errorf("second daemon: %v", err)
	}
	c.check(c.node.Close())
	c.check(os.WriteFile(filepath.Join(c.cfg.Dir, "node.json"), []byte(`{"version":7}`), 0o600))
	if _, err := nm.Start(t.Context(), c.cfg); err == nil || !strings.Contains(err.Error(), "version 7: this weft reads version 1") {
		t.Errorf("future version: %v", err)
	}
}

func TestReleaseStopsContainersAndRemovesData(t *testing.T) {
	c := newCluster(t)
	c.run(otherApp, shell("echo other >$WEFT_APPLICATION_DIR/data"))
	grant := c.startAndAwait("(cd $WEFT_APPLICATION_DIR; mkdir sealed; touch sealed/file; chmod 0 sealed)", "true")
	c.release(app)
	c.exit(grant, pb.ContainerExit_STOPPED, "application has ended")
	c.awaitRemoval("applications", app.String())
	if _, data := c.get("/data", c.token(otherApp)); data != "other\n" {
		t.Errorf("the other application's data: %q", data)
	}
}

func TestEmbeddedCloseEndsContainersAndStoresLogs(t *testing.T) {
	c := newCluster(t, func(cfg *nm.Config) { cfg.Embedded = true })
	grant := c.startAndAwait("true", "true")
	c.check(c.node.Close())
	c.exit(grant, pb.ContainerExit_LOST, "shut down")
	if output := c.output(grant); output != "waiting\n" {
		t.Errorf("stored log: %q", output)
	}
	c.awaitRemoval("containers", grant.Id)
	c.awaitRemoval("applications", app.String())
}

func TestDrainWaitsForContainersAndData(t *testing.T) {
	c := newCluster(t)
	c.run(otherApp, shell("true")) // leaves no data, so it holds nothing up
	grant := c.startAndAwait("true", "echo needed >$WEFT_APPLICATION_DIR/data")
	c.send(&pb.NodeCommand{Body: &pb.NodeCommand_Drain{Drain: true}})
	c.next(func(m *pb.NodeMessage) bool { return m.GetStatus().GetDraining() })
	if code, _ := c.get("/readyz", ""); code != http.StatusServiceUnavailable {
		t.Errorf("/readyz answers %d", code)
	}
	c.proceed(grant)
	c.exit(grant, pb.ContainerExit_EXITED, "")
	c.next(func(m *pb.NodeMessage) bool { return m.GetStatus() != nil })
	select {
	case <-c.node.Drained():
		t.Fatal("drained while its data is needed")
	default:
	}
	c.release(app)
	receive(c, c.node.Drained())
}

func TestDrainGivesUpAtItsDeadline(t *testing.T) {
	c := newCluster(t)
	grant := c.startAndAwait("true", "true")
	expired, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	if err := c.node.Drain(expired); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("drain: %v", err)
	}
	c.check(c.node.Close())
	c.exit(grant, pb.ContainerExit_LOST, "drained")
}

func TestFullDiskTakesTheNodeOut(t *testing.T) {
	c := newCluster(t, func(cfg *nm.Config) { cfg.MinFreeBytes = 1 << 60 })
	if problem := c.stream.report.Status.Problem; !strings.Contains(problem, c.cfg.Dir+" is full") {
		t.Errorf("problem: %q", problem)
	}
	c.exit(c.start(c.grant(app), shell("true")), pb.ContainerExit_LOST, "is full")
}

func TestFailingDiskTakesTheNodeOutUntilItRecovers(t *testing.T) {
	c := newCluster(t)
	c.check(os.Rename(c.cfg.Dir, c.cfg.Dir+".unmounted"))
	c.next(func(m *pb.NodeMessage) bool { return strings.Contains(m.GetStatus().GetProblem(), "is failing") })
	if code, _ := c.get("/readyz", ""); code != http.StatusServiceUnavailable {
		t.Errorf("/readyz answers %d", code)
	}
	c.check(os.Rename(c.cfg.Dir+".unmounted", c.cfg.Dir))
	c.next(func(m *pb.NodeMessage) bool { return m.GetStatus() != nil && m.GetStatus().Problem == "" })
	c.run(app, shell("true"))
}

func TestEndpointsNeedTheirCredentials(t *testing.T) {
	c := newCluster(t)
	c.run(app, shell("echo mine >$WEFT_APPLICATION_DIR/data"))
	for _, test := range []struct {
		path, token string
		want        int
	}{
		{"/healthz", "", http.StatusOK},
		{"/readyz", "", http.StatusOK},
		{"/metrics", "peer", http.StatusOK},
		{"/metrics", "", http.StatusUnauthorized},
		{"/metrics", c.token(app), http.StatusUnauthorized},
		{"/logs", c.token(app), http.StatusUnauthorized},
		{"/log", "", http.StatusUnauthorized},
		{"/log?offset=x", "peer", http.StatusBadRequest},
		{"/data", c.token(app), http.StatusOK},
		{"/data", c.token(otherApp), http.StatusNotFound},
		{"/data", "", http.StatusUnauthorized},
	} {
		if code, _ := c.get(test.path, test.token); code != test.want {
			t.Errorf("%s with %q answers %d, want %d", test.path, test.token, code, test.want)
		}
	}
}
