#!/bin/sh
# Regenerates the Go code of the .proto files named, or of all of them.
# Needs protoc, protoc-gen-go and protoc-gen-go-grpc.
set -eu
cd "$(dirname "$0")"
[ $# -gt 0 ] || set -- ./*pb/*.proto
PATH="$PATH:$(go env GOPATH)/bin" protoc -I. \
  --go_out=. --go_opt=paths=source_relative \
  --go-grpc_out=. --go-grpc_opt=paths=source_relative "$@"
