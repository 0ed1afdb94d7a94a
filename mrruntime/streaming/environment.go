package streaming

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/weftmr/weft/mrruntime/mr"
	"github.com/weftmr/weft/mrruntime/settings"
)

// maxVariableBytes is the longest NAME=VALUE with which Linux starts a process.
const maxVariableBytes = 128<<10 - 1

// environment returns a command's variables. Of two with one name, the later
// counts: --env wins over a setting, and nothing hides the task's own facts.
func environment(ctx *mr.Context) []string {
	conf := ctx.Conf()
	return slices.Concat(variables(conf, settings.StreamVariableLimit.Get(conf)), os.Environ(), listedVariables(ctx), variables(taskFacts(ctx), -1))
}

func listedVariables(ctx *mr.Context) (pairs []string) {
	conf, own := ctx.Conf(), settings.ReduceEnv
	if ctx.IsMap() {
		own = settings.MapEnv
	}
	for pair := range strings.SplitSeq(cmp.Or(own.Get(conf), settings.ChildEnv.Get(conf)), ",") {
		if strings.Contains(pair, "=") {
			pairs = append(pairs, os.ExpandEnv(strings.TrimSpace(pair)))
		}
	}
	return pairs
}

func taskFacts(ctx *mr.Context) settings.Conf {
	// An attempt's ID is its task's, with another word before and a number after.
	task := "task" + strings.TrimPrefix(ctx.AttemptID(), "attempt")
	task = strings.TrimSuffix(strings.TrimRight(task, "0123456789"), "_")
	facts := settings.Conf{
		"mapreduce.job.id":          ctx.JobID(),
		settings.Maps.Key:           strconv.Itoa(ctx.Maps()),
		settings.Reducers.Key:       strconv.Itoa(ctx.Reducers()),
		"mapreduce.task.id":         task,
		"mapreduce.task.attempt.id": ctx.AttemptID(),
		"mapreduce.task.partition":  strconv.Itoa(ctx.Task()),
		"mapreduce.task.ismap":      strconv.FormatBool(ctx.IsMap()),

		"mapreduce.output.fileoutputformat.outputdir": uri(ctx.OutputDir()),
	}
	if split := ctx.Split(); split.Path != "" {
		facts["mapreduce.map.input.file"] = uri(split.Path)
		facts["mapreduce.map.input.start"] = strconv.FormatInt(split.Start, 10)
		facts["mapreduce.map.input.length"] = strconv.FormatInt(split.Length, 10)
	}
	return facts
}

// uri spells a path as Hadoop does.
func uri(path string) string {
	if strings.HasPrefix(path, "/") {
		return "file:" + path
	}
	return path
}

// variables leaves out the values that no environment can hold.
func variables(conf settings.Conf, limit int) (pairs []string) {
	conf = conf.WithOldSpellings()
	for _, key := range slices.Sorted(maps.Keys(conf)) {
		value := conf[key]
		if limit >= 0 {
			value = value[:min(len(value), limit)]
		}
		if pair := Variable(key) + "=" + value; len(pair) <= maxVariableBytes && !strings.ContainsRune(pair, 0) {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// Variable is the name by which a command finds a setting in its environment.
func Variable(key string) string { return strings.Map(variableRune, key) }

func variableRune(r rune) rune {
	if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
		return r
	}
	return '_'
}

func valueOf(name string, env []string) string {
	for _, pair := range slices.Backward(env) {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return ""
}
