//go:build oracle

package oracle

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"

	"github.com/weftmr/weft/mrruntime/mr"
)

// writable pairs one of Hadoop's classes with a Go type. Values cross between
// the two languages spelled as in testdata/Writables.java.
type writable[T any] struct {
	class  string
	parse  func(string) T
	spell  func(T) string
	random func(dice) T
}

func (w writable[T]) draw(d dice) string { return w.spell(w.random(d)) }

var (
	text = writable[string]{
		"Text",
		func(s string) string { return string(unhex(s)) },
		func(v string) string { return hex.EncodeToString([]byte(v)) },
		func(d dice) string { return d.pick("", d.word(), d.bytes(2), repeat(d.IntN(60), d.word)) },
	}
	blobs = writable[[]byte]{
		"BytesWritable", unhex, hex.EncodeToString,
		func(d dice) []byte { return []byte(d.bytes(d.IntN(300))) },
	}
	ints = writable[int32]{
		"IntWritable", number[int32], decimal[int32],
		func(d dice) int32 { return int32(d.Uint32()) >> d.IntN(32) },
	}
	longs = writable[int64]{
		"LongWritable", number[int64], decimal[int64],
		func(d dice) int64 { return int64(d.Uint64()) >> d.IntN(64) },
	}
	floats = writable[float32]{
		"FloatWritable",
		func(s string) float32 { return math.Float32frombits(uint32(number[int32](s))) },
		func(v float32) string { return decimal(int32(math.Float32bits(v))) },
		func(d dice) float32 { return float32(d.float()) },
	}
	doubles = writable[float64]{
		"DoubleWritable",
		func(s string) float64 { return math.Float64frombits(uint64(number[int64](s))) },
		func(v float64) string { return decimal(int64(math.Float64bits(v))) },
		dice.float,
	}
	bools = writable[bool]{
		"BooleanWritable", func(s string) bool { return s == "true" }, strconv.FormatBool,
		func(d dice) bool { return d.IntN(2) == 0 },
	}
	nulls = writable[mr.None]{
		"NullWritable", func(string) mr.None { return mr.None{} }, func(mr.None) string { return "(null)" },
		func(dice) mr.None { return mr.None{} },
	}
)

func (d dice) float() float64 {
	return []float64{d.NormFloat64(), d.ExpFloat64() * 1e30, math.Copysign(0, -1), math.Inf(1), 1e-42}[d.IntN(5)]
}

// What the tests themselves spelled always parses.

func unhex(s string) []byte {
	content, _ := hex.DecodeString(s)
	return content
}

func number[N int32 | int64](s string) N {
	n, _ := strconv.ParseInt(s, 10, 64)
	return N(n)
}

func decimal[N int32 | int64](n N) string { return fmt.Sprint(n) }
