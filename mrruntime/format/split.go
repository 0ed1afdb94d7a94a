package format

import (
	"fmt"

	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	// MaxSplits is the most map tasks that one input may be cut into.
	MaxSplits = 200_000
	// maxRanges bounds the size of a task's orders and the files it opens.
	maxRanges = 1000
	// minPieceBytes is the least worth cutting off a file to fill up a split.
	minPieceBytes = 1 << 20
)

// ErrTooManySplits means that an input needs more than MaxSplits map tasks.
var ErrTooManySplits = fmt.Errorf("the input needs more than the limit of %d map tasks; make its splits larger (%s)",
	MaxSplits, settings.SplitMinSize.Key)

// Cut is the default plan: splits of about Size bytes, in the files' order.
// Large files are cut at any byte, unless compressed; small ones share a split.
func (r SplitRequest) Cut() ([][]Range, error) {
	p := packer{size: r.Size}
	for _, rest := range r.Files {
		for !rest.Compressed() && !p.fits(rest) {
			if len(p.splits) > MaxSplits {
				return nil, ErrTooManySplits
			}
			if room := p.size - p.filled; p.filled == 0 || room >= minPieceBytes {
				piece := rest
				piece.Length = room
				p.add(piece)
				rest.Start, rest.Length = piece.End(), rest.Length-room
			}
			p.close()
		}
		p.add(rest)
	}
	p.close()
	return p.splits, nil
}

// Pack gathers ranges, in order and uncut, into splits of about Size bytes.
func (r SplitRequest) Pack(ranges []Range) [][]Range {
	p := packer{size: r.Size}
	for _, piece := range ranges {
		p.add(piece)
	}
	p.close()
	return p.splits
}

// Fits reports whether length bytes make one split. As in Hadoop, a split may
// run a tenth over, which saves a task for a short tail.
func (r SplitRequest) Fits(length int64) bool { return length-r.Size <= r.Size/10 }

type packer struct {
	size   int64
	splits [][]Range
	// open is the split being filled, and holds filled bytes.
	open   []Range
	filled int64
}

func (p *packer) fits(piece Range) bool {
	return SplitRequest{Size: p.size}.Fits(p.filled + piece.Length)
}

func (p *packer) add(piece Range) {
	if len(p.open) == maxRanges || p.filled > 0 && piece.Length > 0 && !p.fits(piece) {
		p.close()
	}
	p.open = append(p.open, piece)
	p.filled += piece.Length
}

func (p *packer) close() {
	if len(p.open) > 0 {
		p.splits = append(p.splits, p.open)
	}
	p.open, p.filled = nil, 0
}
