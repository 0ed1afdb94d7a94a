# The end-to-end tests build weft with the race detector too.
source "$(dirname "$0")/../tools.sh"
command -v gcc >/dev/null || need_debian gcc libc6-dev

CGO_ENABLED=1 go test -race ./...
