package wordcount

import (
	"testing"

	"github.com/weftmr/weft/mrruntime/mrtest"
)

func TestCountsWords(t *testing.T) {
	mrtest.Run(t, Job, mrtest.Text("to be\tor\r\n not  to be")).Want("be\t2\nnot\t1\nor\t1\nto\t2\n")
}
