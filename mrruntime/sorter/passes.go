package sorter

import "context"

// passes merges more runs than can be read at once. It merges only neighbours,
// which keeps the order of ties, and chooses them by their number and buffer
// sizes alone, so that a combiner sees the same records wherever the runs lie.
type passes struct {
	ctx     context.Context
	options *Options
	scratch *scratch
	// memory is for the buffers of the runs in one merge.
	memory int64
}

// fanIn is how many of the first runs one merge can take.
func (p *passes) fanIn(runs []Run) int {
	var buffers int64
	for i, run := range runs {
		if buffers += run.Buffer; i >= 2 && (i == p.options.MergeFactor || buffers > p.memory) {
			return i
		}
	}
	return len(runs)
}

// narrow merges runs into spills until one merge can take them all, and reports
// that as progress between two fractions.
func (p *passes) narrow(runs []Run, combine bool, from, to float64) ([]Run, error) {
	for p.fanIn(runs) < len(runs) {
		// A pass is seldom followed by another, so each takes most of what is left.
		next := from + 0.8*(to-from)
		var err error
		if runs, err = p.pass(runs, combine, newPulse(p.ctx, p.options.Progress, from, next, countRecords(runs))); err != nil {
			return nil, err
		}
		from = next
	}
	return runs, nil
}

// pass rewrites no run twice, and none that the last merge has room for.
func (p *passes) pass(runs []Run, combine bool, pulse pulse) ([]Run, error) {
	var done []Run
	for len(runs) > 1 {
		count := p.fanIn(runs)
		if left := len(done) + len(runs); left <= p.options.MergeFactor {
			if p.fanIn(append(done, runs...)) == left {
				break
			}
		} else {
			count = min(count, left-p.options.MergeFactor+1)
		}
		merged, err := p.merge(runs[:count], p.scratch.newPath(), combine, pulse)
		if err != nil {
			return nil, err
		}
		done, runs = append(done, merged.Run), runs[count:]
	}
	return append(done, runs...), nil
}

// merge writes runs into one file, and removes the spills among them.
func (p *passes) merge(runs []Run, path string, combine bool, pulse pulse) (written, error) {
	group, err := open(p.options.files, runs)
	if err != nil {
		return written{}, err
	}
	defer func() {
		group.close()
		for _, run := range runs {
			if run.indexed {
				p.scratch.remove(run.Path)
			}
		}
	}()
	combiner := p.options.Combine
	if !combine {
		combiner = nil
	}
	return writeFile(p.options, path, func(w *writer, partition int) error {
		in, err := group.merge(partition, p.options.Order, pulse)
		if err != nil {
			return err
		}
		if in.total == 0 {
			return pulse(0)
		}
		return w.addMerged(in, combiner)
	})
}

func countRecords(runs []Run) (records int64) {
	for _, run := range runs {
		records += run.Records
	}
	return records
}
