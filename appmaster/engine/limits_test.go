package engine

import (
	"fmt"
	"testing"

	"github.com/weftmr/weft/api/mrpb"
)

func TestCountersAreLimitedAcrossTasks(t *testing.T) {
	counting := func(from, to int) *mrpb.Result {
		result := new(mrpb.Result)
		for i := from; i < to; i++ {
			result.Counters = append(result.Counters, &mrpb.Counter{Group: "user", Name: fmt.Sprint(i), Value: 1})
		}
		return result
	}
	h := start(t, 3, 0, nil)
	h.grant("a", "a", "a")
	h.finish("m0_0", counting(0, maxCounters))
	h.finish("m1_0", counting(0, maxCounters))
	h.wantRunning("m2_0")
	h.finish("m2_0", counting(maxCounters, maxCounters+1))
	h.wantFailure("limit of 10000 counters", "user/10000")
}
