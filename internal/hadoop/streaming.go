package hadoop

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/mrruntime/builtin"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/mrruntime/streaming"
)

const streamingUsage = `Usage: hadoop jar hadoop-streaming.jar [OPTION]...
  -input PATH...          files, directories or globs (required)
  -output DIR             a directory that does not exist yet (required)
  -mapper COMMAND         split into words, and run without a shell
  -combiner COMMAND
  -reducer COMMAND        or aggregate, or NONE
  -numReduceTasks N
  -inputformat CLASS, -outputformat CLASS, -partitioner CLASS
  -io text|keyonlytext
  -cmdenv NAME=VALUE
  -lazyOutput             make no empty part files
  -background             submit the job and return
  -D KEY=VALUE, -conf FILE.xml, -fs URI
  -files URI[#NAME],...   put these in each command's working directory
  -archives URI[#NAME],...`

// streamJob is a Streaming command line.
type streamJob struct {
	conf      settings.Conf
	env       map[string]string
	inputs    []string
	output    string
	sideFiles []sideFile
	// ignored are the options that were given, and mean nothing without Java.
	ignored          []string
	background, help bool
}

func parseStreamJob(args []string) (*streamJob, error) {
	j := &streamJob{conf: settings.Conf{}, env: map[string]string{}}
	// These win over -D, as they do in Hadoop.
	own := settings.Conf{}
	switch rest, err := j.options(own).parse(args); {
	case err != nil || j.help:
		return j, err
	case len(rest) > 0:
		return nil, fmt.Errorf("unrecognized option %q; a command of several words needs quotes around it", rest[0])
	case len(j.inputs) == 0 || j.output == "":
		return nil, errors.New("-input and -output are required")
	}
	if own[settings.StreamReducer.Key] == streaming.NoReducer {
		own[settings.Reducers.Key] = "0"
	}
	// Where Weft's defaults would give other files than Hadoop's.
	defaults := settings.Conf{
		settings.StreamMapper.Key: streaming.IdentityMapper, settings.StreamShell.Key: "false", settings.CompressOutput.Key: "false",
	}
	j.conf = settings.Merge(defaults, j.conf, own)
	if j.conf[settings.Reducers.Key] == "0" && !settings.Maps.IsSet(j.conf) {
		// Without reducers, the splits are the part files.
		j.conf[settings.Maps.Key] = "1"
	}
	for _, key := range []string{settings.MapMemoryMB.Key, settings.ReduceMemoryMB.Key} {
		if j.conf[key] == "-1" {
			delete(j.conf, key) // Hadoop's word for the default
		}
	}
	j.ship(j.conf["mapreduce.job.cache.files"], sideFile{onDefaultFS: true})
	j.ship(j.conf["mapreduce.job.cache.archives"], sideFile{onDefaultFS: true, archive: true})
	j.nameShippedPrograms()
	return j, j.check()
}

// check refuses what Hadoop takes for a wrong command line, before any file is sent.
func (j *streamJob) check() error {
	definition, _ := builtin.Lookup(streaming.Name)
	problems := []error{j.conf.Check()}
	if problems[0] == nil {
		problems[0] = definition.Check(j.conf)
	}
	for _, file := range j.sideFiles {
		if path, local := file.localPath(); local {
			_, err := os.Stat(path)
			problems = append(problems, err)
		}
	}
	return errors.Join(problems...)
}

// nameShippedPrograms makes `-file /home/me/map.py -mapper /home/me/map.py` run
// the task's copy, as that path may not exist on its node.
func (j *streamJob) nameShippedPrograms() {
	for _, key := range []string{settings.StreamMapper.Key, settings.StreamCombiner.Key, settings.StreamReducer.Key} {
		program, _, _ := strings.Cut(j.conf[key], " ")
		info, err := os.Stat(program)
		if err != nil {
			continue
		}
		for _, file := range j.sideFiles {
			path, local := file.localPath()
			if shipped, err := os.Stat(path); local && err == nil && os.SameFile(info, shipped) {
				j.conf[key] = file.name() + strings.TrimPrefix(j.conf[key], program)
				break
			}
		}
	}
}

// ship adds each item of a list as a side file of that kind.
func (j *streamJob) ship(list string, kind sideFile) {
	for kind.uri = range strings.SplitSeq(list, ",") {
		if kind.uri != "" && !slices.Contains(j.sideFiles, kind) {
			j.sideFiles = append(j.sideFiles, kind)
		}
	}
}

func (j *streamJob) options(own settings.Conf) options {
	ships := func(takes arity, kind sideFile) option {
		return does(takes, func(list string) { j.ship(list, kind) })
	}
	all := confOptions(j.conf)
	maps.Copy(all, options{
		"input":          does(manyValues, func(list string) { j.inputs = append(j.inputs, splitList(list)...) }),
		"output":         does(oneValue, func(dir string) { j.output = cmp.Or(j.output, dir) }),
		"mapper":         sets(own, settings.StreamMapper.Key),
		"combiner":       sets(own, settings.StreamCombiner.Key),
		"reducer":        sets(own, settings.StreamReducer.Key),
		"numReduceTasks": sets(own, settings.Reducers.Key),
		"inputformat":    sets(own, settings.InputClass.Key),
		"outputformat":   sets(own, settings.OutputClass.Key),
		"partitioner":    sets(own, settings.PartitionerClass.Key),
		"lazyOutput":     does(noValue, func(string) { own[settings.LazyOutput.Key] = "true" }),
		"background":     does(noValue, func(string) { j.background = true }),
		"help":           does(noValue, func(string) { j.help = true }),
		"info":           does(noValue, func(string) { j.help = true }),
		"verbose":        does(noValue, func(string) {}),
		"debug":          does(noValue, func(string) {}),
		"io": does(oneValue, func(kind string) {
			for _, lines := range []settings.Lines{settings.MapLines, settings.ReduceLines} {
				own[lines.Input.Key], own[lines.Output.Key] = kind, kind
			}
		}),
		"cmdenv": {oneValue, func(pair string) error {
			name, value, err := cutPair(pair)
			j.env[name] = value
			return err
		}},
		"inputreader": {oneValue, func(reader string) error {
			class, _, _ := strings.Cut(reader, ",")
			return fmt.Errorf("the Java class %s cannot be run by Weft; -D %s=TEXT cuts records at any text", class, settings.RecordDelimiter.Key)
		}},
		"files":        ships(oneValue, sideFile{}),
		"file":         ships(manyValues, sideFile{}),
		"archives":     ships(oneValue, sideFile{archive: true}),
		"cacheFile":    ships(manyValues, sideFile{onDefaultFS: true}),
		"cacheArchive": ships(manyValues, sideFile{onDefaultFS: true, archive: true}),

		"jobconf": all["D"], "dfs": all["fs"], "additionalconfspec": all["conf"],
	})
	for _, name := range []string{"libjars", "jt", "tokenCacheFile", "mapdebug", "reducedebug"} {
		all[name] = does(oneValue, func(string) { j.ignored = append(j.ignored, "-"+name) })
	}
	return all
}

// request holds all of the job but its side files.
func (j *streamJob) request(paths namespace) client.Request {
	request := client.Request{
		Builtin: streaming.Name, Output: paths.locate(j.output).path(), Conf: j.conf, Env: j.env,
		Name: settings.JobName.Get(j.conf),
	}
	for _, input := range slices.DeleteFunc(j.inputs, func(path string) bool { return path == "" }) {
		request.Inputs = append(request.Inputs, paths.locate(input).path())
	}
	return request
}
