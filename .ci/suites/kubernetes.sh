# The Helm chart on real Kubernetes: the cluster in KUBECONFIG, whose images LOAD_IMAGE loads,
# or else one started by ../shared/kubernetes. With neither, the chart is only linted and rendered.
source "$(dirname "$0")/../tools.sh"
# The Dockerfile's flags, so that all builds share their compiled packages.
export CGO_ENABLED=0 GOFLAGS=-trimpath
kube=${KUBE_UP:-../shared/kubernetes/kube-up.sh}

if [ -z "${KUBECONFIG:-}" ] && [ ! -e "$kube" ]; then
  need_conda helm kubernetes-helm
  exec go test -count=1 -tags kubernetes ./e2e/kubernetes -run TestChart
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go test -c -tags kubernetes -o "$work/test" ./e2e/kubernetes && go build -o /dev/null ./cmd/weft &
compiling=$!
need_debian buildah iproute2 openssl util-linux
need_conda weed seaweedfs=4.18
if [ -n "${KUBECONFIG:-}" ]; then
  need_conda helm kubernetes-helm
  need_conda kubectl kubernetes-client
  inside=()
  load=${LOAD_IMAGE:?name a command that loads an image file, such as: kind load image-archive}
else
  bash "$kube" install
  inside=(bash "$kube" run)
  load="ctr -n k8s.io images import"
fi
wait $compiling
bash e2e/kubernetes/images.sh "$work/images"

if [ ${#inside[@]} -gt 0 ]; then
  trap 'bash "$kube" down; rm -rf "$work"' EXIT
  bash "$kube" up
fi
"${inside[@]}" "$work/test" -test.v -test.timeout 30m -images "$work/images" -load "$load" "$@"
