# The end-to-end tests build weft with the race detector too.
source "$(dirname "$0")/../tools.sh"
command -v gcc >/dev/null || need_debian gcc libc6-dev

# These two take minutes more, on code that the others have already run.
mapfile -t packages < <(go list ./... | grep -v -e /e2e/model -e /e2e/faults)
CGO_ENABLED=1 go test -race "${packages[@]}"
