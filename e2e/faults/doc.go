// Package faults breaks one thing at a time in a real cluster, at a chosen point
// of a job, and checks the remedy as well as the result.
package faults
