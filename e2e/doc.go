// Package e2e tests Weft as its users meet it: through the weft binary, with
// real daemons and containers. Package harness runs them.
package e2e
