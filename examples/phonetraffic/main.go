// Phonetraffic adds up each phone's traffic, then ranks the phones of each
// number prefix in a part file of their own. An input line holds a number, the
// bytes sent and the bytes received.
//
//	weft run ./examples/phonetraffic -i examples/phonetraffic/testdata -o out
package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weftmr/weft/mrruntime/mr"
)

type traffic struct{ Up, Down, Total int64 }

type usage struct {
	Phone   string
	Traffic traffic
}

// Each prefix gets a part, and all other numbers share the last.
var prefixes = []string{"136", "137", "138", "139"}

var job = mr.Pipeline("phonetraffic",
	mr.New("sum", mr.Map(parse), nil).Fold(add),
	mr.New("rank", mr.Map(asKey), nil).SortBy(heaviestFirst).Partition(byPrefix).Reducers(len(prefixes)+1),
)

func main() { mr.Main(job) }

func parse(ctx *mr.Context, _ int64, line string, emit mr.Emit[string, traffic]) error {
	if strings.TrimSpace(line) == "" {
		return nil
	}
	var phone string
	var up, down int64
	if _, err := fmt.Sscanf(line+"\n", "%s %d %d\n", &phone, &up, &down); err != nil {
		return ctx.Skip(line, fmt.Errorf("not a number, bytes up and bytes down: %w", err))
	}
	emit(phone, traffic{up, down, up + down})
	return nil
}

func add(a, b traffic) traffic { return traffic{a.Up + b.Up, a.Down + b.Down, a.Total + b.Total} }

func asKey(_ *mr.Context, phone string, sum traffic, emit mr.Emit[usage, mr.None]) error {
	emit(usage{phone, sum}, mr.None{})
	return nil
}

func heaviestFirst(a, b usage) int {
	return cmp.Or(cmp.Compare(b.Traffic.Total, a.Traffic.Total), cmp.Compare(b.Traffic.Down, a.Traffic.Down))
}

func byPrefix(key usage, _ mr.None, _ int) int {
	if i := slices.IndexFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key.Phone, prefix) }); i >= 0 {
		return i
	}
	return len(prefixes)
}
