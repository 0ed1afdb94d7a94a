// Package task plans a job's steps and runs their map and reduce attempts. It
// sees keys and values as bytes; the SDK supplies the typed half as Code.
package task

import (
	"io"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/mrruntime/sorter"
)

// Step is one round of map and reduce.
type Step struct {
	Name string
	// Conf holds the settings that the job's code gives.
	Conf   settings.Conf
	Inputs []Input
	Keys   Keys
	// Unsortable says why the step can run only without reducers.
	Unsortable error
	// Combines is set if map output shrinks before it travels.
	Combines bool
	Code     Code
}

// Input is one of a step's input formats.
type Input struct {
	// Name is empty unless the step has several.
	Name   string
	Format any
}

// Code is a step's mappers, combiner and reducer with their types hidden. It
// reports errors in emitted records through Attempt.Fail.
type Code interface {
	// MapToShuffle is for a step with reducers.
	MapToShuffle(a *Attempt, shuffle *Shuffle) Mapper
	// MapToOutput is for a step without.
	MapToOutput(a *Attempt) Mapper
	// MapToKeys is for sampling. The key is valid only during the call.
	MapToKeys(a *Attempt, sample func(key []byte)) Mapper
	// MapToText is for people to read.
	MapToText(a *Attempt, w io.Writer) Mapper
	// Combiner returns nil if the step has none. It runs beside the mapper,
	// and must write in order.
	Combiner(a *Attempt, keys Keys) sorter.Combiner
	Reduce(a *Attempt, groups *Groups) error
}

// Mapper maps the ranges of one split.
type Mapper struct {
	// Map runs a fresh instance of the user's mapper over one range.
	Map func(input string, source *format.Source) error
	// Flush, if set, passes on the records that were held back.
	Flush func() error
}
