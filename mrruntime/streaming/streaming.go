// Package streaming is Hadoop Streaming: a job whose mapper, combiner and
// reducer are any programs, which read and write lines. It uses the public SDK
// and nothing else.
package streaming

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"strings"

	"github.com/weftmr/weft/mrruntime/mr"
	"github.com/weftmr/weft/mrruntime/settings"
)

// Name is that of the built-in job.
const Name = settings.StreamingJob

// What may stand in place of a command.
const (
	IdentityMapper  = "org.apache.hadoop.mapred.lib.IdentityMapper"
	identityReducer = "org.apache.hadoop.mapred.lib.IdentityReducer"
	// NoReducer makes a job map-only.
	NoReducer = "NONE"
	aggregate = "aggregate"
)

// Job takes its commands, formats and order from its settings.
var Job = mr.Configured(Name, define)

// Keys and values are text. Between map and reduce, a key is a sort key of the job's order.
type (
	emitter = mr.Emit[[]byte, []byte]
	groups  = iter.Seq2[[]byte, iter.Seq[[]byte]]
)

// stages are a job's commands. A nil one passes its records on as they are.
type stages struct {
	mapper, combiner, reducer *command
	aggregates, mapOnly       bool
	order                     order
	// ignoreKey gives the mapper its input's values alone.
	ignoreKey bool
	// discards is set if the job is to write no files.
	discards bool
}

func define(conf map[string]string) (mr.Runnable, error) {
	s := new(stages)
	input, inputErr := choose(settings.InputClass, conf, inputFormats)
	output, outputErr := choose(settings.OutputClass, conf, outputFormats)
	if err := errors.Join(s.readCommands(conf), inputErr, outputErr); err != nil {
		return nil, err
	}
	ignoreKey := settings.StreamIgnoreKey.Get(conf)
	s.ignoreKey = ignoreKey == "true" || ignoreKey == "auto" && input.valuesAlone

	// The identity mapper's keys stay numbers, where a command's are always text.
	numbered := s.mapper == nil && input.keyedByOffset
	source, sourceErr := input.source(s, conf)
	hash, partitionErr := partitioner(conf, numbered)
	var orderErr error
	s.order, orderErr = comparator(conf, numbered)
	if err := errors.Join(sourceErr, partitionErr, orderErr); err != nil {
		return nil, err
	}
	s.discards = output == nil
	s.mapOnly = settings.Reducers.Get(conf) == 0 || settings.StreamReducer.Get(conf) == NoReducer && !settings.Reducers.IsSet(conf)
	if s.mapOnly {
		s.order, s.reducer, s.aggregates = order{}, nil, false
	}

	sink := mr.ReduceAll(s.reduce)
	if output != nil {
		sink = sink.To(output(s.writesKeysAlone()))
	}
	if settings.LazyOutput.Get(conf) || s.discards {
		// A routed file is made by its first record.
		sink = sink.Route(func(_, _ []byte) string { return "" })
	}
	job := mr.New(Name, source, sink).Set(settings.PlainPartNames.Key, "true")
	if s.mapOnly {
		return job.Reducers(0), nil
	}
	job = job.Partition(func(key, _ []byte, reducers int) int {
		return int(uint32(hash(s.order.keyOf(key))&math.MaxInt32) % uint32(reducers))
	})
	switch {
	case s.aggregates:
		job = job.Combine(func(_ *mr.Context, key []byte, values iter.Seq[[]byte], emit emitter) error {
			return combineAggregate(s.order.keyOf(key), values, func(value []byte) { emit(key, value) })
		})
	case s.combiner != nil:
		job = job.CombineAll(func(ctx *mr.Context, in groups, emit emitter) error {
			return s.pipeGroups(ctx, s.combiner, in, s.order.sorting(emit))
		})
	}
	return job, nil
}

func (s *stages) readCommands(conf settings.Conf) error {
	mapper, combiner, reducer := settings.StreamMapper.Get(conf), settings.StreamCombiner.Get(conf), settings.StreamReducer.Get(conf)
	if mapper == "" {
		return fmt.Errorf("%s needs a mapper: add --mapper COMMAND", Name)
	}
	var mapperErr, combinerErr, reducerErr error
	if mapper != IdentityMapper {
		s.mapper, mapperErr = newCommand("mapper", mapper, settings.MapLines, conf)
	}
	if combiner != "" && combiner != identityReducer {
		s.combiner, combinerErr = newCommand("combiner", combiner, settings.ReduceLines, conf)
	}
	switch {
	case reducer == "" || reducer == identityReducer || reducer == NoReducer:
	case strings.EqualFold(reducer, aggregate):
		s.aggregates = true
	default:
		s.reducer, reducerErr = newCommand("reducer", reducer, settings.ReduceLines, conf)
	}
	return errors.Join(mapperErr, combinerErr, reducerErr)
}

// writesKeysAlone follows the last command that the records pass through.
func (s *stages) writesKeysAlone() bool {
	if s.reducer != nil {
		return s.reducer.lines.writesKeysAlone
	}
	return !s.aggregates && s.mapper != nil && s.mapper.lines.writesKeysAlone
}

func discard(_, _ []byte) {}

// appender appends the text of a key or value.
type appender[T any] func(dst []byte, value T) []byte

func mapping[K, V any](s *stages, appendKey appender[K], appendValue appender[V]) mr.Mapping[K, V, []byte, []byte] {
	return mr.MapAll(func(ctx *mr.Context, records iter.Seq2[K, V], emit emitter) error {
		if emit = s.order.sorting(emit); s.mapOnly && s.discards {
			emit = discard
		}
		if s.mapper == nil {
			var k, v []byte
			for key, value := range records {
				k, v = appendKey(k[:0], key), appendValue(v[:0], value)
				emit(k, v)
			}
			return nil
		}
		if s.aggregates {
			sums := &sumCache{emit: emit}
			defer sums.flush(ctx)
			emit = sums.add
		}
		lines := s.mapper.lines
		return s.mapper.run(ctx, emit, func(c *child) {
			for key, value := range records {
				switch {
				case lines.readsKeysAlone:
					c.batch = appendKey(c.batch, key)
				case s.ignoreKey:
					c.batch = appendValue(c.batch, value)
				default:
					c.batch = appendValue(append(appendKey(c.batch, key), lines.inputSeparator...), value)
				}
				if !c.endLine() {
					return
				}
			}
		})
	})
}

func (s *stages) reduce(ctx *mr.Context, in groups, emit emitter) error {
	if s.discards {
		emit = discard
	}
	if s.reducer != nil {
		return s.pipeGroups(ctx, s.reducer, in, emit)
	}
	for sortKey, values := range in {
		key := s.order.keyOf(sortKey)
		if !s.aggregates {
			for value := range values {
				emit(key, value)
			}
		} else if err := reduceAggregate(key, values, emit); err != nil {
			return err
		}
	}
	return nil
}

// pipeGroups runs a reducer or combiner. As in Hadoop, the output of one that
// was given no line is dropped, so `wc -l` leaves an empty part and not a 0.
func (s *stages) pipeGroups(ctx *mr.Context, cmd *command, in groups, emit emitter) error {
	fed := false
	emitIfFed := func(key, value []byte) {
		if fed {
			emit(key, value)
		}
	}
	return cmd.run(ctx, emitIfFed, func(c *child) {
		var key []byte
		// One function for all groups, as one for each would be allocated.
		feed := func(value []byte) bool {
			if c.batch = append(c.batch, key...); !cmd.lines.readsKeysAlone {
				c.batch = append(append(c.batch, cmd.lines.inputSeparator...), value...)
			}
			return c.endLine()
		}
		for sortKey, values := range in {
			fed, key = true, s.order.keyOf(sortKey)
			if values(feed); !c.wantsInput() {
				return
			}
		}
	})
}
