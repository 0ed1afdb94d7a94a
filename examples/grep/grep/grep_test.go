package grep

import (
	"testing"

	"github.com/weftmr/weft/mrruntime/mrtest"
)

func TestKeepsMatchingLinesInOrder(t *testing.T) {
	mrtest.Run(t, Job, mrtest.Text("weft\nloom\nwarp\n"), mrtest.Set("pattern", "^w")).Want("weft\nwarp\n")
}
