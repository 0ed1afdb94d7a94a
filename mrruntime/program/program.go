// Package program is the line between the framework and a job's code. The SDK
// implements Program; the local runner calls it directly, and the task host
// calls it in a child process.
package program

import (
	"context"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/weftmr/weft/api/mrpb"
)

// Program is a job's code with the runtime around it. Both methods turn a
// panic in that code into a failure, and return soon after ctx is done.
type Program interface {
	// Plan resolves one step's settings, splits its input and samples it.
	Plan(ctx context.Context, request *mrpb.PlanRequest) (*mrpb.Plan, error)
	// Run carries out one attempt. Attempts may run at the same time.
	Run(ctx context.Context, attempt *mrpb.Attempt, umbilical Umbilical) *mrpb.Result
}

// Umbilical is a running attempt's link to its AppMaster. It is safe for
// concurrent use.
type Umbilical interface {
	// Report shows that the attempt is getting on. One that does not report
	// within the task timeout is failed.
	Report(progress *mrpb.Progress)
	// NextMapOutputs waits for the map outputs announced since the last call.
	NextMapOutputs(ctx context.Context) ([]*mrpb.MapOutput, error)
	// FetchFailed asks for replacements, which NextMapOutputs will deliver.
	FetchFailed(failure *mrpb.FetchFailure)
}

// InputDigest hashes the digests of all maps, in map order. Reducers that
// report the same one have read the same output of every map.
func InputDigest(mapDigests []uint64) uint64 {
	joined := make([]byte, 0, 8*len(mapDigests))
	for _, digest := range mapDigests {
		joined = binary.LittleEndian.AppendUint64(joined, digest)
	}
	return xxh3.Hash(joined)
}
