package builtin

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/bits"
	"strconv"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/mr"
)

const (
	rowsParameter = "mapreduce.terasort.num-rows"
	mapsParameter = "mapreduce.job.maps"
	// rowsPerMap makes parts of 100 MB.
	rowsPerMap = 1_000_000
	maxRows    = format.MaxSplits * rowsPerMap * 1000
)

var teragenJob = mr.New("teragen", mr.Read[[]byte, []byte](generated{}), mr.Write[[]byte, []byte](rawRecords{})).Reducers(0)

// generated makes the records of the sort benchmark, as Hadoop's TeraGen does.
// Its ranges count rows.
type generated struct{}

func (generated) Generates() {}

func (generated) Split(_ context.Context, request format.SplitRequest) ([][]format.Range, error) {
	rows, err := strconv.ParseInt(request.Conf[rowsParameter], 10, 64)
	if err != nil || rows < 0 || rows > maxRows {
		return nil, fmt.Errorf("teragen needs -D %s=N, with N from 0 to %d", rowsParameter, int64(maxRows))
	}
	maps := min((rows+rowsPerMap-1)/rowsPerMap, format.MaxSplits)
	if text, set := request.Conf[mapsParameter]; set {
		if maps, err = strconv.ParseInt(text, 10, 64); err != nil || maps < 1 || maps > format.MaxSplits {
			return nil, fmt.Errorf("%s is %q, but it must be a whole number from 1 to %d", mapsParameter, text, format.MaxSplits)
		}
	}
	// Map i starts at rows*i/maps, rounded up as in Hadoop. That product could overflow.
	start := func(i int64) int64 { return rows/maps*i + (rows%maps*i+maps-1)/maps }
	splits := make([][]format.Range, maps)
	for i := range maps {
		splits[i] = []format.Range{{Start: start(i), Length: start(i+1) - start(i)}}
	}
	return splits, nil
}

func (generated) Read(source *format.Source, yield func(key, value []byte) bool) error {
	var record [recordBytes]byte
	random := randomAt(uint64(source.Start))
	for row := source.Start; row < source.End(); row++ {
		random = random.times(multiplier).plus(increment)
		fillRecord(&record, random, uint64(row))
		if source.Offset = row; !yield(record[:keyBytes], record[keyBytes:]) {
			break
		}
	}
	return nil
}

// fillRecord lays out a random key, the row's number in 32 hexadecimal digits,
// and 48 bytes of filler, with fixed marks between them.
func fillRecord(record *[recordBytes]byte, random uint128, row uint64) {
	const digits = "0123456789ABCDEF"
	binary.BigEndian.PutUint64(record[0:], random.high)
	binary.BigEndian.PutUint16(record[8:], uint16(random.low>>48))
	copy(record[10:], "\x00\x110000000000000000")
	for i := range 16 {
		record[28+i] = digits[row>>(60-4*i)&15]
	}
	copy(record[44:], "\x88\x99\xaa\xbb")
	for i := range 12 {
		binary.BigEndian.PutUint32(record[48+4*i:], uint32(digits[random.low>>(44-4*i)&15])*0x01010101)
	}
	copy(record[96:], "\xcc\xdd\xee\xff")
}

type uint128 struct{ high, low uint64 }

// The benchmark's linear congruential generator, modulo 2^128.
var (
	multiplier = uint128{0x2360ed051fc65da4, 0x4385df649fccf645}
	increment  = uint128{0x4a696d4772617952, 0x4950202020202001}
)

// randomAt jumps to the generator's state after some steps from zero.
func randomAt(steps uint64) (state uint128) {
	for a, c := multiplier, increment; steps > 0; steps >>= 1 {
		if steps&1 == 1 {
			state = state.times(a).plus(c)
		}
		a, c = a.times(a), c.times(a).plus(c) // the same step taken twice
	}
	return state
}

func (x uint128) plus(y uint128) uint128 {
	low, carry := bits.Add64(x.low, y.low, 0)
	return uint128{x.high + y.high + carry, low}
}

func (x uint128) times(y uint128) uint128 {
	high, low := bits.Mul64(x.low, y.low)
	return uint128{high + x.high*y.low + x.low*y.high, low}
}
