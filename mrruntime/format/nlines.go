package format

import (
	"context"
	"fmt"
)

// NLines is Lines with n lines to a map task, for input in which each line
// stands for much work. A compressed file goes to one task.
func NLines(n int) Input[int64, string] { return nLines{count: n} }

type nLines struct{ count int }

// Read takes a range that Split made, which starts exactly at a line.
func (nLines) Read(source *Source, yield func(int64, string) bool) error {
	return lineBytes{aligned: true}.Read(source, func(offset int64, line []byte) bool { return yield(offset, string(line)) })
}

func (n nLines) Split(_ context.Context, request SplitRequest) ([][]Range, error) {
	if n.count < 1 {
		return nil, fmt.Errorf("format.NLines needs at least 1 line to a task, not %d", n.count)
	}
	var splits [][]Range
	for _, rest := range request.Files {
		if rest.Length == 0 {
			continue
		}
		seen := 0
		cut := func(offset int64, _ []byte) bool {
			if seen > 0 && seen%n.count == 0 {
				piece := rest
				rest = piece.cutOff(offset)
				splits = append(splits, []Range{piece})
			}
			seen++
			return len(splits) <= MaxSplits
		}
		if !rest.Compressed() {
			if err := request.Inspect(rest, func(source *Source) error { return LineBytes.Read(source, cut) }); err != nil {
				return nil, err
			}
		}
		if splits = append(splits, []Range{rest}); len(splits) > MaxSplits {
			return nil, fmt.Errorf("at %d lines to a task, the input needs more than the limit of %d map tasks", n.count, MaxSplits)
		}
	}
	return splits, nil
}
