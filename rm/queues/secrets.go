package queues

import (
	"maps"
	"slices"

	"github.com/weftmr/weft/api/platformpb"
)

// SecretsOf returns the sealed secrets of an application's containers. A queue's
// override its ancestors', and the application's override all.
func (t Tree) SecretsOf(spec *platformpb.ApplicationSpec) map[string][]byte {
	sealed := map[string][]byte{}
	if !spec.Moved {
		for _, queue := range slices.Backward(t.Lineage(spec.Queue)) {
			maps.Copy(sealed, queue.Secrets)
		}
	}
	maps.Copy(sealed, spec.Secrets)
	return sealed
}
