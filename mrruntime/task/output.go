package task

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/settings"
)

// maxOpenFiles bounds the buffers and compressors that one Output holds.
const maxOpenFiles = 16

// Output writes an attempt's files of one name, one in each directory that
// gets records. It reports errors through Attempt.Fail.
type Output[K, V any] struct {
	attempt *Attempt
	format  format.Output[K, V]
	// Each file is at root/DIR/name, with a name such as "part-r-00003.csv".
	root, name string
	open       map[string]*outputFile[K, V]
	// top is the file in the output directory itself.
	top *outputFile[K, V]
	// waiting holds the records of the directories past maxOpenFiles.
	waiting *waitingRecords[K, V]
}

type outputFile[K, V any] struct {
	format.Writer[K, V]
	finish func() error
}

// NewPartOutput returns the attempt's main output.
func NewPartOutput[K, V any](a *Attempt, f format.Output[K, V]) *Output[K, V] {
	if settings.PlainPartNames.Get(a.Conf) {
		return newOutput(a, "", "part", f)
	}
	return newOutput(a, "", a.withKind("part"), f)
}

// NewSideOutput returns an output beside the main one, under root in the job's
// output. Before a pipeline's last step, its files' names say which step's they are.
func NewSideOutput[K, V any](a *Attempt, root, base string, f format.Output[K, V]) *Output[K, V] {
	if a.Spec.Intermediate {
		base = fmt.Sprintf("%s-s%d", base, a.Spec.Step+1)
	}
	return newOutput(a, a.sideDir(root), a.withKind(base), f)
}

func (a *Attempt) withKind(base string) string {
	if a.Spec.Type == mrpb.TaskType_MAP {
		return base + "-m"
	}
	return base + "-r"
}

func newOutput[K, V any](a *Attempt, root, base string, f format.Output[K, V]) *Output[K, V] {
	o := &Output[K, V]{
		attempt: a, format: f, root: root, open: map[string]*outputFile[K, V]{},
		name: fmt.Sprintf("%s-%05d%s", base, a.Spec.Task, format.Suffix(f, a.Conf)),
	}
	a.outputs = append(a.outputs, o)
	return o
}

// Touch makes the file in the output directory itself, even if it stays empty.
func (o *Output[K, V]) Touch() { o.top = o.file("") }

// Write writes a record in the output directory itself.
func (o *Output[K, V]) Write(key K, value V) {
	if o.top == nil {
		o.Touch()
	}
	o.write(o.top, key, value)
}

// WriteIn writes a record in a subdirectory of the output.
func (o *Output[K, V]) WriteIn(dir string, key K, value V) {
	if file := o.open[dir]; file != nil {
		o.write(file, key, value)
		return
	}
	switch err := checkDir(dir); {
	case err != nil:
		o.attempt.Fail(Permanent(err))
	case dir == "" || o.attempt.rehearsal:
		o.Write(key, value)
	case len(o.open) < maxOpenFiles:
		o.write(o.file(dir), key, value)
	default:
		if o.waiting == nil {
			o.waiting = newWaitingRecords[K, V](o.attempt)
		}
		o.waiting.add(dir, key, value)
	}
}

// checkDir allows one spelling of each directory, and none that readers would pass over.
func checkDir(dir string) error {
	if dir == "" {
		return nil
	}
	for name := range strings.SplitSeq(dir, "/") {
		if name == "" || name[0] == '.' || name[0] == '_' || len(name) > 255 || strings.ContainsRune(name, 0) {
			return fmt.Errorf(`a record was routed to %q, but each name in a directory must have 1 to 255 bytes and not start with "." or "_"`,
				clip(dir, maxShownRecordBytes))
		}
	}
	return nil
}

func (o *Output[K, V]) write(file *outputFile[K, V], key K, value V) {
	if file == nil {
		return // it could not be made, and the attempt has failed
	}
	if err := file.Write(key, value); err != nil {
		o.attempt.Fail(fmt.Errorf("writing %s: %w", o.name, err))
	}
}

func (o *Output[K, V]) file(dir string) *outputFile[K, V] {
	if o.attempt.Err() != nil {
		return nil
	}
	file := new(outputFile[K, V])
	name := path.Join(o.root, dir, o.name)
	w, finish, err := o.attempt.stage(name)
	if err == nil {
		file.finish = finish
		file.Writer, err = format.NewFile(o.format, w, o.attempt.Conf)
	}
	if err != nil {
		o.attempt.Fail(fmt.Errorf("writing %s: %w", name, err))
		return nil
	}
	o.open[dir] = file
	return file
}

func (o *Output[K, V]) close() error {
	if err := o.closeOpen(); err != nil || o.waiting == nil {
		return err
	}
	err := o.waiting.drain(func(dir string, key K, value V) {
		file := o.open[dir]
		if file == nil {
			if err := o.closeOpen(); err != nil {
				o.attempt.Fail(err)
			}
			file = o.file(dir)
		}
		o.write(file, key, value)
	})
	if err != nil {
		return err
	}
	return o.closeOpen()
}

func (o *Output[K, V]) closeOpen() error {
	defer clear(o.open)
	for _, dir := range slices.Sorted(maps.Keys(o.open)) {
		err := o.open[dir].Close()
		if err == nil {
			err = o.open[dir].finish()
		}
		if err != nil {
			return fmt.Errorf("writing %s: %w", path.Join(dir, o.name), err)
		}
	}
	return nil
}
