package rm

import (
	"context"
	"slices"
	"time"
)

// UsagePeriod is the time that one Usage covers.
const UsagePeriod = 5 * time.Second

const usageKept = int(time.Hour / UsagePeriod)

// Usage is the most that the cluster had, and the most that was used, in one period.
type Usage struct {
	Start                      time.Time
	MemoryMB, UsedMemoryMB     int64
	Millicores, UsedMillicores int64
}

// Usage returns up to an hour of periods, oldest first. A new leader starts afresh.
func (s *Server) Usage(ctx context.Context) ([]Usage, error) {
	var usage []Usage
	err := s.inspect(ctx, func(l *leader) {
		l.sampleUsage()
		usage = slices.Clone(l.usage)
	})
	return usage, err
}

func (l *leader) sampleUsage() {
	start := time.Now().Truncate(UsagePeriod)
	if len(l.usage) == 0 || start.After(l.usage[len(l.usage)-1].Start) {
		l.usage = append(l.usage[max(len(l.usage)+1-usageKept, 0):], Usage{Start: start})
	}
	now, peak := l.cluster(), &l.usage[len(l.usage)-1]
	peak.MemoryMB, peak.UsedMemoryMB = max(peak.MemoryMB, now.Capacity.MemoryMb), max(peak.UsedMemoryMB, now.Used.MemoryMb)
	peak.Millicores, peak.UsedMillicores = max(peak.Millicores, now.Capacity.Millicores), max(peak.UsedMillicores, now.Used.Millicores)
}
