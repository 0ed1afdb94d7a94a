// Package yarn drives Weft and real Hadoop daemons with the same yarn-api-client
// script, and compares their answers. Its tests are behind the build tag "yarn",
// and .ci/suites/yarn.sh installs what they need.
package yarn
