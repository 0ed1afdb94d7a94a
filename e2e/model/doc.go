// Package model tests the MapReduce model through the weft command. Each case
// runs on a cluster, in uber mode and locally, and must give the same bytes and
// record counters in all three.
package model
