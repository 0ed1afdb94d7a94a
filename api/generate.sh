#!/bin/sh
# Regenerates the Go code of the .proto files named, or of all of them.
set -eu
cd "$(dirname "$0")"
paths=
for file in "$@"; do paths="$paths --path $file"; done
# shellcheck disable=SC2086 # one word for each flag and path
go run github.com/bufbuild/buf/cmd/buf@v1.75.0 generate $paths
