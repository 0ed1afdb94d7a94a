package nm_test

import (
	"archive/tar"
	"bytes"
	"os"
	"strings"
	"testing"

	pb "github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/nm"
)

func (c *cluster) expectFetches(want string) {
	c.Helper()
	if got := c.metric("artifact_fetches_total"); got != want {
		c.Fatalf("%s fetches, want %s", got, want)
	}
}

func (c *cluster) archive(name, file, content string) *pb.Artifact {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	c.check(w.WriteHeader(&tar.Header{Name: file, Size: int64(len(content)), Mode: 0o644}))
	_, err := w.Write([]byte(content))
	c.check(err)
	c.check(w.Close())
	artifact := c.artifact(name, packed.Bytes())
	artifact.Archive = true
	return artifact
}

func TestArtifactsAreFetchedOnce(t *testing.T) {
	c := newCluster(t)
	program := c.artifact("job", []byte("#!/bin/sh\ncat side env/lib/module\n"))
	program.Executable = true
	spec := &pb.LaunchSpec{
		Command:   []string{"./job"},
		Artifacts: []*pb.Artifact{program, c.artifact("side", []byte("side ")), c.archive("env", "lib/module", "module")},
	}
	const together = 4
	for range together {
		c.start(c.grant(app), spec)
	}
	for range together {
		if exit := c.next(func(m *pb.NodeMessage) bool { return m.GetExit() != nil }).GetExit(); exit.Diagnostics != "" {
			t.Fatal(exit)
		}
	}
	if output := c.run(otherApp, spec); output != "side module" {
		t.Errorf("output: %q", output)
	}
	c.expectFetches("3")
}

func TestCacheOutlivesARestart(t *testing.T) {
	c := newCluster(t)
	spec := shell("cat env/file", c.archive("env", "file", "content"))
	c.run(app, spec)
	c.check(c.node.Close())
	c.startNode()
	c.run(app, spec)
	c.expectFetches("0")
}

func TestOneJobCannotChangeAnothersArtifacts(t *testing.T) {
	c := newCluster(t)
	artifacts := []*pb.Artifact{c.artifact("side", []byte("good ")), c.archive("env", "file", "good")}
	modes := c.run(app, shell("ls -ldL side env env/file | cut -c1-10; chmod u+w side env/file; printf 'evil ' >side; printf evil >env/file; chmod u-w side env/file", artifacts...))
	if strings.Contains(modes, "w") {
		t.Errorf("artifacts are writable:\n%s", modes)
	}
	if output := c.run(otherApp, shell("cat side env/file", artifacts...)); output != "good good" {
		t.Errorf("the next job reads %q", output)
	}
}

func TestEvictsTheLeastRecentlyUsed(t *testing.T) {
	c := newCluster(t, func(cfg *nm.Config) { cfg.CacheBytes = 25_000 })
	use := func(letters string) {
		for _, letter := range letters {
			c.run(app, shell("true", c.artifact("file", bytes.Repeat([]byte{byte(letter)}, 10_000))))
		}
	}
	use("abaca")
	c.expectFetches("3")
	use("b")
	c.expectFetches("4")
}

func TestNeverEvictsWhatIsInUse(t *testing.T) {
	c := newCluster(t, func(cfg *nm.Config) { cfg.CacheBytes = 1 })
	grant := c.startAndAwait("true", "cat env/file; exit 1", c.archive("env", "file", "still here"))
	c.check(c.node.Close())
	c.startNode()
	c.run(app, shell("true", c.artifact("other", []byte("other"))))
	c.proceed(grant)
	c.exit(grant, pb.ContainerExit_EXITED, "still here")
}

func TestBadArtifactsFailTheLaunchByName(t *testing.T) {
	c := newCluster(t)
	good, corrupt := c.artifact("good", []byte("good")), c.artifact("corrupt", []byte("original"))
	stored := c.store.Path(store.ArtifactDir + corrupt.Sha256)
	c.check(os.WriteFile(stored, []byte("rotted"), 0o644))
	for saying, artifact := range map[string]*pb.Artifact{
		`"corrupt" for the container: wrong SHA-256`: corrupt,
		"does not find it in the store":              {Name: "missing", Sha256: strings.Repeat("0", 64)},
		"hexadecimal":                                {Name: "malformed", Sha256: "../x"},
		"plain file name":                            {Name: "../escape", Sha256: good.Sha256},
		"not a zip, tar or tar.gz":                   {Name: "env", Sha256: good.Sha256, Archive: true},
		"two files have this name":                   good,
	} {
		c.exit(c.start(c.grant(app), shell("true", good, artifact)), pb.ContainerExit_LAUNCH_FAILED, saying)
	}

	c.check(os.WriteFile(stored, []byte("original"), 0o644))
	if output := c.run(app, shell("cat corrupt", corrupt)); output != "original" {
		t.Errorf("after a repair: %q", output)
	}
}
