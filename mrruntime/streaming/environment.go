package streaming

import (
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
	return slices.Concat(variables(conf, settings.StreamVariableLimit.Get(conf)), os.Environ(), variables(taskFacts(ctx), -1))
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
		if pair := strings.Map(variableRune, key) + "=" + value; len(pair) <= maxVariableBytes && !strings.ContainsRune(pair, 0) {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

func variableRune(r rune) rune {
	if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
		return r
	}
	return '_'
}
