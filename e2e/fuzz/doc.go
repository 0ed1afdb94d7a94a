// Package fuzz feeds arbitrary bytes to the parsers of what users send to the
// daemons. The readers of input files are fuzzed in mrruntime/format. `go test`
// runs only the seeds; .ci/fuzz.sh searches.
package fuzz
