// Package chaos sorts a seeded input on three ResourceManagers and three nodes
// while it kills, pauses and cuts off their processes. The output must be the
// right bytes, and nothing may be left behind.
//
// A seed fixes the input and the faults: their kinds, the points of the job at
// which they strike, and how long they last. The job waits at each such point
// until its fault has struck. The order of everything else is the machine's.
//
//	go test ./e2e/chaos -v -first 17 -runs 1
//
// With the tag netns, which needs root, each daemon gets a network namespace of
// its own, and the faults include partitions.
package chaos
