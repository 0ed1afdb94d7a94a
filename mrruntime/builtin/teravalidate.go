package builtin

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"iter"
	"math/big"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/mr"
)

// teravalidateJob fails if any key is out of order, and otherwise writes the sum
// of the records' CRC-32s, which sorting does not change.
var teravalidateJob = mr.New("teravalidate",
	mr.MapAll(checkRange).From(format.FixedLength(recordBytes)),
	mr.ReduceAll(checkSeams),
).Partition(func(place, stretch, int) int { return 0 })

// place orders the ranges as their parts are ordered.
type place struct {
	Path  string
	Start int64
}

// stretch describes a range whose own records are in order.
type stretch struct {
	First, Last []byte
	// A range would need 400 GB to overflow this.
	Checksum uint64
}

func checkRange(ctx *mr.Context, records iter.Seq2[int64, []byte], emit mr.Emit[place, stretch]) error {
	var s stretch
	for _, record := range records {
		key := record[:keyBytes]
		if s.First == nil {
			s.First = bytes.Clone(key)
		} else if bytes.Compare(key, s.Last) < 0 {
			return mr.Permanent(fmt.Errorf("the key %x comes after %x", key, s.Last))
		}
		s.Last = append(s.Last[:0], key...)
		s.Checksum += uint64(crc32.ChecksumIEEE(record))
	}
	if s.First != nil {
		emit(place{ctx.Split().Path, ctx.Split().Start}, s)
	}
	return nil
}

func checkSeams(ctx *mr.Context, ranges iter.Seq2[place, iter.Seq[stretch]], emit mr.Emit[string, string]) error {
	var last []byte
	checksum := new(big.Int)
	for at, stretches := range ranges {
		for s := range stretches {
			if bytes.Compare(s.First, last) < 0 {
				return mr.Permanent(fmt.Errorf("the key %x, near byte %d of %s, comes after %x", s.First, at.Start, at.Path, last))
			}
			last = s.Last
			checksum.Add(checksum, new(big.Int).SetUint64(s.Checksum))
		}
	}
	if ctx.Task() == 0 {
		emit("checksum", checksum.Text(16))
	}
	return nil
}
