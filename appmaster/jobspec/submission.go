package jobspec

import (
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/launchspec"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	maxPathBytes = 4096
	maxConfKeys  = 10_000
)

// FromSubmission checks all that can be checked without a cluster or a file
// system, and reports each kind of fault it finds. Paths stay as they were given.
func FromSubmission(s *api.Submission) (*mrpb.JobSpec, error) {
	spec := &mrpb.JobSpec{
		FormatVersion: formatVersion,
		Name:          s.Name,
		Builtin:       s.Job,
		ProgramSha256: s.Program,
		Output:        s.Output,
		Overwrite:     s.Overwrite,
		Env:           s.Env,
		Files:         launchspec.Artifacts(s.Files, s.Archives),
	}
	for _, path := range s.Inputs {
		spec.Inputs = append(spec.Inputs, &mrpb.Input{Path: path})
	}
	for _, input := range s.NamedInputs {
		spec.Inputs = append(spec.Inputs, &mrpb.Input{Name: input.Name, Path: input.Path})
	}
	var confErr error
	spec.Conf, confErr = conf(s)
	return spec, errors.Join(launchspec.CheckLine("the job's name", spec.Name), checkPaths(spec), confErr,
		launchspec.CheckEnv(spec.Env), launchspec.CheckFiles(spec.Files, SpecFile, ProgramFile))
}

func checkPaths(spec *mrpb.JobSpec) error {
	if spec.Output == "" {
		return errors.New("the job needs an output directory")
	}
	for _, path := range append(InputPaths(spec), spec.Output) {
		switch {
		case path == "":
			return errors.New("an input's path is empty")
		case len(path) > maxPathBytes:
			return fmt.Errorf("the path %.60q… is longer than %d bytes", path, maxPathBytes)
		case strings.ContainsRune(path, 0):
			return fmt.Errorf("the path %q holds a NUL byte", path)
		}
	}
	return nil
}

// InputPaths lists the paths of a job's inputs, in order.
func InputPaths(spec *mrpb.JobSpec) []string {
	paths := make([]string, len(spec.Inputs))
	for i, input := range spec.Inputs {
		paths[i] = input.Path
	}
	return paths
}

func conf(s *api.Submission) (settings.Conf, error) {
	if len(s.Conf) > maxConfKeys {
		return nil, fmt.Errorf("the job has %d settings, and the limit is %d", len(s.Conf), maxConfKeys)
	}
	conf := settings.Conf(s.Conf).Respelled()
	if _, found := conf[""]; found {
		return nil, errors.New("a setting's key is empty")
	}
	if s.Reducers != nil {
		if settings.Reducers.IsSet(conf) && settings.Reducers.Get(conf) != *s.Reducers {
			return nil, fmt.Errorf("reducers is %d, but %s is %q", *s.Reducers, settings.Reducers.Key, conf[settings.Reducers.Key])
		}
		conf[settings.Reducers.Key] = strconv.Itoa(*s.Reducers)
	}
	commands, err := StreamingConf(s.Job, s.Mapper, s.Combiner, s.Reducer)
	return settings.Merge(conf, commands), errors.Join(err, conf.Check())
}

// StreamingConf returns the settings that give a job those commands that are not empty.
func StreamingConf(job, mapper, combiner, reducer string) (settings.Conf, error) {
	conf := settings.Conf{settings.StreamMapper.Key: mapper, settings.StreamCombiner.Key: combiner, settings.StreamReducer.Key: reducer}
	maps.DeleteFunc(conf, func(_, command string) bool { return command == "" })
	if len(conf) > 0 && job != settings.StreamingJob {
		return nil, fmt.Errorf("only the job %s takes a mapper, combiner or reducer", settings.StreamingJob)
	}
	return conf, nil
}
