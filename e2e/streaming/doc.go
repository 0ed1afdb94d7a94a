// Package streaming runs the same Streaming command lines on real Hadoop and on
// Weft, and runs real mrjob on Weft. Its tests are behind the build tag
// "streaming", and .ci/suites/streaming.sh installs what they need.
package streaming
