#!/usr/bin/env bash
# The web UI in Chromium, each diagnosis from a real job, and the alert rules under promtool.
source "$(dirname "$0")/../tools.sh"

need_debian chromium
if ! command -v promtool >/dev/null; then
  # Installing the package that has promtool would start a Prometheus server.
  apt-get update -qq
  (cd "$tools" && apt-get download -qq prometheus && dpkg-deb -x prometheus_*.deb prometheus && cp prometheus/usr/bin/promtool bin/)
fi
need_python playwright pytest
go test -count=1 -tags browser ./e2e/browser
