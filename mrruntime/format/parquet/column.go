package parquet

import (
	"errors"
	"io"

	pq "github.com/parquet-go/parquet-go"
)

// columnBatch is how many values of a column are decoded at once.
const columnBatch = 128

var errRowCount = errors.New("the file is corrupt: a row group does not have the number of rows that it says")

// column walks through the values of one column of a row group, nulls included.
type column struct {
	// index is the column's place among those of the file.
	index int
	pages pq.Pages
	page  pq.Page
	// rest has what batch has not yet taken from page.
	rest pq.ValueReader
	// The current value is batch[at], whose bytes are valid until advance. Once
	// the column has ended, that is a null which starts a row.
	batch []pq.Value
	at    int
	ended bool
	// owed is how many values the pages that are not yet read must have.
	owed int64
}

func (c *column) open(group pq.RowGroup) error {
	if c.batch == nil {
		c.batch = make([]pq.Value, columnBatch)
	}
	chunk := group.ColumnChunks()[c.index]
	c.pages, c.owed, c.ended = chunk.Pages(), chunk.NumValues(), false
	return c.refill()
}

func (c *column) close() {
	if c.release(); c.pages != nil {
		_ = c.pages.Close() // it only returns buffers to a pool
	}
	c.pages = nil
}

func (c *column) release() {
	pq.Release(c.page)
	c.page, c.rest = nil, nil
}

func (c *column) value() *pq.Value { return &c.batch[c.at] }

func (c *column) advance() error {
	if c.at++; c.at < len(c.batch) {
		return nil
	}
	return c.refill()
}

func (c *column) refill() (err error) {
	if c.ended {
		return errRowCount
	}
	for c.at = 0; ; c.rest = c.page.Values() {
		if c.rest != nil {
			n, err := c.rest.ReadValues(c.batch[:cap(c.batch)])
			if c.batch = c.batch[:n]; err != nil && !errors.Is(err, io.EOF) {
				return err
			} else if n > 0 {
				return nil
			}
		}
		c.release()
		if c.page, err = c.pages.ReadPage(); errors.Is(err, io.EOF) {
			if c.owed > 0 {
				return errRowCount
			}
			c.batch, c.ended = append(c.batch[:0], pq.Value{}), true
			return nil
		} else if err != nil {
			return err
		}
		c.owed -= c.page.NumValues()
	}
}

// elements counts those of the list that starts at the current value, as far
// as the batch shows them. The list repeats at the given level.
func (c *column) elements(repetition int) int {
	count := 1
	for i := c.at + 1; i < len(c.batch) && c.batch[i].RepetitionLevel() >= repetition; i++ {
		if c.batch[i].RepetitionLevel() == repetition {
			count++
		}
	}
	return count
}
