#!/usr/bin/env bash
# The web UI in Chromium, each diagnosis from a real job, and the alert rules under promtool.
source "$(dirname "$0")/../tools.sh"

need_debian chromium
need_conda promtool prometheus
need_python playwright pytest
go test -count=1 -tags browser ./e2e/browser
