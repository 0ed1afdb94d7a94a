# Chaos with partitions between network namespaces, and a disk that really fills. Needs root.
source "$(dirname "$0")/../tools.sh"
need_debian iproute2 nftables util-linux
go test -count=1 -tags netns ./e2e/chaos -runs 16
