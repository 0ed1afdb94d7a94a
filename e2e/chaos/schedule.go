//go:build linux

package chaos

import (
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/weftmr/weft/e2e/harness"
)

const (
	faultsPerRun = 4
	// forGood is a fault that is repaired only after the job has ended.
	forGood = time.Hour
	// lateness bounds how long after its gate has opened the last fault strikes,
	// which spreads it over the commit.
	lateness = 40 * time.Millisecond
	// victimPatience is how long a gate stays shut for a fault whose victims are
	// all gone, or held by earlier faults.
	victimPatience = 5 * time.Second
)

// fault strikes when the job reaches its gate.
type fault struct {
	kind
	gate   string
	delay  time.Duration
	lasts  time.Duration
	random *rand.Rand

	// reached and struck are zero until that has happened.
	reached, struck time.Time
	// heal is set for as long as the fault lasts.
	heal func()
	// settled is set once the fault has struck or missed.
	settled bool
}

func (f *fault) String() string {
	return fmt.Sprintf("%s at %s+%v for %v", f.name, f.gate, f.delay, f.lasts)
}

func planFaults(random *rand.Rand, kinds []kind) []*fault {
	gates := []string{"plan"}
	for i := range mapCount {
		gates = append(gates, fmt.Sprint("map-", i))
	}
	for i := range reducers - 1 {
		gates = append(gates, fmt.Sprint("reduce-", i))
	}
	random.Shuffle(len(gates), func(i, j int) { gates[i], gates[j] = gates[j], gates[i] })
	gates[faultsPerRun-1] = fmt.Sprint("reduce-", reducers-1)

	var faults []*fault
	lost := map[string]bool{always: true}
	for _, gate := range gates[:faultsPerRun] {
		f := &fault{
			kind:   pick(random, kinds),
			gate:   gate,
			lasts:  pick(random, []time.Duration{silenceTimeout / 10, silenceTimeout * 3 / 2, forGood}),
			random: rand.New(rand.NewPCG(random.Uint64(), 0)),
		}
		if f.lasts == forGood && f.needsHealing != "" {
			if lost[f.needsHealing] {
				f.lasts = silenceTimeout
			}
			lost[f.needsHealing] = true
		}
		faults = append(faults, f)
	}
	faults[faultsPerRun-1].delay = time.Duration(random.Int64N(int64(lateness)))
	return faults
}

// advance takes a fault as far as the job and the clock allow.
func (f *fault) advance(c *cluster, job *harness.Command) {
	gate := "gates/" + f.gate
	switch {
	case f.heal != nil && time.Since(f.struck) >= f.lasts:
		f.repair(c)
	case f.settled || !c.Exists(gate+".reached"):
	case f.delay > 0:
		f.open(c)
		time.Sleep(f.delay)
		f.try(c, job)
	default:
		if f.reached.IsZero() {
			f.reached = time.Now()
		}
		if f.try(c, job) || time.Since(f.reached) > victimPatience {
			f.open(c)
		}
	}
}

func (f *fault) open(c *cluster) {
	f.settled = true
	must(c.t, os.Remove(c.Path("gates/"+f.gate)))
}

// try reports whether the fault found a victim. It has landed only if the job
// had still not ended by then.
func (f *fault) try(c *cluster, job *harness.Command) bool {
	if f.heal = f.strike(c, f.random); f.heal != nil && !job.Ended() {
		f.struck = time.Now()
		c.t.Logf("%s struck: %v", f.struck.Format(time.StampMilli), f)
	}
	return f.heal != nil
}

func (f *fault) repair(c *cluster) {
	if f.heal != nil {
		c.t.Logf("%s repaired: %v", time.Now().Format(time.StampMilli), f)
		f.heal()
		f.heal = nil
	}
}
