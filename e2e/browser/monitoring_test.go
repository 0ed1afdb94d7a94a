//go:build browser

package browser

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/internal/auth"
)

func shipped(t *testing.T, name string) (path, content string) {
	path = filepath.Join(harness.Checkout(t), name)
	bytes, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, string(bytes)
}

func TestRulesAndDashboardSuitPromtool(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	rules, _ := shipped(t, "charts/weft/files/alerts.yaml")
	cases, _ := shipped(t, "e2e/browser/testdata/alerts_test.yaml")
	box.StartProgram("promtool", "check", "rules", rules).WantStdout("SUCCESS")
	box.StartProgram("promtool", "test", "rules", cases).WantStdout("SUCCESS")

	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if _, content := shipped(t, "charts/weft/files/dashboard.json"); json.Unmarshal([]byte(content), &dashboard) != nil || len(dashboard.Panels) == 0 {
		t.Fatal("the dashboard is not JSON with panels")
	}
	queries := "groups:\n- name: dashboard\n  rules:\n"
	for i, panel := range dashboard.Panels {
		for j, target := range panel.Targets {
			queries += fmt.Sprintf("  - {record: panel%d_%d, expr: %q}\n", i, j, strings.ReplaceAll(target.Expr, "$__rate_interval", "1m"))
		}
	}
	box.Write("queries.yaml", queries)
	box.StartProgram("promtool", "check", "rules", "queries.yaml").WantStdout("SUCCESS")
}

func TestDaemonsHaveEveryMetricThatIsNamed(t *testing.T) {
	t.Parallel()
	cluster := harness.New(t).Up("--nodes", "2")
	id := cluster.Run("run", "sort", "-i", harness.GoRoot(t)+"/src/net/http/*.go", "-o", "out", "-r", "4",
		"-D", "mapreduce.input.fileinputformat.split.maxsize=200000").Want(0).JobID()
	secret, err := auth.ReadSecret(cluster.Node(0).Flag("--secret-file"))
	if err != nil {
		t.Fatal(err)
	}
	authority, err := auth.NewAuthority(secret)
	if err != nil {
		t.Fatal(err)
	}
	peer := &http.Client{Transport: &http.Transport{TLSClientConfig: authority.PeerTLS()}}

	var all string
	for _, url := range []string{cluster.URLs[0], "https://" + cluster.Node(0).Flag("--listen"), "https://" + cluster.Node(1).Flag("--listen")} {
		_, metrics := cluster.HTTP(peer, http.MethodGet, url+"/metrics", cluster.Token, "")
		own := regexp.MustCompile(`(?m)^(# \w+ )?weft_.*\n`).FindAllString(metrics, -1)
		cluster.Write("metrics", strings.Join(own, ""))
		cluster.StartProgram("sh", "-c", "promtool check metrics < metrics").Want(0)
		all += metrics
	}
	if strings.Contains(all, strings.TrimPrefix(id, "job")) {
		t.Errorf("a label names the job:\n%s", all)
	}
	for _, moved := range []string{
		`weft_rm_allocation_duration_seconds_count{container="appmaster"} 1`, `weft_rm_allocation_duration_seconds_count{container="task"} [1-9]`,
		`weft_rm_raft_commit_duration_seconds_count [1-9]`, `weft_rm_raft_voters 1`, `weft_node_service_response_bytes_sum{service="shuffle"} [1-9]`,
		`weft_rm_queue_vcores{kind="maximum",queue="default"} 2`, `weft_node_disk_size_bytes [1-9]`,
	} {
		if !regexp.MustCompile(moved).MatchString(all) {
			t.Errorf("no line matches %s", moved)
		}
	}
	for _, name := range []string{"charts/weft/files/alerts.yaml", "charts/weft/files/dashboard.json", "docs/monitoring.md"} {
		_, content := shipped(t, name)
		for _, metric := range regexp.MustCompile(`\bweft_(rm|node|http)_\w+`).FindAllString(content, -1) {
			if !regexp.MustCompile(`(?m)^(# TYPE )?` + metric + `[ {]`).MatchString(all) {
				t.Errorf("%s names %s, which no daemon has", name, metric)
			}
		}
	}
}
