# Weft's results and files against those of real Hadoop and DuckDB.
source "$(dirname "$0")/../tools.sh"
need_hadoop
need_debian bzip2 zstd
need_python duckdb-cli==1.5.6

go test -count=1 -tags oracle ./e2e/oracle
