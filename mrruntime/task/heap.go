package task

import "runtime/metrics"

// heapPeaks tells the memory that an attempt needed from what the collector
// merely had no reason to free. One goroutine at a time may use it.
type heapPeaks struct{ held, live uint64 }

func (p *heapPeaks) sample() {
	samples := [...]metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/heap/objects:bytes"},
		{Name: "/memory/classes/heap/unused:bytes"},
		{Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples[:])
	var held uint64
	for _, class := range samples[1:] {
		held += class.Value.Uint64()
	}
	p.live, p.held = max(p.live, samples[0].Value.Uint64()), max(p.held, held)
}

func (p *heapPeaks) garbage() int64 { return max(int64(p.held)-int64(p.live), 0) }
