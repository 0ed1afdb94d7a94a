//go:build kubernetes

package kubernetes

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestAutoscaling(t *testing.T) {
	r := newVariant(t).install("--set", "resourceManager.replicas=1,nodeManager.autoscaling.enabled=true,nodeManager.autoscaling.maxReplicas=4",
		"--set", "nodeManager.autoscaling.behavior.scaleDown.stabilizationWindowSeconds=0")
	r.adaptMetrics()
	r.upload()
	job := r.startHeld("grow", 5)
	job.awaitHeld(5)
	job.finish()
	r.awaitNodes(1, "RUNNING")
}

var nodesWanted = regexp.MustCompile(`(?m)^weft_rm_nodes_wanted (\d+)$`)

// adaptMetrics stands in for Prometheus and its adapter, on a cluster whose one node is this machine.
func (r *release) adaptMetrics() {
	const api = "/apis/external.metrics.k8s.io/v1beta1"
	address := r.forward("service/weft-resourcemanager", 8088)
	token := strings.TrimSpace(r.user.Run("token", "create", "adapter", "--role", "metrics").Want(0).Stdout())
	routes := http.NewServeMux()
	routes.HandleFunc(api, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": "external.metrics.k8s.io/v1beta1",
"resources": [{"name": "weft_rm_nodes_wanted", "namespaced": true, "kind": "ExternalMetricValueList", "verbs": ["get"]}]}`)
	})
	routes.HandleFunc(api+"/namespaces/"+r.name+"/weft_rm_nodes_wanted", func(w http.ResponseWriter, request *http.Request) {
		value := nodesWanted.FindStringSubmatch(r.scrape(address, token))
		if value == nil || request.FormValue("labelSelector") != "service=weft-resourcemanager" {
			http.NotFound(w, request)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"kind": "ExternalMetricValueList", "apiVersion": "external.metrics.k8s.io/v1beta1",
"items": [{"metricName": "weft_rm_nodes_wanted", "timestamp": %q, "value": %q}]}`, time.Now().Format(time.RFC3339), value[1])
	})

	node := r.kubectl("get", "nodes", "--output", `jsonpath={.items[0].status.addresses[?(@.type=="InternalIP")].address}`)
	listener, err := net.Listen("tcp", net.JoinHostPort(node, "0"))
	must(r.t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: routes}}
	server.StartTLS()
	r.t.Cleanup(server.Close)

	r.kubectl("create", "service", "externalname", "adapter", "--external-name", node)
	// Unlike apply, create leaves alone an adapter that the cluster already has.
	r.Write("adapter.yaml", fmt.Sprintf(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1beta1.external.metrics.k8s.io},
spec: {group: external.metrics.k8s.io, version: v1beta1, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true,
service: {namespace: %s, name: adapter, port: %d}}}`, r.name, listener.Addr().(*net.TCPAddr).Port))
	r.kubectl("create", "--filename", "adapter.yaml")
	r.t.Cleanup(func() { r.kubectl("delete", "--filename", "adapter.yaml") })
}
