//go:build kubernetes

package kubernetes

import (
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weftmr/weft/e2e/harness"
)

var (
	images = flag.String("images", "", "the `DIR` that images.sh wrote")
	load   = flag.String("load", "", "the `COMMAND` that gives the cluster an image's file, such as 'kind load image-archive'")
)

func TestMain(m *testing.M) { harness.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var loadImages = sync.OnceValue(func() error {
	files, _ := filepath.Glob(filepath.Join(*images, "*.tar"))
	if len(files) == 0 || *load == "" {
		return fmt.Errorf("-images must name the output of images.sh, and -load a command")
	}
	for _, file := range files {
		if output, err := exec.Command("sh", "-c", *load+` "$0"`, file).CombinedOutput(); err != nil {
			return fmt.Errorf("%s %s: %w: %s", *load, file, err, output)
		}
	}
	return nil
})

// namespace admits only pods of the "restricted" level, and goes with its test.
type namespace struct {
	*harness.Sandbox
	t    *testing.T
	name string
}

func newNamespace(t *testing.T) *namespace {
	must(t, loadImages())
	n := &namespace{harness.New(t), t, "weft-" + strings.ToLower(rand.Text()[:8])}
	n.kubectl("create", "namespace", n.name)
	t.Cleanup(n.remove)
	n.kubectl("label", "namespace", n.name, "pod-security.kubernetes.io/enforce=restricted")
	if !strings.Contains(n.kubectl("get", "storageclass"), "(default)") {
		n.addLocalVolumes()
	}
	return n
}

func (n *namespace) start(program string, args ...string) *harness.Command {
	n.t.Helper()
	return n.StartProgram(program, append([]string{"--namespace", n.name}, args...)...)
}

func (n *namespace) kubectl(args ...string) string {
	n.t.Helper()
	return n.start("kubectl", args...).Want(0).Stdout()
}

func (n *namespace) helm(args ...string) string {
	n.t.Helper()
	return n.start("helm", args...).Want(0).Stdout()
}

func (n *namespace) apply(manifest string) {
	n.t.Helper()
	n.Write("manifest.yaml", manifest)
	n.kubectl("apply", "--filename", "manifest.yaml")
}

// until is harness.Eventually at a pace that suits a condition which runs kubectl.
func (n *namespace) until(what string, condition func() bool) {
	n.t.Helper()
	harness.Eventually(n.t, what, func() bool {
		met := condition()
		if !met {
			time.Sleep(300 * time.Millisecond)
		}
		return met
	})
}

// addLocalVolumes stands in for a provisioner, on a cluster whose one node is this machine.
func (n *namespace) addLocalVolumes() {
	var manifest strings.Builder
	for i := range 6 {
		dir := n.Path(fmt.Sprint("volume-", i))
		must(n.t, os.Mkdir(dir, 0o777))
		fmt.Fprintf(&manifest, `---
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s-%[2]d, labels: {test: %[1]s}}
spec:
  capacity: {storage: 20Gi}
  accessModes: [ReadWriteOnce, ReadWriteMany]
  local: {path: %[3]q}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: Exists}]}]}}
`, n.name, i, dir)
	}
	n.apply(manifest.String())
}

func (n *namespace) remove() {
	if n.t.Failed() {
		n.t.Log(n.start("kubectl", "get", "pods,pvc,events", "--output", "wide").Wait())
		n.t.Log(n.start("kubectl", "logs", "--selector", "app.kubernetes.io/name=weft", "--prefix", "--tail", "40", "--ignore-errors").Wait())
	}
	n.kubectl("delete", "namespace", n.name, "--wait=false")
	if n.t.Failed() {
		n.kubectl("delete", "pods", "--all", "--force") // or workers would drain for a job that is held
	} else {
		n.kubectl("delete", "pods", "--all", "--wait=false")
	}
	n.kubectl("delete", "persistentvolumes", "--selector", "test="+n.name, "--wait=false")
	n.kubectl("wait", "pods", "--all", "--for", "delete", "--timeout", "2m")
}
