package settings

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// Where a job runs on a shared cluster.
var (
	Queue = define("mapreduce.job.queuename", "default", anyText,
		"The job's queue (`--queue`).")
	Priority = define("mapreduce.job.priority", "0", priority,
		"Within a queue, higher goes first. A number, or `VERY_LOW` to `VERY_HIGH` for -2 to 2.")
	NodeLabels = define("mapreduce.job.node-label-expression", "", anyText,
		"The nodes that the job may use, such as `ssd && !spot`.")
	mapResource = define(mapResourcePrefix+"NAME", "0", whole(0, math.MaxInt32),
		"How much of a countable resource, such as `gpu`, a map task needs.")
	_ = define(reduceResourcePrefix+"NAME", "0", whole(0, math.MaxInt32),
		"The same for a reduce task. Containers are reused, so each gets the greater of the two.")
)

const (
	mapResourcePrefix    = "mapreduce.map.resource."
	reduceResourcePrefix = "mapreduce.reduce.resource."
)

func priority(text string) (int, error) {
	words := map[string]int{"VERY_LOW": -2, "LOW": -1, "NORMAL": 0, "DEFAULT": 0, "HIGH": 1, "VERY_HIGH": 2}
	if value, known := words[strings.ToUpper(strings.TrimSpace(text))]; known {
		return value, nil
	}
	value, err := whole(math.MinInt32, math.MaxInt32)(text)
	if err != nil {
		return 0, errors.New("it must be a whole number, VERY_LOW, LOW, NORMAL, HIGH or VERY_HIGH")
	}
	return value, nil
}

// resourceName drops the namespace of Hadoop's own resources, as in yarn.io/gpu.
func resourceName(key string) (name string, isResource bool) {
	if name, isResource = strings.CutPrefix(key, mapResourcePrefix); !isResource {
		name, isResource = strings.CutPrefix(key, reduceResourcePrefix)
	}
	return strings.TrimPrefix(name, "yarn.io/"), isResource
}

// TaskResources returns the countable resources that each task's container needs.
func (c Conf) TaskResources() map[string]int64 {
	amounts := map[string]int64{}
	for key, text := range c {
		if name, isResource := resourceName(key); isResource {
			if amount, _ := mapResource.parse(text); amount > 0 {
				amounts[name] = max(amounts[name], int64(amount))
			}
		}
	}
	return amounts
}

func (c Conf) checkResources() (problems []error) {
	for _, key := range slices.Sorted(maps.Keys(c)) {
		switch name, isResource := resourceName(key); {
		case !isResource:
		case name == "memory" || name == "memory-mb" || name == "vcores":
			problems = append(problems, fmt.Errorf("%s is not for memory or CPU; set mapreduce.{map,reduce}.{memory.mb,cpu.vcores}", key))
		default:
			if err := mapResource.check(c[key]); err != nil {
				problems = append(problems, fmt.Errorf("%s is %q, but %w", key, c[key], err))
			}
		}
	}
	return problems
}
