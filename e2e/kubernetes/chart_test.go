//go:build kubernetes

package kubernetes

import (
	"strings"
	"testing"

	"github.com/weftmr/weft/e2e/harness"
)

// The TestChart tests need no cluster.

func render(t *testing.T, flags ...string) *harness.Command {
	return harness.New(t).StartProgram("helm", append([]string{"template", "weft", chart(t)}, flags...)...)
}

func TestChartPassesLint(t *testing.T) {
	for _, flags := range [][]string{nil, {"--values", testdata(t, "options.yaml")}} {
		harness.New(t).StartProgram("helm", append([]string{"lint", "--strict", chart(t)}, flags...)...).Want(0)
	}
}

func TestChartRendersItsOptions(t *testing.T) {
	rendered := render(t, "--values", testdata(t, "options.yaml")).WantStdout(
		"kind: Ingress", "kind: HorizontalPodAutoscaler", "kind: ServiceMonitor", "- alert: ", "{{ $labels.", "weft.json: ",
		`"--store=hdfs://nameservice/weft"`, "HADOOP_CONF_DIR",
		`"--define=mapreduce.job.ubertask.maxbytes=20000000"`, `"--define=note=$$(POD_NAME) \"stays\" text"`,
	).Stdout()
	for _, absent := range []string{"kind: Secret", "seaweedfs", "replicas: 2"} {
		if strings.Contains(rendered, absent) {
			t.Errorf("the manifests hold %q", absent)
		}
	}
}

func TestChartKeepsADigestOutOfLabels(t *testing.T) {
	render(t, "--set", "image.tag=1.2.3@sha256:ab").WantStdout(`"localhost/weft:1.2.3@sha256:ab"`, `app.kubernetes.io/version: "1.2.3"`)
}

func TestChartRefusesBadValues(t *testing.T) {
	for value, cause := range map[string]string{
		"resourceManager.replicas=2":               "replicas",
		"nodeManager.replica=2":                    "replica",
		"nodeManager.resources.limits.memory=null": "memory",
		"queues[0].guarantee=5":                    "guarantee",
		"store.type=s3":                            "store.s3.url is missing",
		"store.type=s3,store.s3.url=bucket":        "url",
		"store.type=volume":                        "store.volume.existingClaim is missing",
		"ingress.enabled=true":                     "ingress.host is missing",
		"monitoring.serviceMonitor.enabled=true":   "scraping needs a token",
	} {
		render(t, "--set", value).Want(1, cause)
	}
}
