#!/usr/bin/env bash
# images.sh DIR builds what the test needs in DIR, with no daemon and no image pulled.
# Debian's packages stand in for the Dockerfile's base images, and for SeaweedFS's.
# Needs root on Debian, buildah, Go, pip and SeaweedFS's weed.
set -euo pipefail
out=$(realpath -m "$1")
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
mkdir -p "$out" "$work"/{debs,base/etc/ssl/certs,base/tmp}

# In a namespace, even a failed build leaves nothing mounted.
buildah() { unshare --mount buildah --root "$work/storage" --runroot "$work/run" "$@"; }
# build NAME:TAG FLAG... CONTEXT
build() {
  buildah build --quiet --pull-never --isolation chroot --ulimit nofile=4096 --ulimit nproc=16384 --tag "localhost/$1" "${@:2}" >/dev/null
}
save() { rm -f "$out/${1/:/-}.tar" && buildah push --quiet "localhost/$1" "docker-archive:$out/${1/:/-}.tar:localhost/$1"; }

apt-cache depends --recurse --important dash coreutils grep python3-minimal | grep '^[a-z]' | grep -Ev '^(dpkg|tar)$' |
  (cd "$work/debs" && xargs apt-get download -qq -o APT::Sandbox::User=root)
for deb in "$work"/debs/*.deb; do dpkg -x "$deb" "$work/base"; done
rm -r "$work/base/usr/share"
cp /etc/ssl/certs/ca-certificates.crt "$work/base/etc/ssl/certs"
chmod 1777 "$work/base/tmp"
build base:1 --file - "$work" <<'END'
FROM scratch
COPY base /
ENV PATH=/usr/local/go/bin:/usr/local/bin:/usr/bin:/bin
END

go mod download
dockerfile=(--layers --build-arg "TARGETARCH=$(go env GOARCH)"
  --build-arg GO_IMAGE=localhost/go:1 --build-arg PYTHON_IMAGE=localhost/base:1
  --volume "$(go env GOROOT):/usr/local/go:ro" --volume "$(go env GOMODCACHE):/modules" --volume "$(go env GOCACHE):/cache")
build go:1 --file - "$work/debs" <<'END'
FROM localhost/base:1
ENV GOMODCACHE=/modules GOCACHE=/cache GOPROXY=off
END
build weft:1.0.0 "${dockerfile[@]}" --build-arg VERSION=1.0.0 .
build weft:1.1.0 "${dockerfile[@]}" --build-arg VERSION=1.1.0 .
build weft-python:1.1.0 "${dockerfile[@]}" --build-arg VERSION=1.1.0 --target python .

# A compiled package, as an archive and in a custom worker image.
python=$(basename "$work"/base/usr/bin/python3.*)
pip install --quiet --disable-pip-version-check --root-user-action ignore --only-binary :all: --no-compile \
  --python-version "${python#python}" --target "$work/custom/packages" xxhash==3.6.0
tar -C "$work/custom/packages" -czf "$out/packages.tar.gz" .
build weft-custom:1.1.0 --file - "$work/custom" <<END
FROM localhost/weft-python:1.1.0
COPY packages /usr/local/lib/$python/dist-packages
END

mkdir "$work/store"
cp "$(command -v weed)" "$work/store"
build seaweedfs:test --file - "$work/store" <<'END'
FROM localhost/base:1
COPY weed /usr/bin/weed
END

for image in weft:1.0.0 weft:1.1.0 weft-python:1.1.0 weft-custom:1.1.0 seaweedfs:test; do save $image; done
