package format

import (
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	// MaxSplits is the most map tasks that one input may be cut into.
	MaxSplits = 200_000
	// usualRanges fill a split, unless more are asked for and their paths and
	// custom data are under maxNamingBytes, which bounds a task's orders.
	usualRanges    = 1000
	maxNamingBytes = 2 << 20
	// minPieceBytes is the least worth cutting off a file to fill up a split.
	minPieceBytes = 1 << 20
	// parallelSearches is how many files CutAt reads at once.
	parallelSearches = 4
)

// ErrTooManySplits means that an input needs more than MaxSplits map tasks.
var ErrTooManySplits = fmt.Errorf("the input needs more than the limit of %d map tasks; make its splits larger (%s)",
	MaxSplits, settings.SplitMinSize.Key)

// Cut is the default plan: splits of about Size bytes, in the files' order.
// Large files are cut at any byte, unless compressed; small ones share a split.
func (r SplitRequest) Cut() ([][]Range, error) {
	p := packer{size: r.Size, ranges: r.Ranges}
	for _, rest := range r.Files {
		for !rest.Compressed() && !p.fits(rest) {
			if len(p.splits) > MaxSplits {
				return nil, ErrTooManySplits
			}
			if room := p.size - p.filled; p.filled == 0 || room >= minPieceBytes {
				piece := rest
				rest = piece.cutOff(piece.Start + room)
				p.add(piece)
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
	p := packer{size: r.Size, ranges: r.Ranges}
	for _, piece := range ranges {
		p.add(piece)
	}
	p.close()
	return p.splits
}

// CutAt is the plan for files that can be cut only at certain offsets. For each
// uncompressed file that is too large for one split, find must call boundary
// with those offsets in rising order, until it returns false.
func (r SplitRequest) CutAt(find func(source *Source, boundary func(offset int64) bool) error) ([][]Range, error) {
	pieces := make([][]Range, len(r.Files))
	var searches errgroup.Group
	searches.SetLimit(parallelSearches)
	for i, file := range r.Files {
		if pieces[i] = []Range{file}; file.Compressed() || fits(file.Length, r.Size) {
			continue
		}
		boundary := func(offset int64) bool {
			last := &pieces[i][len(pieces[i])-1]
			if offset-last.Start >= r.Size && offset < last.End() {
				pieces[i] = append(pieces[i], last.cutOff(offset))
			}
			return len(pieces[i]) <= MaxSplits && !fits(pieces[i][len(pieces[i])-1].Length, r.Size)
		}
		searches.Go(func() error {
			return r.Inspect(file, func(source *Source) error { return find(source, boundary) })
		})
	}
	if err := searches.Wait(); err != nil {
		return nil, err
	}
	return r.Pack(slices.Concat(pieces...)), nil
}

// cutOff ends the range at an offset, and returns the rest.
func (r *Range) cutOff(offset int64) Range {
	rest := *r
	rest.Start, rest.Length = offset, r.End()-offset
	r.Length = offset - r.Start
	return rest
}

// fits lets a split run a tenth over, as Hadoop does, which saves a task for a
// short tail.
func fits(length, size int64) bool { return length-size <= size/10 }

type packer struct {
	size   int64
	ranges int
	splits [][]Range
	// open is the split being filled, and holds filled bytes.
	open   []Range
	filled int64
	naming int
}

func (p *packer) fits(piece Range) bool { return fits(p.filled+piece.Length, p.size) }

func (p *packer) add(piece Range) {
	crowded := len(p.open) >= usualRanges && (len(p.open) >= p.ranges || p.naming >= maxNamingBytes)
	if crowded || p.filled > 0 && piece.Length > 0 && !p.fits(piece) {
		p.close()
	}
	p.open = append(p.open, piece)
	p.filled += piece.Length
	p.naming += len(piece.Path) + len(piece.FileVersion) + len(piece.Custom)
}

func (p *packer) close() {
	if len(p.open) > 0 {
		p.splits = append(p.splits, p.open)
	}
	p.open, p.filled, p.naming = nil, 0, 0
}
