// Package storage tests Weft against real S3 and HDFS servers. Run it with
// .ci/suites/storage.sh.
package storage
