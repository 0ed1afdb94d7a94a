//go:build netns

package chaos

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/weftmr/weft/e2e/harness"
)

// This test is here for the mount namespace, in which it can make a small disk.
func TestADiskFillsInTheMiddleOfAJob(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	small := box.Path("cluster/nm-0")
	must(t, os.MkdirAll(small, 0o700))
	must(t, syscall.Mount("small", small, "tmpfs", 0, "size=400m"))
	t.Cleanup(func() { must(t, syscall.Unmount(small, syscall.MNT_DETACH)) })
	cluster := box.Up("--nodes", "2")
	if log := box.Read("cluster/nm-0/log"); !strings.Contains(log, "count toward its memory") {
		t.Errorf("the node does not warn of tmpfs:\n%s", log)
	}

	var input []string
	for i := range 2 * mapCount {
		input = append(input, harness.Text(uint64(i), bytesPerMap))
		box.Write(fmt.Sprintf("in/%02d", i), input[i])
	}
	// Each node holds in a map, whose output it has yet to write.
	gates := []string{"gates/map-2", "gates/map-3"}
	for _, gate := range gates {
		box.Write(gate, "")
	}
	job := startSort(t, cluster.Sandbox, "out")
	job.Until("both gates", func() bool { return box.Exists(gates[0]+".reached") && box.Exists(gates[1]+".reached") })
	if err := os.WriteFile(small+"/ballast", make([]byte, 400<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk gave %v", err)
	}
	for _, gate := range gates {
		must(t, os.Remove(box.Path(gate)))
	}
	job.Want(0)
	harness.WantLines(t, harness.Lines(box.Parts("out")...), harness.Sorted(input...))

	says := func(phrase string) bool { return strings.Contains(cluster.Run("node", "list").Stdout(), phrase) }
	harness.Eventually(t, "the node to be taken out", func() bool { return says(small + " is full") })
	must(t, os.Remove(small+"/ballast"))
	harness.Eventually(t, "the node to come back", func() bool { return !says("UNHEALTHY") })
}
