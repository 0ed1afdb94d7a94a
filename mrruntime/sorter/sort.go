package sorter

import (
	"bytes"
	"math"
	"math/bits"
	"slices"
)

const (
	// maxDigitBits keeps a radix pass's counts and write positions in the cache.
	maxDigitBits = 11
	// insertionLimit is the most entries for which a radix pass is not worth it.
	insertionLimit = 24
	// maxRefills bounds the work on keys that part from each other only a few
	// at a time. Beyond it, comparing them is quicker.
	maxRefills = 24
	// maxChunks is about how many chunks are merged under a custom order.
	maxChunks = 64
	// pulseEntries is the least work that is worth a pulse.
	pulseEntries = 4096
)

// An entrySorter sorts the entries of a batch. Every step of it is stable.
type entrySorter struct {
	arena
	// spare is at least as long as the entries to sort.
	spare []entry
	pulse pulse
	// err is the pulse's, and cuts the sort short.
	err error
}

// sort puts entries in byte order.
func (s *entrySorter) sort(entries []entry) {
	const twoBytes = 16
	depth := 0
	if bits.LeadingZeros64(varyingBits(entries)) >= twoBytes {
		// Integers and dates begin alike. A refill is cheap now, while the
		// entries still follow their records.
		depth = s.refill(entries, 0)
	}
	s.radixSort(entries, depth, 0)
}

// sortChunks sorts entries a chunk at a time, and leaves the chunks to be
// merged. A chunk's decoded keys take little memory, and stay in the cache.
func (s *entrySorter) sortChunks(entries []entry, order Order) (chunks [][]entry) {
	size := max(len(entries)/maxChunks, int(math.Sqrt(float64(len(entries)))), 1)
	slots := order(size)
	for chunk := range slices.Chunk(entries, size) {
		for i := range chunk {
			slots.Hold(i, s.key(chunk[i], 0))
			chunk[i].prefix = prefix(i)
		}
		s.mergeSort(chunk, slots.Compare)
		chunks = append(chunks, chunk)
	}
	return chunks
}

// stopped is called before work on some entries.
func (s *entrySorter) stopped(entries []entry) bool {
	if len(entries) >= pulseEntries && s.err == nil {
		s.err = s.pulse(0)
	}
	return s.err != nil
}

func varyingBits(entries []entry) uint64 {
	var varying prefix
	for i := range entries {
		varying |= entries[i].prefix ^ entries[0].prefix
	}
	return uint64(varying)
}

// radixSort sorts entries whose keys agree before depth, and whose prefixes
// were taken from there. Each pass splits them by the first bits that vary.
func (s *entrySorter) radixSort(entries []entry, depth, refills int) {
	if len(entries) <= insertionLimit {
		insertionSort(entries)
		s.sortTies(entries, depth, refills)
		return
	}
	if s.stopped(entries) {
		return
	}
	varying := varyingBits(entries)
	if varying == 0 {
		s.sortDeeper(entries, depth, refills)
		return
	}
	width := min(bits.Len(uint(len(entries))), maxDigitBits)
	shift := max(bits.Len64(varying)-width, 0)
	s.distribute(entries, uint(shift), uint(width), depth, refills)
}

// distribute sorts entries into buckets by one digit, and then sorts each bucket.
func (s *entrySorter) distribute(entries []entry, shift, width uint, depth, refills int) {
	var table [1 << maxDigitBits]uint32
	mask := prefix(1<<width-1) % prefix(len(table))
	shift %= 64 // spares the loops a check
	for i := range entries {
		table[entries[i].prefix>>shift&mask]++
	}
	buckets := table[:mask+1]
	countsToStarts(buckets)
	spare := s.spare[:len(entries)]
	for _, e := range entries {
		next := &table[e.prefix>>shift&mask]
		spare[*next] = e
		*next++
	}
	copy(entries, spare)

	// Small buckets that lie side by side are finished together.
	var small, start uint32
	for _, end := range buckets {
		if end-start > insertionLimit {
			insertionSort(entries[small:start])
			s.sortTies(entries[small:start], depth, refills)
			s.radixSort(entries[start:end], depth, refills)
			small = end
		}
		start = end
	}
	insertionSort(entries[small:])
	s.sortTies(entries[small:], depth, refills)
}

func insertionSort(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].prefix > e.prefix; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}

// sortTies finishes entries that are in the order of their prefixes.
func (s *entrySorter) sortTies(entries []entry, depth, refills int) {
	fetched := 0
	for start := 0; start < len(entries); {
		end := start + 1
		for end < len(entries) && entries[end].prefix == entries[start].prefix {
			end++
		}
		if end-start > 1 && !entries[start].prefix.whole() {
			// Where there is one tie there are likely more.
			if start >= fetched {
				s.prefetch(entries, start)
				fetched = start + prefetchGroup
			}
			s.sortDeeper(entries[start:end], depth, refills)
		}
		start = end
	}
}

// sortDeeper sorts entries with one prefix by what follows it.
func (s *entrySorter) sortDeeper(entries []entry, depth, refills int) {
	if entries[0].prefix.whole() {
		return
	}
	depth += prefixSize
	if refills == maxRefills {
		s.comparisonSort(entries, depth)
		return
	}
	s.radixSort(entries, s.refill(entries, depth), refills+1)
}

// refill takes new prefixes of keys that agree before depth, from the first
// byte at which any two differ, and returns that byte's depth.
func (s *entrySorter) refill(entries []entry, depth int) int {
	shared := s.key(entries[0], depth)
	// The entries before stale were filled while shared was longer.
	stale := 0
	for i := range entries {
		if i%prefetchGroup == 0 {
			s.prefetch(entries, i+prefetchGroup)
		}
		key := s.key(entries[i], depth)
		if length := sharedLength(shared, key); length < len(shared) {
			shared, stale = shared[:length], i
		}
		entries[i].prefix = prefixOf(key[len(shared):])
	}
	depth += len(shared)
	for i := range entries[:stale] {
		entries[i].prefix = prefixOf(s.key(entries[i], depth))
	}
	return depth
}

// comparisonSort orders entries by their keys from depth on. It has no use for
// prefixes, so it keeps each key's bounds in their place.
func (s *entrySorter) comparisonSort(entries []entry, depth int) {
	for i, e := range entries {
		key, value, _ := parseRecord(s.data[e.offset:])
		entries[i].prefix = prefix(int(e.offset)+key+depth)<<32 | prefix(int(e.offset)+value)
	}
	key := func(bounds int) []byte { return s.data[uint(bounds)>>32 : uint32(bounds)] }
	s.mergeSort(entries, func(a, b int) int { return bytes.Compare(key(a), key(b)) })
}

// mergeSort compares what stands in place of the prefixes. It makes few
// comparisons, and no answer to them can make it drop an entry or run longer.
func (s *entrySorter) mergeSort(entries []entry, compare func(a, b int) int) {
	if len(entries) < 2 {
		return
	}
	middle := len(entries) / 2
	s.mergeSort(entries[:middle], compare)
	s.mergeSort(entries[middle:], compare)
	if s.stopped(entries) {
		return
	}
	// Sorted input is common enough to look for, where the look costs little.
	if len(entries) > insertionLimit && compare(int(entries[middle-1].prefix), int(entries[middle].prefix)) <= 0 {
		return
	}
	// The outcome cannot be predicted, so it moves the indexes without a branch.
	both := s.spare[:copy(s.spare, entries)]
	left, right, out := 0, middle, 0
	for ; left < middle && right < len(both); out++ {
		fromRight := 0
		if compare(int(both[left].prefix), int(both[right].prefix)) > 0 {
			fromRight = 1
		}
		entries[out] = both[left+(right-left)&-fromRight]
		left, right = left+1-fromRight, right+fromRight
	}
	copy(entries[out:], both[left:middle])
}
