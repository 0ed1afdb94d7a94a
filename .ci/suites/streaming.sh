#!/usr/bin/env bash
# Streaming jobs beside real Hadoop, and real mrjob on Weft.
source "$(dirname "$0")/../tools.sh"

need_hadoop
# mrjob imports pipes and distutils, which these supply on Python 3.13 and later.
need_python mrjob==0.7.4 setuptools 'standard-pipes; python_version >= "3.13"'
go test -count=1 -tags streaming ./e2e/streaming
