package mr

import (
	"errors"
	"fmt"

	"github.com/weftmr/weft/mrruntime/codec"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/mrruntime/sorter"
	"github.com/weftmr/weft/mrruntime/task"
)

// step is a Job that has been checked. It implements task.Code.
type step[K, V any] struct {
	Job[K, V]
	mappers []mapper[K, V]
	keys    codec.Scheme[K]
	values  codec.Scheme[V]
}

func (j Job[K, V]) title() string { return j.name }

func (j Job[K, V]) compile(_ settings.Conf, previous *handoff) (_ []*task.Step, _ *handoff, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("the job %s cannot run: %w", j.name, err)
		}
	}()
	if j.source == nil {
		return nil, nil, errors.New("it has no mapper")
	}
	s := &step[K, V]{Job: j}
	if s.mappers, err = j.source.mappers(previous); err != nil {
		return nil, nil, err
	}
	compiled := &task.Step{Name: j.name, Conf: j.conf, Combines: j.combines(), Code: s}
	for _, m := range s.mappers {
		compiled.Inputs = append(compiled.Inputs, task.Input{Name: m.name, Format: m.format})
	}
	// Records that are never shuffled need no encoding, so only reducers make this an error.
	compiled.Keys, compiled.Unsortable = s.compileKeys()

	next := j.sink.handoff()
	if settings.Reducers.Get(j.conf) == 0 {
		next = handoffOf[K, V]()
	}
	next.step = j.name
	return []*task.Step{compiled}, &next, nil
}

func scheme[T any](custom Codec[T], automatic func() (codec.Scheme[T], error)) (codec.Scheme[T], error) {
	if custom != nil {
		return codec.Custom(custom), nil
	}
	return automatic()
}

func (s *step[K, V]) compileKeys() (keys task.Keys, err error) {
	if s.keys, err = scheme(s.keyCodec, codec.Key[K]); err != nil {
		return keys, err
	}
	if s.values, err = scheme(s.valueCodec, codec.Value[V]); err != nil {
		return keys, err
	}
	if s.totalOrder && s.partition != nil {
		return keys, errors.New("it has both TotalOrder and Partition")
	}
	keys = task.Keys{Hash: s.keys.Hash(), Text: s.keyText, TotalOrder: s.totalOrder, CustomPartitioner: s.partition != nil}
	if s.compare != nil {
		keys.NewOrder = func(fail func(error)) sorter.Order { return sorter.OrderOf(s.keys.NewCoder(fail).Decode, s.compare) }
	} else if s.compareBytes != nil {
		keys.NewOrder = func(func(error)) sorter.Order { return sorter.OrderOfBytes(s.compareBytes) }
	}
	if s.sameGroup != nil {
		keys.NewSameGroup = func(fail func(error)) func(a, b []byte) bool {
			coder := s.keys.NewCoder(fail)
			return func(a, b []byte) bool { return s.sameGroup(coder.Decode(a), coder.Decode(b)) }
		}
	}
	if s.groupFields != nil {
		prefix, err := s.keys.Prefix(s.groupFields)
		if err != nil {
			return keys, fmt.Errorf("GroupBy: %w", err)
		}
		keys.NewPrefix = func() func([]byte) []byte { return new(prefix).Of }
	}
	return keys, nil
}

// keyText leaves a key that cannot be decoded for the reducer to report.
func (s *step[K, V]) keyText(encoded []byte) string {
	var key any = s.keys.NewCoder(func(error) {}).Decode(encoded)
	if raw, ok := key.([]byte); ok {
		return string(raw)
	}
	return fmt.Sprint(key)
}

func (s *step[K, V]) newGroups(ctx *Context, in *task.Groups) *groups[K, V] {
	ctx.valueScheme = s.values
	fail := ctx.attempt.Fail
	return &groups[K, V]{Groups: in, ctx: ctx, keyCoder: s.keys.NewCoder(fail), valueCoder: s.values.NewCoder(fail), fold: s.fold}
}

func (s *step[K, V]) Reduce(a *task.Attempt, in *task.Groups) error {
	ctx := newContext(a)
	defer ctx.endGroup()
	return s.sink.reduce(ctx, s.newGroups(ctx, in))
}
