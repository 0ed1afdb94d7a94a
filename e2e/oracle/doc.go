// Package oracle checks Weft against programs that it must agree with: Hadoop
// for jobs and file formats, and DuckDB for Parquet. Its tests need the build
// tag oracle, a JDK, Maven, duckdb, bzip2 and zstd. Run them with
// .ci/suites/oracle.sh.
package oracle
