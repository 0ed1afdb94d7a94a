package sorter

// An Order is a custom order of keys. It makes Slots, so that a key is decoded
// once for many comparisons. The nil Order is byte order.
type Order func(slots int) Slots

// Slots holds some keys, ready to be compared.
type Slots struct {
	// Hold fills a slot. The key must stay as it is while the slot is used.
	Hold    func(slot int, key []byte)
	Compare func(a, b int) int
}

// OrderOf is the Order of a comparator of decoded keys.
func OrderOf[K any](decode func([]byte) K, compare func(a, b K) int) Order {
	return func(slots int) Slots {
		keys := make([]K, slots)
		return Slots{
			Hold:    func(slot int, key []byte) { keys[slot] = decode(key) },
			Compare: func(a, b int) int { return compare(keys[a], keys[b]) },
		}
	}
}

// OrderOfBytes is the Order of a comparator of encoded keys.
func OrderOfBytes(compare func(a, b []byte) int) Order {
	return OrderOf(func(key []byte) []byte { return key }, compare)
}

// Comparator is for keys that are compared only once.
func (o Order) Comparator() func(a, b []byte) int {
	slots := o(2)
	return func(a, b []byte) int {
		slots.Hold(0, a)
		slots.Hold(1, b)
		return slots.Compare(0, 1)
	}
}
