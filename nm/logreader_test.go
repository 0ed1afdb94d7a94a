package nm_test

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	pb "github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/nm"
)

func TestLogsReadTheSameLiveAndStored(t *testing.T) {
	c := newCluster(t, func(cfg *nm.Config) { cfg.LogFileBytes = 4 << 10 })
	grant := c.startAndAwait("seq 100000 >$WEFT_LOG_DIR/attempt.log", "true")
	reader := nm.NewLogReader(c.cfg.Authority, c.store)
	files, err := reader.List(t.Context(), app.String(), []string{c.node.URL()})
	if err != nil || len(files) != 2 || files[0].Name != "attempt.log" || files[0].Size != c.cfg.LogFileBytes {
		t.Fatal(files, err)
	}
	live := c.readAll(reader.Open(t.Context(), files[0], 2))
	if !strings.HasPrefix(live, "2\n3\n") || !strings.HasSuffix(live, "\n100000\n") {
		t.Fatalf("live log: %q", live)
	}

	c.proceed(grant)
	c.exit(grant, pb.ContainerExit_EXITED, "")
	c.acknowledge(grant)
	c.awaitRemoval("containers", grant.Id)
	if stored := c.readAll(reader.Open(t.Context(), files[0], 2)); stored != live {
		t.Errorf("stored log: %q", stored)
	}
	for _, name := range []string{"missing.log", "../grant.json"} {
		files[0].Name = name
		if _, err := reader.Open(t.Context(), files[0], 0); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestLogsStayOnTheNodeWhileTheStoreFails(t *testing.T) {
	c := newCluster(t)
	c.check(os.WriteFile(c.store.SystemDir(), []byte("in the way"), 0o600))
	grant := c.start(c.grant(app), shell("echo kept"))
	c.exit(grant, pb.ContainerExit_EXITED, "")
	c.acknowledge(grant)
	c.eventually("an upload fails", func() bool { return c.metric("log_upload_failures_total") != "0" })
	if _, text := c.get("/log?name=container.log&container="+grant.Id, "peer"); text != "kept\n" {
		t.Errorf("live log: %q", text)
	}

	c.check(os.Remove(c.store.SystemDir()))
	c.awaitRemoval("containers", grant.Id)
	if text := c.output(grant); text != "kept\n" {
		t.Errorf("stored log: %q", text)
	}
}
