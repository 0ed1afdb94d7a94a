package servers

import (
	"context"
	"embed"
	"io"
	"os"
	"path/filepath"

	"github.com/weftmr/weft/e2e/hadoop"
)

//go:embed *.java
var sources embed.FS

// HDFS has two name nodes, one of them on standby, and a data node.
// Anyone may write in Root/user and Root/stores.
type HDFS struct{ Server }

// StartHDFS keeps its data and its clients' configuration in dir.
func StartHDFS(ctx context.Context, dir string, jvmFlags []string) (*HDFS, error) {
	classes, err := hadoop.Compile(sources)
	if err != nil {
		return nil, err
	}
	cmd, err := hadoop.JVM{Classes: []string{classes}, Flags: jvmFlags}.Command(ctx, "Hdfs", dir)
	if err != nil {
		return nil, err
	}
	h := &HDFS{Server{Root: "hdfs://weft", dir: dir, Env: map[string]string{"HADOOP_CONF_DIR": dir, "HADOOP_USER_NAME": "weft"}}}
	if err := h.start(cmd); err != nil {
		return nil, err
	}
	return h, h.awaitReady()
}

func (h *HDFS) awaitReady() error {
	return h.await(func() bool { return os.Remove(filepath.Join(h.dir, "ready")) == nil })
}

// FailOver makes the name nodes change places.
func (h *HDFS) FailOver() error {
	if _, err := io.WriteString(h.orders, "\n"); err != nil {
		return err
	}
	return h.awaitReady()
}
