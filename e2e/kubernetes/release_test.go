//go:build kubernetes

package kubernetes

import (
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/e2e/harness"
)

// release is the chart installed as "weft", and reached as its notes say.
type release struct {
	*namespace
	// user runs weft against the release.
	user   *harness.Sandbox
	client *client.Client
}

func chart(t *testing.T) string { return filepath.Join(harness.Checkout(t), "charts", "weft") }

func testdata(t *testing.T, name string) string {
	return filepath.Join(harness.Checkout(t), "e2e", "kubernetes", "testdata", name)
}

func (n *namespace) install(flags ...string) *release {
	n.t.Helper()
	n.helm(append([]string{"install", "weft", chart(n.t), "--values", testdata(n.t, "values.yaml"), "--wait"}, flags...)...)
	r := &release{namespace: n}
	n.Write("ca.pem", n.kubectl("exec", "service/weft", "--", "weft", "fs", "cat", "/var/lib/weft/ca.pem"))
	token, err := base64.StdEncoding.DecodeString(n.kubectl("get", "secret", "weft-credentials", "--output", "jsonpath={.data.token}"))
	must(n.t, err)
	url := "https://" + n.forward("service/weft", 8088)
	r.user = n.With(client.ClusterVariable+"="+url, client.TokenVariable+"="+string(token), client.CAVariable+"="+n.Path("ca.pem"))
	r.client, err = client.New(url, string(token))
	must(n.t, err)
	must(n.t, r.client.Trust(n.Path("ca.pem")))
	n.until("the port-forward", func() bool { _, err := r.client.Cluster(n.t.Context()); return err == nil })
	return r
}

// forward returns a local address. A port-forward ends with the pod that it chose, so it is started again.
func (n *namespace) forward(target string, port int) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(n.t, err)
	must(n.t, listener.Close())
	ports := fmt.Sprintf("%d:%d", listener.Addr().(*net.TCPAddr).Port, port)
	var running sync.WaitGroup
	n.t.Cleanup(running.Wait)
	running.Go(func() { keepRunning(n.t.Context(), "kubectl", "--namespace", n.name, "port-forward", target, ports) })
	return listener.Addr().String()
}

func keepRunning(ctx context.Context, program string, args ...string) {
	for ; ctx.Err() == nil; time.Sleep(300 * time.Millisecond) {
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
		_ = cmd.Run() // its clients report an outage that lasts
	}
}

func (r *release) upgrade(values ...string) {
	r.t.Helper()
	r.helm("upgrade", "weft", chart(r.t), "--reuse-values", "--set", strings.Join(values, ","))
	r.awaitRollout()
}

// awaitRollout does not wait for the workers that drain.
func (r *release) awaitRollout() {
	r.t.Helper()
	r.kubectl("rollout", "status", "statefulset/weft-resourcemanager")
	r.kubectl("rollout", "status", "deployment/weft-nodemanager")
}

// crash gives pods no time to drain.
func (r *release) crash(pods ...string) {
	r.t.Helper()
	r.kubectl(append([]string{"delete", "pod", "--grace-period", "1"}, pods...)...)
}

func (r *release) helmTest() {
	r.t.Helper()
	r.start("helm", "test", "weft", "--logs").WantStdout("counted 500 words correctly, with 4 maps and 2 reducers")
}

// leader returns a pod's name.
func (r *release) leader() string {
	r.t.Helper()
	cluster, err := r.client.Cluster(r.t.Context())
	must(r.t, err)
	pod, _, _ := strings.Cut(cluster.Leader, ":")
	return pod
}

func (r *release) awaitVoters(count int) {
	r.t.Helper()
	r.until(fmt.Sprint(count, " voters"), func() bool {
		members, err := r.client.Members(r.t.Context())
		must(r.t, err)
		return len(members) == count && !slices.ContainsFunc(members, func(m api.Member) bool { return !m.Voter || !m.Reachable })
	})
}

// awaitNodes returns the nodes in a state, once there are that many.
func (r *release) awaitNodes(count int, state string) (nodes []api.Node) {
	r.t.Helper()
	r.until(fmt.Sprint(count, " nodes to be ", state), func() bool {
		all, err := r.client.Nodes(r.t.Context())
		must(r.t, err)
		nodes = slices.DeleteFunc(all, func(node api.Node) bool { return node.State != state })
		return len(nodes) == count
	})
	return nodes
}

// podOf relies on a node's ID being its host's name and a suffix.
func podOf(nodeID string) string { return nodeID[:strings.LastIndex(nodeID, "-")] }

// wantVersion asks the binaries of the leader and of the workers in service.
func (r *release) wantVersion(version string) {
	r.t.Helper()
	pods := []string{r.leader()}
	for _, node := range r.awaitNodes(2, "RUNNING") {
		pods = append(pods, podOf(node.ID))
	}
	for _, pod := range pods {
		r.start("kubectl", "exec", pod, "--", "weft", "version").WantStdout("weft " + version + " ")
	}
}
