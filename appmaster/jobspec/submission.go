package jobspec

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	maxNameBytes = 255
	maxPathBytes = 4096
	maxFiles     = 1000
	maxConfKeys  = 10_000
	// Linux starts no process with a longer variable.
	maxVariableBytes = 128<<10 - 1
	maxEnvBytes      = 512 << 10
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
	}
	for _, path := range s.Inputs {
		spec.Inputs = append(spec.Inputs, &mrpb.Input{Path: path})
	}
	for _, input := range s.NamedInputs {
		spec.Inputs = append(spec.Inputs, &mrpb.Input{Name: input.Name, Path: input.Path})
	}
	for i, file := range slices.Concat(s.Files, s.Archives) {
		archive := i >= len(s.Files)
		spec.Files = append(spec.Files, &platformpb.Artifact{
			Name: file.Name, Sha256: file.SHA256, Executable: file.Executable && !archive, Archive: archive,
		})
	}
	var confErr error
	spec.Conf, confErr = conf(s)
	return spec, errors.Join(checkName(spec.Name), checkPaths(spec), confErr, checkEnv(spec.Env), checkFiles(spec.Files))
}

func checkName(name string) error {
	if len(name) > maxNameBytes || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("the job's name must be one line of at most %d bytes", maxNameBytes)
	}
	return nil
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

func checkEnv(env map[string]string) error {
	reserved := new(api.ContainerEnv).Environ()
	total := 0
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pair := name + "=" + env[name]
		total += len(pair)
		switch {
		case name == "" || strings.ContainsAny(name, "=\x00"):
			return fmt.Errorf("%.60q is not a name for an environment variable", name)
		case slices.Contains(reserved, name+"="):
			return fmt.Errorf("the variable %s is set by Weft, and a job cannot change it", name)
		case strings.ContainsRune(pair, 0):
			return fmt.Errorf("the variable %.60s holds a NUL byte", name)
		case len(pair) > maxVariableBytes || total > maxEnvBytes:
			return fmt.Errorf("the variable %.60s passes the limit of 128 KiB each and 512 KiB in all: send it as a file", name)
		}
	}
	return nil
}

func checkFiles(files []*platformpb.Artifact) error {
	if len(files) > maxFiles {
		return fmt.Errorf("the job has %d files, and the limit is %d: send them as one archive", len(files), maxFiles)
	}
	taken := map[string]bool{}
	for _, file := range files {
		switch name := file.Name; {
		case name == "" || name == "." || name == ".." || len(name) > maxNameBytes || strings.ContainsAny(name, "/\x00"):
			return fmt.Errorf("%.300q is not a plain file name of at most %d bytes", name, maxNameBytes)
		case name == SpecFile || name == ProgramFile:
			return fmt.Errorf("the file name %s is Weft's own: give yours another with FILE#NAME", name)
		case taken[name]:
			return fmt.Errorf("two files would both be called %s: rename one with FILE#NAME", name)
		}
		taken[file.Name] = true
	}
	return nil
}
