package sorter

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
)

// A shape makes the i-th key of an input.
type shape struct {
	name string
	key  func(r *rand.Rand, i int) []byte
}

func letters(r *rand.Rand, size int) []byte {
	text := make([]byte, size)
	for i := range text {
		text[i] = byte('a' + r.IntN(26))
	}
	return text
}

// word is the same for the same rank, and tends to be short for a low one.
func word(rank int) []byte {
	r := rand.New(rand.NewPCG(uint64(rank), 0))
	return letters(r, 1+int(math.Log10(float64(rank+1)))+r.IntN(6))
}

// zipf draws a rank below n with a likelihood near 1/rank.
func zipf(r *rand.Rand, n int) int { return int(math.Pow(float64(n), r.Float64())) }

var shapes = []shape{
	{"random", func(r *rand.Rand, _ int) []byte { return letters(r, 100) }},
	{"numbers", func(r *rand.Rand, _ int) []byte { return binary.BigEndian.AppendUint64(nil, r.Uint64N(1<<24)) }},
	{"words", func(r *rand.Rand, _ int) []byte { return word(zipf(r, 900_000)) }},
	{"urls", func(r *rand.Rand, _ int) []byte {
		return fmt.Appendf(nil, "https://www.%s.example.com/catalogue/products/%s/reviews/by-date?page=%d&session=%s",
			word(zipf(r, 20)), word(zipf(r, 1000)), r.IntN(50), letters(r, 12))
	}},
	{"sorted", func(_ *rand.Rand, i int) []byte { return fmt.Appendf(nil, "%020d%080d", i, 0) }},
	{"reversed", func(_ *rand.Rand, i int) []byte { return fmt.Appendf(nil, "%020d%080d", 1<<40-i, 0) }},
	{"equal", func(*rand.Rand, int) []byte { return bytes.Repeat([]byte("k"), 100) }},
	{"one-huge-key", func(r *rand.Rand, _ int) []byte {
		if r.IntN(10) > 0 {
			return []byte("the key of most records")
		}
		return letters(r, 23)
	}},
	{"long", func(r *rand.Rand, _ int) []byte { return bytes.Repeat(letters(r, 10), 1+r.IntN(1000)) }},
	{"staircase", func(r *rand.Rand, _ int) []byte { return append(bytes.Repeat([]byte("a"), r.IntN(1000)), 'b') }},
	// These differ only in what a prefix pads with, or marks the end of a run with.
	{"padding", func(r *rand.Rand, _ int) []byte {
		key := bytes.Repeat([]byte{byte(255 * r.IntN(2))}, r.IntN(24))
		if len(key) > 0 && r.IntN(2) == 0 {
			key[r.IntN(len(key))] ^= 255
		}
		return key
	}},
}

// keys makes keys, side by side in memory, until they and their entries take size bytes.
func (s shape) keys(r *rand.Rand, size int) [][]byte {
	var keys [][]byte
	text := make([]byte, 0, size)
	for len(text)+len(keys)*recordOverhead < size {
		start := len(text)
		text = append(text, s.key(r, len(keys))...)
		keys = append(keys, text[start:])
	}
	return keys
}
