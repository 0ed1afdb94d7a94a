// Package jobflags reads the flags that describe a job. `weft run` and a job's
// own binary share them.
package jobflags

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/mrruntime/settings"
)

// Flags holds the flags as they were typed.
type Flags struct {
	// JSON asks for the job on stdout.
	JSON bool

	set *pflag.FlagSet
	// plain holds the values that need no parsing.
	plain                  client.Request
	reducers               string
	namedInputs, conf, env []string
	secrets                []string
}

// Register adds the flags to a set. They are arrays, not pflag's slices, which
// would split values at commas.
func Register(parent *pflag.FlagSet) *Flags {
	set := pflag.NewFlagSet("job", pflag.ContinueOnError)
	f := &Flags{set: set}
	set.StringArrayVarP(&f.plain.Inputs, "input", "i", nil, "read this `PATH`: a file, directory or glob (repeatable)")
	set.StringArrayVarP(&f.namedInputs, "named-input", "I", nil, "read `NAME=PATH` with the job's mapper of that name (repeatable)")
	set.StringVarP(&f.plain.Output, "output", "o", "", "write to this `DIR`, which must not exist yet")
	set.BoolVar(&f.plain.Overwrite, "overwrite", false, "replace an earlier job's output, once every task has succeeded")
	set.StringVarP(&f.reducers, "reducers", "r", "", "run `N` reducers: a number, or auto (default: the job's choice)")
	set.StringArrayVarP(&f.conf, "define", "D", nil, "set `KEY=VALUE`: a setting or one of the job's parameters (repeatable)")
	set.StringArrayVar(&f.plain.Files, "file", nil, "give every task this `FILE[#NAME]` (repeatable)")
	set.StringArrayVar(&f.plain.Archives, "archive", nil, "give every task this zip or tar `FILE[#NAME]`, unpacked (repeatable)")
	set.StringArrayVar(&f.env, "env", nil, "put `NAME=VALUE` in every task's environment (repeatable)")
	set.StringArrayVar(&f.secrets, "secret", nil, "pass on the variable `NAME` from this environment, and show it nowhere (repeatable)")
	set.StringVar(&f.plain.Name, "name", "", "call the job `NAME`")
	set.StringVar(&f.plain.Queue, "queue", "", "run in this `QUEUE` of the cluster (default \"default\")")
	set.DurationVar(&f.plain.Timeout, "timeout", 0, "stop the job if it has not ended after this `DURATION`, such as 90s or 2h")
	set.BoolVar(&f.JSON, "json", false, "print the job as JSON on stdout")
	set.SortFlags, parent.SortFlags = false, false
	parent.AddFlagSet(set)
	return f
}

// Request checks the parsed flags, and reports everything that is wrong with
// them. The number of reducers is among the request's settings.
func (f *Flags) Request() (client.Request, error) {
	request := f.plain
	var inputsErr, outputErr, confErr, envErr, secretsErr, timeoutErr error
	request.NamedInputs, inputsErr = f.inputs()
	if request.Output == "" {
		outputErr = errors.New("the job needs an output directory: add -o DIR")
	}
	pathsErr := resolvePaths(&request)
	request.Conf, confErr = f.settings()
	request.Env, envErr = Pairs("--env", "NAME=VALUE", f.env)
	request.Secrets, secretsErr = Secrets(f.secrets)
	if request.Timeout < 0 {
		timeoutErr = fmt.Errorf("--timeout is %v, but it cannot be negative", request.Timeout)
	}
	return request, errors.Join(inputsErr, outputErr, pathsErr, confErr, envErr, secretsErr, timeoutErr)
}

// Args spells the flags that were given, for handing them to a job's binary.
func (f *Flags) Args() []string {
	var args []string
	f.set.VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed {
			return
		}
		values := []string{flag.Value.String()}
		if repeated, ok := flag.Value.(pflag.SliceValue); ok {
			values = repeated.GetSlice()
		}
		for _, value := range values {
			args = append(args, "--"+flag.Name+"="+value)
		}
	})
	return args
}

// inputs checks all inputs and returns the named ones.
func (f *Flags) inputs() ([]api.Input, error) {
	var named []api.Input
	// An empty path is most likely an unset shell variable.
	empty := slices.Contains(f.plain.Inputs, "")
	for _, text := range f.namedInputs {
		name, path, err := pair("-I", "NAME=PATH", text)
		if err != nil {
			return nil, err
		}
		named = append(named, api.Input{Name: name, Path: path})
		empty = empty || path == ""
	}
	if empty {
		return nil, errors.New("an input's path is empty")
	}
	return named, nil
}

// resolvePaths expands "~/", which a shell leaves as it is in a quoted glob or after "=".
func resolvePaths(request *client.Request) error {
	request.Inputs = slices.Clone(request.Inputs)
	paths := []*string{&request.Output}
	for i := range request.Inputs {
		paths = append(paths, &request.Inputs[i])
	}
	for i := range request.NamedInputs {
		paths = append(paths, &request.NamedInputs[i].Path)
	}
	for _, path := range paths {
		if *path == "-" {
			return errors.New(`a job cannot use standard input or output for "-": name a path`)
		}
		if rest, found := strings.CutPrefix(*path, "~/"); found {
			home, err := os.UserHomeDir()
			if err != nil {
				return fmt.Errorf("%s: %w", *path, err)
			}
			*path = strings.TrimSuffix(home, "/") + "/" + rest
		}
	}
	return nil
}

func (f *Flags) settings() (settings.Conf, error) {
	conf, err := Pairs("-D", "KEY=VALUE", f.conf)
	if err != nil {
		return nil, err
	}
	conf = settings.Conf(conf).Respelled()
	if f.set.Lookup("reducers").Changed {
		if (settings.Conf{settings.Reducers.Key: f.reducers}).Check() != nil {
			return nil, fmt.Errorf("-r is %q, but it must be a whole number from 0 to %d, or auto", f.reducers, settings.MaxReducers)
		}
		conf[settings.Reducers.Key] = f.reducers
	}
	return conf, settings.Conf(conf).Check()
}

// Pairs reads the values of a repeated flag that has a form such as
// "KEY=VALUE". The last value of a key wins.
func Pairs(flag, form string, texts []string) (map[string]string, error) {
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
		return "", "", fmt.Errorf("%s takes %s, not %q", flag, form, text)
	}
	return key, value, nil
}
