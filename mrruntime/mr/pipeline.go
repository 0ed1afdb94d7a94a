package mr

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/weftmr/weft/mrruntime/codec"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/mrruntime/stepfile"
	"github.com/weftmr/weft/mrruntime/task"
)

// Pipeline runs jobs in turn as the steps of one job. Each step's mapper reads
// the records that the step before it emitted, and only the last step's are
// the output. A failed pipeline can be resumed from the step that failed.
//
// The -r flag sets the reducers of the steps that name no count of their own.
func Pipeline(name string, steps ...Runnable) Runnable { return pipeline{name, slices.Clone(steps)} }

type pipeline struct {
	name  string
	steps []Runnable
}

func (p pipeline) title() string { return p.name }

func (p pipeline) compile(conf settings.Conf, previous *handoff) ([]*task.Step, *handoff, error) {
	if len(p.steps) == 0 {
		return nil, nil, fmt.Errorf("the pipeline %s has no steps", p.name)
	}
	var all []*task.Step
	for _, job := range p.steps {
		steps, next, err := job.compile(conf, previous)
		if err != nil {
			return nil, nil, err
		}
		all, previous = append(all, steps...), next
	}
	return all, previous, nil
}

// handoff describes the records that a step leaves for the next. They are
// stored, encoded, in the format of package stepfile.
type handoff struct {
	step       string
	key, value reflect.Type
}

func handoffOf[K, V any]() handoff {
	return handoff{key: reflect.TypeFor[K](), value: reflect.TypeFor[V]()}
}

// recordCoder codes the records of one file, and keeps the first error.
type recordCoder[K, V any] struct {
	keys   *codec.Coder[K]
	values *codec.Coder[V]
	err    error
}

func newRecordCoder[K, V any]() (*recordCoder[K, V], error) {
	keys, keyErr := codec.Value[K]()
	values, valueErr := codec.Value[V]()
	c := new(recordCoder[K, V])
	fail := func(err error) { c.err = errors.Join(c.err, err) }
	c.keys, c.values = keys.NewCoder(fail), values.NewCoder(fail)
	return c, errors.Join(keyErr, valueErr)
}

func handoffInput[K, V any](previous *handoff) (format.Input[K, V], error) {
	if want := handoffOf[K, V](); !sameEncoding(previous.key, want.key) || !sameEncoding(previous.value, want.value) {
		return nil, fmt.Errorf("its mapper takes (%s, %s), but the step %s emits (%s, %s)",
			want.key, want.value, previous.step, previous.key, previous.value)
	}
	_, err := newRecordCoder[K, V]()
	return handoffReader[K, V]{}, err
}

// sameEncoding lets a step read as strings what another wrote as bytes, and the reverse.
func sameEncoding(a, b reflect.Type) bool {
	isText := func(t reflect.Type) bool { return t == reflect.TypeFor[string]() || t == reflect.TypeFor[[]byte]() }
	return a == b || (isText(a) && isText(b))
}

type handoffReader[K, V any] struct{}

func (handoffReader[K, V]) Read(source *format.Source, yield func(K, V) bool) error {
	c, err := newRecordCoder[K, V]()
	if err != nil {
		return err
	}
	err = stepfile.Read(source, func(k, v []byte) bool {
		key, value := c.keys.Decode(k), c.values.Decode(v)
		return c.err == nil && yield(key, value)
	})
	return errors.Join(c.err, err)
}

type handoffOutput[K, V any] struct{}

func (handoffOutput[K, V]) Extension() string { return "" }

func (handoffOutput[K, V]) CompressesInside() {}

// NewWriter leaves out the job's settings, which are for its final output.
func (handoffOutput[K, V]) NewWriter(w io.Writer, _ settings.Conf) (format.Writer[K, V], error) {
	c, err := newRecordCoder[K, V]()
	return handoffWriter[K, V]{stepfile.NewWriter(w), c}, err
}

type handoffWriter[K, V any] struct {
	format.Writer[[]byte, []byte]
	*recordCoder[K, V]
}

func (w handoffWriter[K, V]) Write(key K, value V) error {
	if err := w.Writer.Write(w.keys.Encode(key), w.values.Encode(value)); err != nil {
		return err
	}
	return w.err
}
