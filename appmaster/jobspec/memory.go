package jobspec

import "github.com/weftmr/weft/mrruntime/settings"

// Bounds of the default sizes.
const (
	SmallestContainerMB = 128
	// Below SmallestUsefulTaskMB, fewer tasks do better than smaller ones.
	SmallestUsefulTaskMB = 256
	largestDefaultTaskMB = 2048
)

// TaskMemory lists the settings whose defaults follow from the nodes. A spec's
// SiteConf lacks them only if the job was submitted before any node had joined.
var TaskMemory = []settings.Setting[int]{settings.MapMemoryMB, settings.ReduceMemoryMB}

// TaskMemoryMB shares a node's memory out among its cores.
func TaskMemoryMB(memoryMB, millicores int64) int64 {
	return min(max(memoryMB/max(millicores/1000, 1), SmallestUsefulTaskMB), largestDefaultTaskMB)
}
