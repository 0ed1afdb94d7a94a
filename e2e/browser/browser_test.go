//go:build browser

package browser

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weftmr/weft/e2e/harness"
)

func TestMain(m *testing.M) { harness.MainWaiting(m, 4) }

func puppet(t *testing.T) string { return harness.Build(t, "e2e/testdata/puppet") }

// TestInChromium gives a cluster to the tests in testdata, which drive the browser.
func TestInChromium(t *testing.T) {
	t.Parallel()
	cluster := harness.New(t).Up("--rms", "3", "--nodes", "2", "--vcores", "2")
	const announced = "/signin.html"
	cluster.Up.Until("the link that signs in", func() bool { return strings.Contains(cluster.Up.Stderr(), announced) })
	link := regexp.MustCompile(`\S+` + announced).FindString(cluster.Up.Stderr())

	tests := filepath.Join(harness.Checkout(t), "e2e/browser/testdata/pages_test.py")
	pytest := cluster.With("LINK="+link, "WEFT="+harness.Weft(t), "PUPPET="+puppet(t), "PYTHONDONTWRITEBYTECODE=1").
		StartProgram("pytest", "-q", "-p", "no:cacheprovider", "--tb=short", tests)
	t.Log(pytest.WantStdout("passed").Stdout())
}
