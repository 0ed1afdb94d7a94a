package scheduler

import (
	"fmt"

	"github.com/weftmr/weft/api/platformpb"
)

// Resources is an amount of everything that the scheduler counts.
type Resources struct {
	MemoryMB, Millicores int64
}

// ResourcesOf converts a message, which may be nil.
func ResourcesOf(r *platformpb.Resources) Resources {
	return Resources{r.GetMemoryMb(), r.GetMillicores()}
}

// Proto converts to a message.
func (r Resources) Proto() *platformpb.Resources {
	return &platformpb.Resources{MemoryMb: r.MemoryMB, Millicores: r.Millicores}
}

// Plus adds.
func (r Resources) Plus(o Resources) Resources {
	return Resources{r.MemoryMB + o.MemoryMB, r.Millicores + o.Millicores}
}

// Minus subtracts.
func (r Resources) Minus(o Resources) Resources {
	return Resources{r.MemoryMB - o.MemoryMB, r.Millicores - o.Millicores}
}

// Max takes the greater amount of each resource.
func (r Resources) Max(o Resources) Resources {
	return Resources{max(r.MemoryMB, o.MemoryMB), max(r.Millicores, o.Millicores)}
}

// Min takes the lesser amount of each resource.
func (r Resources) Min(o Resources) Resources {
	return Resources{min(r.MemoryMB, o.MemoryMB), min(r.Millicores, o.Millicores)}
}

// Fits reports whether room has enough of every resource.
func (r Resources) Fits(room Resources) bool {
	return r.MemoryMB <= room.MemoryMB && r.Millicores <= room.Millicores
}

func (r Resources) String() string {
	return fmt.Sprintf("%d MB and %g vcores", r.MemoryMB, float64(r.Millicores)/1000)
}

// shareOf is the dominant share: the greatest fraction of any one resource.
func (r Resources) shareOf(total Resources) float64 {
	return max(float64(r.MemoryMB)/float64(max(total.MemoryMB, 1)), float64(r.Millicores)/float64(max(total.Millicores, 1)))
}
