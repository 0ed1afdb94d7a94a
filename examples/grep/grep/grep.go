// Package grep finds lines. It is also the built-in job of that name.
package grep

import (
	"iter"
	"regexp"

	"github.com/weftmr/weft/mrruntime/mr"
)

// Job writes the lines that match the parameter "pattern". It has no reducers,
// so nothing is sorted and the lines keep their order.
var Job = mr.New("grep", mr.MapAll(search), nil).Reducers(0)

func search(ctx *mr.Context, lines iter.Seq2[int64, []byte], emit mr.Emit[mr.None, []byte]) error {
	pattern, err := mr.Param[regexp.Regexp](ctx, "pattern")
	if err != nil {
		return err
	}
	for _, line := range lines {
		if pattern.Match(line) {
			emit(mr.None{}, line)
		}
	}
	return nil
}
