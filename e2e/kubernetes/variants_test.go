//go:build kubernetes

package kubernetes

import (
	"crypto/tls"
	"crypto/x509"
	"flag"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/weftmr/weft/e2e/harness"
)

var all = flag.Bool("all", false, "also run the tests that need an installation of their own")

func newVariant(t *testing.T) *namespace {
	if !*all {
		t.Skip("needs -all")
	}
	return newNamespace(t)
}

func TestSharedVolumeOwnSecretAndMoreMembers(t *testing.T) {
	n := newVariant(t)
	n.Run("credentials", "own").Want(0)
	n.kubectl("create", "secret", "generic", "weft-credentials", "--from-file", "own")
	n.apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: shared},
spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}`)
	r := n.install("--set", "credentials.existingSecret=weft-credentials,resourceManager.replicas=1,store.type=volume,store.volume.existingClaim=shared")
	if n.Read("ca.pem") != n.Read("own/ca.pem") {
		t.Error("the cluster does not use the secret that it was given")
	}
	r.upload()
	r.user.Run("run", "sort", "-i", input, "-o", "/mnt/weft/sorted", "-r", "2").Want(0)
	harness.WantLines(t, harness.Lines(r.user.Run("fs", "cat", "--via-cluster", "/mnt/weft/sorted/part-*").Want(0).Stdout()), harness.Sorted(text))

	added := []string{"weft-resourcemanager-1:8030", "weft-resourcemanager-2:8030"}
	r.helm("upgrade", "weft", chart(t), "--reuse-values", "--set", "resourceManager.replicas=3")
	for _, member := range added {
		r.until(member+" to be added", func() bool { return r.client.AddMember(t.Context(), member) == nil })
	}
	r.awaitRollout()
	r.awaitVoters(3)
	r.helmTest()

	// A member that is removed serves nothing, so this goes through the one that stays.
	first := "https://" + r.forward("pod/weft-resourcemanager-0", 8088)
	for _, member := range added {
		r.user.Run("cluster", "remove", member, "--cluster", first).Want(0)
	}
	r.upgrade("resourceManager.replicas=1")
	r.awaitVoters(1)
	r.helmTest()
}

func TestReinstallAndExternalS3(t *testing.T) {
	n := newVariant(t)
	const small = "resourceManager.replicas=1,nodeManager.replicas=1,networkPolicy.enabled=false"
	r := n.install("--set", small)
	r.helmTest()
	n.helm("uninstall", "weft", "--wait", "--cascade", "foreground")
	n.install("--set", small)
	if got := r.history(); got != "cluster check=SUCCEEDED" {
		t.Errorf("after a reinstall, the first token finds the history %q", got)
	}

	// To a second release, the first one's store is any S3 server.
	n.Write("s3.yaml", `
store:
  type: s3
  s3: {url: "s3://weft/data/second", endpoint: "https://weft-store:8333", region: us-east-1, existingSecret: weft-store}
resourceManager: &trust
  replicas: 1
  extraVolumes: [{name: ca, secret: {secretName: weft-store}}]
  extraVolumeMounts: [{name: ca, mountPath: /etc/ssl/certs/s3.pem, subPath: ca.crt}]
nodeManager: *trust
`)
	n.helm("install", "second", chart(t), "--values", testdata(t, "values.yaml"), "--values", "s3.yaml", "--wait")
	n.start("helm", "test", "second", "--logs").WantStdout("counted 500 words correctly")
	r.user.Run("fs", "ls", "weft:///second").WantStdout("system")
}

func TestWhoReachesWhat(t *testing.T) {
	r := newVariant(t).install("--set", "resourceManager.replicas=1,nodeManager.replicas=1",
		"--set", "nodeManager.image.repository=localhost/weft-python,nodeManager.image.tag=1.1.0")
	r.Write("line", "x\n")
	r.user.Run("fs", "put", "line", input).Want(0)
	r.user.Run("run", "streaming", "-i", input, "-o", "weft:///read", "--mapper", "cat - /etc/weft/secret").Want(1, "Permission denied")

	// Listening sockets, as hexadecimal ADDRESS:PORT. The store's are S3's 8333 and 18333.
	for line := range strings.Lines(r.kubectl("exec", "weft-store-0", "--", "cat", "/proc/net/tcp", "/proc/net/tcp6")) {
		if f := strings.Fields(line); f[3] == "0A" && !strings.HasPrefix(f[1], "0100007F:") &&
			!strings.HasSuffix(f[1], ":208D") && !strings.HasSuffix(f[1], ":479D") {
			t.Errorf("the store listens beyond loopback at %s", f[1])
		}
	}
	grpc := r.forward("pod/weft-store-0", 18333)
	r.until("the store's gRPC port to demand a certificate", func() bool {
		conn, err := tls.Dial("tcp", grpc, &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h2"}})
		if err == nil {
			defer conn.Close()
			_, err = conn.Read(make([]byte, 1))
		}
		return err != nil && strings.Contains(err.Error(), "certificate required")
	})

	token := strings.TrimSpace(r.user.Run("token", "create", "prometheus", "--role", "metrics").Want(0).Stdout())
	for address, metric := range map[string]string{
		r.forward("service/weft-resourcemanager", 8088): "weft_rm_leader 1",
		r.forward("service/weft-nodemanager", 8042):     "weft_node_",
	} {
		r.until(metric+" to be scraped", func() bool { return strings.Contains(r.scrape(address, token), metric) })
	}

	r.helm("upgrade", "weft", chart(t), "--reuse-values", "--set", "ingress.enabled=true,ingress.host=weft.example.org,monitoring.dashboard.enabled=true")
	r.kubectl("get", "ingress/weft", "configmap/weft-dashboard")
}

// scrape does as the ServiceMonitor tells Prometheus to. After a failure it returns the error.
func (r *release) scrape(address, token string) string {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(r.Read("ca.pem")))
	scraper := http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	request, _ := http.NewRequest(http.MethodGet, "https://"+address+"/metrics", nil) // the URL is sound
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := scraper.Do(request)
	if err != nil {
		return fmt.Sprint(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // a part lacks the metric
	return string(body)
}
