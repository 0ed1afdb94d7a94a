//go:build streaming && linux

package streaming

import (
	"testing"

	"github.com/weftmr/weft/e2e/harness"
)

func TestExampleCountsAsTheBuiltInJobDoes(t *testing.T) {
	t.Parallel()
	box, example := harness.New(t), harness.Checkout(t)+"/examples/streaming/"
	box.Write("text", "\n\n"+harness.Text(1, 200_000))
	box.Run("run", "wordcount", "-i", "text", "-o", "want").Want(0)
	run := box.Run("run", "streaming", "-i", "text", "-o", "got", "--file", example+"mapper.py", "--file", example+"reducer.py",
		"--mapper", "mapper.py", "--combiner", "reducer.py", "--reducer", "reducer.py").Want(0)
	harness.WantLines(t, harness.Sorted(box.Parts("got")[0]), harness.Sorted(box.Parts("want")[0]))
	box.Run("job", "counters", run.JobID()).WantStdout("blank lines")
}
