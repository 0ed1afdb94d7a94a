//go:build linux

package e2e

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sys/unix"

	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/internal/sandbox"
)

// asNewUser returns a view of the cluster whose commands have a new token.
func asNewUser(cluster *harness.Cluster, arguments ...string) (*harness.Sandbox, string) {
	token := strings.TrimSpace(cluster.Run(append([]string{"token", "create"}, arguments...)...).Want(0).Stdout())
	return cluster.With("WEFT_TOKEN=" + token), token
}

func needLandlock(t *testing.T) {
	if err := sandbox.Available(); err != nil {
		t.Skip(err)
	}
}

// filesHolding names the files below dir that hold any of the texts.
func filesHolding(t *testing.T, dir string, texts ...string) (found []string) {
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path) // a running cluster removes files
			if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(string(content), text) }) {
				found = append(found, path)
			}
		}
		return nil
	}))
	return found
}

// The mapper says its secrets in every way that it can, and then waits for its gate.
const indiscreetMapper = `cat >/dev/null; env >&2
echo "reporter:status:$OWN" >&2; echo "reporter:counter:$OWN,$SHARED,1" >&2
printf %s "$OWN$SHARED" | sha256sum | cut -c1-64
mkdir -p "$GATE/reached"; until [ -e "$GATE/open" ]; do sleep 0.02; done
echo "failing with $OWN" >&2; exit $CODE`

func TestSecretsReachTasksAndNothingElse(t *testing.T) {
	t.Parallel()
	needLandlock(t)
	own, shared := auth.NewSecret(), auth.NewSecret()
	cluster := harness.New(t).Up()
	alice, token := asNewUser(cluster, "alice")
	alice = alice.With("OWN=" + own)
	cluster.With("SHARED="+shared).Run("secret", "set", "default", "SHARED").Want(0)
	cluster.Write("in", "a\n")
	alice.Run("run", "wordcount", "-i", "in", "-o", "none", "--secret", "UNSET").Want(2, "UNSET is not set")

	var said []string
	for code, placement := range []string{"--name=uber", noUber} {
		gate, output := fmt.Sprint("gate", code), fmt.Sprint("out", code)
		cluster.Write(gate+"/made", "")
		run := alice.Start("run", "streaming", placement, "-i", "in", "-o", output, "-r", "0", "-Dmapreduce.map.maxattempts=1", "--json",
			"--secret", "OWN", "--env", "GATE="+cluster.Path(gate), "--env", fmt.Sprint("CODE=", code), "--mapper", indiscreetMapper)
		run.Until("the mapper to have spoken", func() bool { return cluster.Exists(gate + "/reached") })
		if found := filesHolding(t, cluster.Dir, own, shared, token); found != nil {
			t.Errorf("while the job runs, a secret is in %q", found)
		}
		_, backup := cluster.HTTP(http.DefaultClient, "GET", cluster.URLs[0]+"/api/v1/backup", cluster.Token, "")
		cluster.Write(gate+"/open", "")
		id := run.Want(code).JobID()

		logs := alice.Run("job", "logs", id).Want(0).WantStdout("OWN=[secret]", "SHARED=[secret]")
		said = append(said, backup, run.Stdout(), run.Stderr(), logs.Stdout())
		for _, resource := range []string{"", "/counters", "/conf", "/spec", "/plan", "/tasks", "/diagnosis"} {
			status, body := cluster.HTTP(http.DefaultClient, "GET", cluster.URLs[0]+"/api/v1/jobs/"+id+resource, token, "")
			if said = append(said, body); status != http.StatusOK {
				t.Errorf("%s: %d %s", resource, status, body)
			}
		}
	}
	wantText(t, cluster.Read("out0/part-00000"), fmt.Sprintf("%x\t\n", sha256.Sum256([]byte(own+shared))))
	if all := strings.Join(said, "\n"); strings.Contains(all, own) || strings.Contains(all, shared) || !strings.Contains(all, "failing with [secret]") {
		t.Errorf("a secret is shown, or the failure is not:\n%s", all)
	}
	cluster.Stop()
	if found := filesHolding(t, cluster.Dir, own, shared, token); found != nil {
		t.Errorf("a secret is in %q", found)
	}
}

// The probe prints the name of each thing that it can do.
const probe = `cat >/dev/null
can() { name=$1; shift; ("$@") >/dev/null 2>&1 && echo "$name"; }
can secret cat "$CLUSTER/secret"
can token cat "$CLUSTER/token"
can env cat "$CLUSTER/env"
can daemon-log cat "$CLUSTER/rm-0/log"
can store sh -c 'cat "$CLUSTER"/store/system/v1/artifacts/*'
can neighbour cat "$NEIGHBOUR/private"
can neighbour-link ln "$NEIGHBOUR/private" linked
can daemon-environment cat "/proc/$NODE_PID/environ"
can own-directory sh -c 'echo >mine && cat mine'
can temporary sh -c 'file=$(mktemp) && echo >$file && cat $file && rm $file'
can devices sh -c 'echo >/dev/null && head -c1 /dev/urandom'
can shared cat "$CLUSTER/../in"
pid=$$
while [ "$pid" != "$NODE_PID" ]; do
  can container-token grep -q WEFT_CONTAINER_TOKEN "/proc/$pid/environ"
  pid=$(sed -n 's/^PPid:\s*//p' "/proc/$pid/status")
done`

func TestContainersAreKeptApart(t *testing.T) {
	t.Parallel()
	needLandlock(t)
	cluster := harness.New(t).Up("--vcores", "4")
	cluster.Write("in", "a\n")
	cluster.Write("probe.sh", probe)
	neighbour := cluster.Start("run", "streaming", "-i", "in", "-o", "never", "--mapper", "echo >private; sleep 600")
	var private []string
	neighbour.Until("the neighbour to write its file", func() bool {
		private, _ = doublestar.FilepathGlob(cluster.Node(0).Dir + "/containers/**/private")
		return len(private) > 0
	})
	abilities := func(user *harness.Sandbox, output string, flags ...string) string {
		user.Run(append([]string{"run", "streaming", "-i", "in", "-o", output, "-r", "0", "--file", "probe.sh", "--mapper", "sh probe.sh",
			"--env", "CLUSTER=" + cluster.Path("cluster"), "--env", "NEIGHBOUR=" + filepath.Dir(private[0]),
			"--env", fmt.Sprint("NODE_PID=", cluster.Node(0).PID())}, flags...)...).Want(0)
		return strings.Join(strings.Fields(cluster.Read(output+"/part-00000")), " ")
	}
	const ordinary = "own-directory temporary devices shared"
	// The admin's own job is trusted with its own container's token.
	wantText(t, abilities(cluster.Sandbox, "admin"), ordinary+" container-token")
	alice, _ := asNewUser(cluster, "alice")
	wantText(t, abilities(alice, "uber"), ordinary)
	wantText(t, abilities(alice, "tasks", noUber), ordinary)

	alice.Run("job", "kill", neighbour.JobID()).Want(2, "another user's")
	// A failed job leaves nothing in the way, even beside the cluster's directory.
	alice.Run("run", "streaming", "-i", "in", "-o", "failed", "-Dmapreduce.map.maxattempts=1", "--mapper", "false").Want(1)
	cluster.WantAbsent("failed")
	alice.Run("run", "wordcount", "-i", "in", "-o", "uber", "--overwrite", noUber).Want(0)
	wantText(t, cluster.Read("uber/part-r-00000"), "a\t1\n")
	cluster.Run("job", "kill", neighbour.JobID()).Want(0)
	neighbour.Want(1)
}

// hideLandlock makes the processes that this goroutine starts find a kernel without it.
func hideLandlock(t *testing.T) {
	runtime.LockOSThread()
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the number of the system call
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_LANDLOCK_CREATE_RULESET, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	must(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Fatal(errno)
	}
}

func TestANodeWithoutLandlockServesOnlyOneUser(t *testing.T) {
	t.Parallel()
	hideLandlock(t)
	cluster := harness.New(t).Up("--", "--max-user-applications", "1")
	cluster.Write("in", "a\n")
	cluster.Run("run", "wordcount", "-i", "in", "-o", "admin").Want(0)

	alice, _ := asNewUser(cluster, "alice")
	cluster.Run("node", "list").Want(0).WantStdout("UNHEALTHY", "offers no Landlock", "--unconfined")
	id := strings.TrimSpace(alice.Run("run", "wordcount", "-i", "in", "-o", "out", "--detach").Want(0).Stdout())
	alice.Run("run", "wordcount", "-i", "in", "-o", "more").Want(2, "alice has 1 unfinished")
	alice.Run("job", "status", id).Want(0).WantStdout("PENDING")

	waived := cluster.Start("nodemanager", "--unconfined", "--dir", cluster.Path("waived"),
		"--secret-file", cluster.RM(0).Flag("--secret-file"), "--resourcemanagers", cluster.RM(0).Flag("--rpc-listen"))
	alice.Run("job", "wait", id).Want(0)
	waived.Signal(unix.SIGINT)
	waived.Want(0)
}

func TestTLSTokensAndTheAuditLog(t *testing.T) {
	t.Parallel()
	needLandlock(t)
	cluster := harness.New(t).Up("--listen", ":0")
	ca := cluster.Path("cluster/ca.pem")
	cluster.Run("node", "list").Want(2, "cannot trust https://", "WEFT_CA")
	cluster.Sandbox = cluster.With("WEFT_CA=" + ca)
	cluster.Run("node", "list", "--cluster", strings.Replace(cluster.URLs[0], "https", "http", 1)).Want(2, "serves only TLS")

	alice, token := asNewUser(cluster, "alice")
	_, metricsToken := asNewUser(cluster, "prometheus", "--role", "metrics")
	cluster.Write("in", "a\n")
	id := alice.Run("run", "wordcount", "-i", "in", "-o", "out").Want(0).JobID()
	alice.Run("job", "status", id, "--json").Want(0).WantStdout(cluster.URLs[0])
	alice.Run("token", "create", "mallory").Want(2, "role admin")

	scraper := trusting(t, ca)
	scrape := func(url, token string) int {
		status, _ := cluster.HTTP(scraper, "GET", url+"/metrics", token, "")
		return status
	}
	node := "https://" + cluster.Node(0).Flag("--listen")
	for _, url := range []string{cluster.URLs[0], node, strings.Replace(node, "127.0.0.1", "localhost", 1)} {
		if scrape(url, metricsToken) != http.StatusOK || scrape(url, token) == http.StatusOK {
			t.Errorf("%s: the metrics token got %d, and a user's %d", url, scrape(url, metricsToken), scrape(url, token))
		}
	}
	cluster.Run("token", "revoke", token).Want(0)
	cluster.Run("token", "revoke", metricsToken).Want(0)
	alice.Run("job", "list").Want(2, "revoked")
	harness.Eventually(t, "the node to refuse a revoked token", func() bool { return scrape(node, metricsToken) == http.StatusUnauthorized })

	var records []string
	for line := range strings.Lines(cluster.Read("cluster/rm-0/audit.log")) {
		var record map[string]any
		must(t, json.Unmarshal([]byte(line), &record))
		records = append(records, fmt.Sprintf("%v %v %v %v", record["user"], record["method"], record["path"], record["status"]))
	}
	tokenID, _ := auth.UserTokenID(token)
	for _, want := range []string{
		"admin POST /api/v1/tokens 201", "alice POST /api/v1/jobs 201", "alice POST /api/v1/tokens 403",
		"admin DELETE /api/v1/tokens/" + tokenID + " 204", "<nil> GET /api/v1/jobs 401",
	} {
		if !slices.Contains(records, want) {
			t.Errorf("the audit log lacks %q: %q", want, records)
		}
	}
}

func trusting(t *testing.T, caFile string) *http.Client {
	certificate, err := os.ReadFile(caFile)
	must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

func TestAnUnwritableOutputIsRefused(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	box.Write("in", "a\n")
	// Not even root can make a directory there.
	box.Run("run", "wordcount", "-i", "in", "-o", "/proc/weft/out").Want(2, "output /proc/weft/out cannot be written")
}
