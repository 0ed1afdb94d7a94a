# Weft as installed from a release archive and from a clone.
source "$(dirname "$0")/../tools.sh"
need_debian git systemd
need_conda helm kubernetes-helm

# The release's flags, so that all builds share their compiled packages.
CGO_ENABLED=0 GOFLAGS=-trimpath go test -count=1 -tags release ./e2e/release
