// Package kubernetes installs the Helm chart on the cluster in KUBECONFIG, and
// runs jobs while pods are deleted, upgraded and scaled.
//
// The tests need the build tag kubernetes, helm, kubectl, and the images from
// images.sh. Each works in a namespace of its own. .ci/suites/kubernetes.sh runs them.
package kubernetes
