# Linters read all code; type checkers read the source that ships.
source "$(dirname "$0")/../tools.sh"
need_go github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
need_python ruff mypy

go mod tidy -diff
# A suite's tests have its name as their build tag.
tags=qemu,$(basename -s .sh .ci/suites/*.sh | grep -vx race | paste -sd,)
golangci-lint run --build-tags "$tags"
go vet ./...
GOOS=darwin GOARCH=arm64 go vet ./cmd/weft ./examples/...

ruff check --no-cache .
git ls-files '*.py' ':!e2e' ':!*_test.py' | xargs --no-run-if-empty mypy --strict --ignore-missing-imports --cache-dir=/dev/null --scripts-are-modules
