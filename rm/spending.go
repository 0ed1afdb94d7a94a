package rm

import (
	"time"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/rm/scheduler"
)

// spending sums up over time what an application holds. It is sampled at each
// tick, so that granting a container costs no more for it.
type spending struct {
	until                       time.Duration
	mbSeconds, millicoreSeconds float64
}

func (s *spending) add(held scheduler.Resources, now time.Duration) {
	seconds := (now - s.until).Seconds()
	s.until = now
	s.mbSeconds += float64(held.MemoryMB) * seconds
	s.millicoreSeconds += float64(held.Millicores) * seconds
}

func (s *spending) total() *platformpb.Resources {
	return &platformpb.Resources{MemoryMb: int64(s.mbSeconds), Millicores: int64(s.millicoreSeconds)}
}
