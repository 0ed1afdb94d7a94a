package console

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// Transfer is the progress bar of a copy. Only a terminal gets one.
type Transfer struct {
	copied  atomic.Int64
	stop    chan struct{}
	drawing sync.WaitGroup
}

// StartTransfer shows how much of total has been given to Add, until Stop.
func (c *Console) StartTransfer(total int64) *Transfer {
	t := &Transfer{stop: make(chan struct{})}
	if c.columns() == 0 {
		return t
	}
	t.drawing.Go(func() {
		for started, ticks := time.Now(), time.Tick(redrawEvery); ; {
			select {
			case <-ticks:
				c.drawLive(transferLine(t.copied.Load(), total, time.Since(started)))
			case <-t.stop:
				c.drawLive("")
				return
			}
		}
	})
	return t
}

// Add counts bytes that have been copied.
func (t *Transfer) Add(bytes int) { t.copied.Add(int64(bytes)) }

// Stop takes the bar away.
func (t *Transfer) Stop() {
	close(t.stop)
	t.drawing.Wait()
}

func transferLine(copied, total int64, elapsed time.Duration) string {
	fraction := min(float64(copied)/float64(max(total, 1)), 1)
	return fmt.Sprintf("%s %s  %s of %s  %s/s",
		bar(fraction), Percent(fraction), Bytes(copied), Bytes(total), Bytes(int64(float64(copied)/elapsed.Seconds())))
}
