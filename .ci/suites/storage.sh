# Storage, whole jobs and chaos against real S3 and HDFS servers on loopback.
source "$(dirname "$0")/../tools.sh"
need_hadoop
need_conda weed seaweedfs=4.18

go test -count=1 -tags storage ./e2e/storage
