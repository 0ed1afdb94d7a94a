package sorter

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
)

// Merger reads several sorted runs as one.
//
// Ties: of records with equal keys, those of an earlier run come first, and
// those of one run keep their order.
//
// Lifetime: Key and Value point into a run's buffer. They are valid until the
// next call of Next.
//
// The runs play a knockout tournament, in which each match remembers its loser.
// When the winner moves on to its next record, it replays only its own matches:
// one comparison per level, mostly of prefixes. Every call of Next takes exactly
// one record from one run, whatever the comparisons say.
type Merger struct {
	cursors []cursor
	// losers is a binary heap's layout from index 1, with cursor i as the leaf
	// len(cursors)+i. It is nil before the first Next.
	losers  []contender
	winner  uint64
	current *cursor
	// custom has a slot for each cursor, unless keys are in byte order.
	custom Slots

	pulse pulse
	// Counts of records: in all, returned, and returned at the last pulse.
	total, taken, pulsed int64
	err                  error
}

// A cursor is a position in one run. It holds offsets rather than slices, so
// that moving it writes no pointer.
type cursor struct {
	source blockSource
	block  []byte
	// The parts of the current record, in block.
	start, key, value, end int
}

// A contender is a run with the first fifteen bytes of its current key: eight in
// head, and seven and the key's length in rest. That is enough to tell apart most
// keys that start with an integer. Under a custom order, all but the exhausted are equal.
type contender struct {
	head uint64
	rest uint64
	run  uint64
}

const (
	// exhausted, as head and rest, is greater than any key.
	exhausted = math.MaxUint64
	// undecided is the length of any longer key, and leaves the order to the keys.
	undecided = 16
	// streamsFollowed is about how many runs a processor reads ahead in by itself.
	streamsFollowed = 32
)

// contenderMasks keeps the bytes of a key of each length, counted up to undecided.
var contenderMasks = func() (masks [undecided + 1]contender) {
	for size := range masks {
		masks[size] = contender{head: ^(math.MaxUint64 >> (8 * size)), rest: ^(math.MaxUint64 >> (8 * min(max(size-8, 0), 7)))}
	}
	return masks
}()

func newMerger(sources []blockSource, records int64, order Order, pulse pulse) *Merger {
	m := &Merger{cursors: make([]cursor, len(sources)), pulse: pulse, total: records}
	for i, source := range sources {
		m.cursors[i].source = source
	}
	if order != nil && len(sources) > 1 {
		m.custom = order(len(sources))
	}
	return m
}

// Next moves to the next record. It returns false at the end or on an error.
func (m *Merger) Next() bool {
	if m.current == nil {
		return m.start()
	}
	best, losers := m.advance(m.winner), m.losers
	for node := (uint64(len(losers)) + best.run) / 2; node > 0; node /= 2 {
		other := losers[node]
		// The outcome cannot be predicted, so the swap is a mask, not a branch.
		swap := -other.before(best)
		if other.ties(best) {
			swap = -m.breakTie(other, best)
		}
		heads, rests, runs := (other.head^best.head)&swap, (other.rest^best.rest)&swap, (other.run^best.run)&swap
		losers[node] = contender{other.head ^ heads, other.rest ^ rests, other.run ^ runs}
		best = contender{best.head ^ heads, best.rest ^ rests, best.run ^ runs}
	}
	return m.crown(best)
}

// Key is the current record's key.
func (m *Merger) Key() []byte { return m.current.currentKey() }

// Value is the current record's value.
func (m *Merger) Value() []byte {
	c := m.current
	return c.block[c.value:c.end:c.end]
}

// Err is what made Next return false, if it was not the end.
func (m *Merger) Err() error { return m.err }

// Fraction is the share of the records that Next has returned.
func (m *Merger) Fraction() float64 { return float64(m.taken) / float64(max(m.total, 1)) }

func (m *Merger) encoded() []byte { return m.current.block[m.current.start:m.current.end] }

func (c *cursor) currentKey() []byte { return c.block[c.key:c.value:c.value] }

// start plays the first tournament, unless the merge is already over.
func (m *Merger) start() bool {
	if m.losers != nil || len(m.cursors) == 0 {
		return false
	}
	m.losers = make([]contender, len(m.cursors))
	return m.crown(m.play(1))
}

// play returns the winner below a node.
func (m *Merger) play(node int) contender {
	if run := node - len(m.cursors); run >= 0 {
		return m.advance(uint64(run))
	}
	winner, loser := m.play(2*node), m.play(2*node+1)
	swap := loser.before(winner)
	if loser.ties(winner) {
		swap = m.breakTie(loser, winner)
	}
	if swap == 1 {
		winner, loser = loser, winner
	}
	m.losers[node] = loser
	return winner
}

func (m *Merger) crown(best contender) bool {
	if best.rest == exhausted || m.err != nil {
		m.current = nil
		return false
	}
	m.winner, m.current = best.run, &m.cursors[best.run]
	m.taken++
	return true
}

// before returns 1 if a comes before b, and else 0, unless they tie.
func (a contender) before(b contender) uint64 {
	_, borrow := bits.Sub64(a.run, b.run, 0)
	_, borrow = bits.Sub64(a.rest, b.rest, borrow)
	_, borrow = bits.Sub64(a.head, b.head, borrow)
	return borrow
}

// ties reports whether only the whole keys can say which comes first.
func (a contender) ties(b contender) bool {
	return (a.head^b.head)|(a.rest^b.rest)|uint64(byte(a.rest^undecided)) == 0
}

// breakTie is before for contenders that tie.
func (m *Merger) breakTie(a, b contender) uint64 {
	var order int
	if m.custom.Compare == nil {
		order = bytes.Compare(m.cursors[a.run].currentKey(), m.cursors[b.run].currentKey())
	} else {
		order = m.custom.Compare(int(a.run), int(b.run))
	}
	if order == 0 {
		order = int(a.run - b.run)
	}
	return uint64(order) >> 63
}

// advance moves a cursor to its next record.
func (m *Merger) advance(run uint64) contender {
	c := &m.cursors[run]
	if c.end == len(c.block) && !m.load(c) {
		return contender{exhausted, exhausted, run}
	}
	start := c.end
	key, value, end := parseRecord(c.block[start:])
	c.start, c.key, c.value, c.end = start, start+key, start+value, start+end
	if len(m.cursors) > streamsFollowed {
		next := [...]int{c.end}
		prefetch(c.block, next[:], maxPrefetchSpan)
	}
	if m.custom.Hold != nil {
		m.custom.Hold(int(run), c.currentKey())
		return contender{0, undecided, run}
	}
	window, size := (*[prefixSlack]byte)(c.block[c.key:c.key+prefixSlack]), min(uint64(value-key), undecided)
	mask := &contenderMasks[size]
	return contender{binary.BigEndian.Uint64(window[:8]) & mask.head, binary.BigEndian.Uint64(window[8:])&mask.rest | size, run}
}

func (m *Merger) load(c *cursor) bool {
	if m.err == nil {
		m.err = m.pulse(int(m.taken - m.pulsed))
		m.pulsed = m.taken
	}
	if m.err == nil {
		c.block, m.err = c.source.nextBlock()
		c.end = 0
	}
	return m.err == nil && len(c.block) > 0
}
