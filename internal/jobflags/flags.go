// Package jobflags reads the flags that describe a job. `weft run` and a job's
// own binary share them.
package jobflags

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/weftmr/weft/mrruntime/settings"
)

// Job is what the flags ask for. Every path on this machine is absolute.
type Job struct {
	Name      string
	Inputs    []Input
	Output    string
	Overwrite bool
	// Conf includes the number of reducers.
	Conf  settings.Conf
	Env   map[string]string
	Files []SideFile
	// Timeout is zero for none.
	Timeout time.Duration
}

// Input is a file, directory or glob. Its name, if any, picks the mapper.
type Input struct{ Name, Path string }

// Flags holds the flags as they were typed.
type Flags struct {
	// JSON asks for the finished job on stdout.
	JSON bool

	name, output, reducers string
	inputs, namedInputs    []string
	conf, env              []string
	files, archives        []string
	overwrite              bool
	timeout                time.Duration
}

// Register adds the flags to a set. They are arrays, not pflag's slices, which
// would split values at commas.
func Register(set *pflag.FlagSet) *Flags {
	f := new(Flags)
	set.SortFlags = false
	set.StringArrayVarP(&f.inputs, "input", "i", nil, "read this `PATH`: a file, directory or glob (repeatable)")
	set.StringArrayVarP(&f.namedInputs, "named-input", "I", nil, "read `NAME=PATH` with the job's mapper of that name (repeatable)")
	set.StringVarP(&f.output, "output", "o", "", "write to this `DIR`, which must not exist yet")
	set.BoolVar(&f.overwrite, "overwrite", false, "replace an earlier job's output, once every task has succeeded")
	set.StringVarP(&f.reducers, "reducers", "r", "", "run `N` reducers: a number, or auto (default: the job's choice)")
	set.StringArrayVarP(&f.conf, "define", "D", nil, "set `KEY=VALUE`: a setting or one of the job's parameters (repeatable)")
	set.StringArrayVar(&f.files, "file", nil, "give every task this `FILE[#NAME]` (repeatable)")
	set.StringArrayVar(&f.archives, "archive", nil, "give every task this zip or tar `FILE[#NAME]`, unpacked (repeatable)")
	set.StringArrayVar(&f.env, "env", nil, "put `NAME=VALUE` in every task's environment (repeatable)")
	set.StringVar(&f.name, "name", "", "call the job `NAME`")
	set.DurationVar(&f.timeout, "timeout", 0, "stop the job if it has not ended after this `DURATION`, such as 90s or 2h")
	set.BoolVar(&f.JSON, "json", false, "print the job as JSON on stdout")
	return f
}

// Job checks the parsed flags, and reports everything that is wrong with them.
func (f *Flags) Job() (*Job, error) {
	job := &Job{Name: f.name, Overwrite: f.overwrite, Timeout: f.timeout}
	var inputsErr, outputErr, confErr, envErr, filesErr, timeoutErr error
	job.Inputs, inputsErr = f.allInputs()
	if f.output == "" {
		outputErr = errors.New("the job needs an output directory: add -o DIR")
	} else {
		job.Output, outputErr = Absolute(f.output)
	}
	job.Conf, confErr = f.settings()
	job.Env, envErr = pairs("--env", "NAME=VALUE", f.env)
	job.Files, filesErr = sideFiles(f.files, f.archives)
	if f.timeout < 0 {
		timeoutErr = fmt.Errorf("--timeout is %v, but it cannot be negative", f.timeout)
	}
	return job, errors.Join(inputsErr, outputErr, confErr, envErr, filesErr, timeoutErr)
}

func (f *Flags) allInputs() ([]Input, error) {
	var inputs []Input
	for _, path := range f.inputs {
		inputs = append(inputs, Input{Path: path})
	}
	for _, text := range f.namedInputs {
		name, path, err := pair("-I", "NAME=PATH", text)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, Input{Name: name, Path: path})
	}
	for i, input := range inputs {
		// Most likely an unset shell variable, and not a wish to read the working directory.
		if input.Path == "" {
			return nil, errors.New("an input's path is empty")
		}
		var err error
		if inputs[i].Path, err = absolutePattern(input.Path); err != nil {
			return nil, err
		}
	}
	return inputs, nil
}

func (f *Flags) settings() (settings.Conf, error) {
	conf, err := pairs("-D", "KEY=VALUE", f.conf)
	if err != nil {
		return nil, err
	}
	if f.reducers != "" {
		if (settings.Conf{settings.Reducers.Key: f.reducers}).Check() != nil {
			return nil, fmt.Errorf("-r is %q, but it must be a whole number from 0 to %d, or auto", f.reducers, settings.MaxReducers)
		}
		conf[settings.Reducers.Key] = f.reducers
	}
	return conf, settings.Conf(conf).Check()
}

// pairs reads the values of a repeated flag. The last value of a key wins.
func pairs(flag, form string, texts []string) (map[string]string, error) {
	values := map[string]string{}
	for _, text := range texts {
		key, value, err := pair(flag, form, text)
		if err != nil {
			return nil, err
		}
		values[key] = value
	}
	return values, nil
}

func pair(flag, form, text string) (key, value string, err error) {
	key, value, found := strings.Cut(text, "=")
	if !found || key == "" {
		return "", "", fmt.Errorf("%s takes %s, not %s", flag, form, strconv.Quote(text))
	}
	return key, value, nil
}

// NoArguments refuses the words that follow no flag. They usually come from a
// glob that the shell expanded.
func NoArguments(words []string) error {
	if len(words) == 0 {
		return nil
	}
	return fmt.Errorf("unexpected argument %q: give each input its own -i, or quote a glob, as in -i 'logs/*.txt'", words[0])
}
