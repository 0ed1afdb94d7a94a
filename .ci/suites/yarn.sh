#!/usr/bin/env bash
# The real yarn-api-client on Weft, beside a real ResourceManager and history server.
source "$(dirname "$0")/../tools.sh"
need_hadoop
need_python yarn-api-client==1.0.3

go test -count=1 -tags yarn ./e2e/yarn
