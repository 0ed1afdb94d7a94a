package scheduler

import (
	"fmt"
	"math"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
)

// Resources is an amount of everything that the scheduler counts. Equal
// amounts are ==.
type Resources struct {
	MemoryMB, Millicores int64
	named                counts
}

// ResourcesOf converts a message, which may be nil.
func ResourcesOf(r *platformpb.Resources) Resources {
	return Resources{r.GetMemoryMb(), r.GetMillicores(), countsOf(r.GetNamed())}
}

// Proto converts to a message.
func (r Resources) Proto() *platformpb.Resources {
	return &platformpb.Resources{MemoryMb: r.MemoryMB, Millicores: r.Millicores, Named: r.named.toMap()}
}

// Plus adds.
func (r Resources) Plus(o Resources) Resources {
	return Resources{r.MemoryMB + o.MemoryMB, r.Millicores + o.Millicores, r.named.merge(o.named, plus)}
}

// Minus subtracts.
func (r Resources) Minus(o Resources) Resources {
	return Resources{r.MemoryMB - o.MemoryMB, r.Millicores - o.Millicores, r.named.merge(o.named, minus)}
}

// Max takes the greater amount of each resource.
func (r Resources) Max(o Resources) Resources {
	return Resources{max(r.MemoryMB, o.MemoryMB), max(r.Millicores, o.Millicores), r.named.merge(o.named, greater)}
}

// Min takes the lesser amount of each resource.
func (r Resources) Min(o Resources) Resources {
	return Resources{min(r.MemoryMB, o.MemoryMB), min(r.Millicores, o.Millicores), r.named.merge(o.named, lesser)}
}

func plus(a, b int64) int64    { return a + b }
func minus(a, b int64) int64   { return a - b }
func greater(a, b int64) int64 { return max(a, b) }
func lesser(a, b int64) int64  { return min(a, b) }

// each applies a function to the amount of every resource.
func (r Resources) each(change func(int64) int64) Resources {
	return Resources{change(r.MemoryMB), change(r.Millicores), r.named.merge("", func(a, _ int64) int64 { return change(a) })}
}

// ofKinds leaves out the countable resources that another amount has none of.
func (r Resources) ofKinds(o Resources) Resources {
	r.named = r.named.merge(o.named, func(own, other int64) int64 { return own * min(other, 1) })
	return r
}

// times rounds down, but not for want of floating-point precision.
func (r Resources) times(factor float64) Resources {
	return r.each(func(amount int64) int64 { return int64(math.Floor(float64(amount)*factor + 1e-6)) })
}

// Fits reports whether room has enough of every resource that r needs. A lack
// of some other one does not matter.
func (r Resources) Fits(room Resources) bool {
	return r.MemoryMB <= room.MemoryMB && r.Millicores <= room.Millicores && (r.named == "" || r.named.fits(room.named))
}

// lacksOnlyNamed reports whether r would fit but for a countable resource.
func (r Resources) lacksOnlyNamed(room Resources) bool {
	return !r.Fits(room) && r.ofKinds(Resources{}).Fits(room)
}

// shareOf is the dominant share: the greatest fraction of any one resource.
func (r Resources) shareOf(total Resources) float64 {
	share := max(fraction(r.MemoryMB, total.MemoryMB), fraction(r.Millicores, total.Millicores))
	for name, amount := range r.named.all {
		share = max(share, fraction(amount, total.named.get(name)))
	}
	return share
}

func fraction(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

func (r Resources) String() string {
	parts := []string{fmt.Sprintf("%d MB", r.MemoryMB), fmt.Sprintf("%g vcores", vcores(r.Millicores))}
	for name, amount := range r.named.all {
		parts = append(parts, fmt.Sprintf("%d %s", amount, name))
	}
	last := len(parts) - 1
	return strings.Join(parts[:last], ", ") + " and " + parts[last]
}

func vcores(millicores int64) float64 { return float64(millicores) / 1000 }

// shortage names a resource for which used leaves no room for r under a
// limit, as "8 of 8 vcores".
func (r Resources) shortage(used, limit Resources) string {
	room := limit.Minus(used)
	for name, amount := range r.named.all {
		if amount > room.named.get(name) {
			return fmt.Sprintf("%d of %d %s", used.named.get(name), limit.named.get(name), name)
		}
	}
	if r.Millicores > room.Millicores {
		return fmt.Sprintf("%g of %g vcores", vcores(used.Millicores), vcores(limit.Millicores))
	}
	return fmt.Sprintf("%d of %d MB", used.MemoryMB, limit.MemoryMB)
}

// Lacks names a countable resource that r needs and room has none of, or is "".
func (r Resources) Lacks(room Resources) string {
	for name := range r.named.all {
		if room.named.get(name) <= 0 {
			return name
		}
	}
	return ""
}

// shape is what a container needs of its node.
type shape struct {
	size   Resources
	labels api.Selector
}

func (sh shape) String() string {
	if sh.labels == "" {
		return sh.size.String()
	}
	return fmt.Sprintf("%v on nodes with %s", sh.size, sh.labels)
}
