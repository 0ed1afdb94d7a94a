package mr

import (
	"fmt"

	"github.com/weftmr/weft/api/lazy"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/task"
)

// Output is a set of files beside the job's parts, committed with them.
type Output[K, V any] struct {
	name   string
	format format.Output[K, V]
}

var outputName = lazy.Regexp(`^[A-Za-z0-9]{1,100}$`)

// NamedOutput defines the files NAME-m-00000, NAME-r-00000 and so on. A task
// makes its file with its first record. The name is letters and digits, and not "part".
func NamedOutput[K, V any](name string, output format.Output[K, V]) Output[K, V] {
	return Output[K, V]{name, output}
}

// Write writes a record from a mapper or reducer. If it fails, so does the task.
func (o Output[K, V]) Write(ctx *Context, key K, value V) { o.WriteIn(ctx, "", key, value) }

// WriteIn is Write into a subdirectory of the job's output.
func (o Output[K, V]) WriteIn(ctx *Context, dir string, key K, value V) {
	if !ctx.mayWrite() || !ctx.attempt.Continue() {
		return
	}
	files, ok := ctx.outputs[o.name].(*task.Output[K, V])
	if !ok {
		if _, taken := ctx.outputs[o.name]; taken || o.name == "part" || !outputName().MatchString(o.name) {
			ctx.attempt.Fail(Permanent(fmt.Errorf(
				`%q cannot name an output: a name is letters and digits, is not "part", and is used for one type of record`, o.name)))
			return
		}
		if ctx.outputs == nil {
			ctx.outputs = map[string]any{}
		}
		files = task.NewSideOutput(ctx.attempt, "", o.name, o.format)
		ctx.outputs[o.name] = files
	}
	files.WriteIn(dir, key, value)
}
