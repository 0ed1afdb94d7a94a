package scheduler

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"
)

// counts holds the amounts of named resources. It is a string so that it is an
// immutable, comparable value that costs nothing when empty. Each amount but
// zero has an entry, in order of name: eight bytes, the name, and a NUL.
type counts string

const amountBytes = 8

func countsOf(amounts map[string]int64) counts {
	if len(amounts) == 0 {
		return ""
	}
	var entries []byte
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		entries = appendCount(entries, name, amounts[name])
	}
	return counts(entries)
}

func appendCount(entries []byte, name string, amount int64) []byte {
	if amount == 0 {
		return entries
	}
	return append(append(binary.LittleEndian.AppendUint64(entries, uint64(amount)), name...), 0)
}

// cut takes off the first entry.
func (c counts) cut() (name string, amount int64, rest counts) {
	name, after, _ := strings.Cut(string(c[amountBytes:]), "\x00")
	return name, int64(binary.LittleEndian.Uint64([]byte(c[:amountBytes]))), counts(after)
}

func (c counts) all(yield func(name string, amount int64) bool) {
	for c != "" {
		name, amount, rest := c.cut()
		if !yield(name, amount) {
			return
		}
		c = rest
	}
}

func (c counts) toMap() map[string]int64 {
	if c == "" {
		return nil
	}
	return maps.Collect(c.all)
}

func (c counts) get(name string) int64 {
	for other, amount := range c.all {
		if other == name {
			return amount
		}
	}
	return 0
}

func (c counts) fits(room counts) bool {
	for name, amount := range c.all {
		if amount > room.get(name) {
			return false
		}
	}
	return true
}

// merge combines the two amounts of each name. It is split so that the usual
// case is inlined.
func (c counts) merge(o counts, combine func(a, b int64) int64) counts {
	if len(c)+len(o) == 0 {
		return ""
	}
	return c.mergeEntries(o, combine)
}

func (c counts) mergeEntries(o counts, combine func(a, b int64) int64) counts {
	names := make([]string, 0, 8)
	for name := range (c + o).all {
		names = append(names, name)
	}
	slices.Sort(names)
	entries := make([]byte, 0, 64)
	for _, name := range slices.Compact(names) {
		entries = appendCount(entries, name, combine(c.get(name), o.get(name)))
	}
	return counts(entries)
}
