package yarn

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/rm/queues"
)

// object is a JSON object. Nothing here reads an answer back, so a struct would
// only repeat each name.
type object = map[string]any

// listOf wraps a list in its items' name. As in Hadoop, an empty one is {}.
func listOf[T any](name string, items []T, describe func(T) object) object {
	if len(items) == 0 {
		return object{}
	}
	described := make([]object, len(items))
	for i, item := range items {
		described[i] = describe(item)
	}
	return object{name: described}
}

// millis is 0 for what has not happened.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

// elapsed counts to now while there is no end.
func elapsed(start, end time.Time) int64 {
	if start.IsZero() {
		return 0
	}
	if end.IsZero() {
		end = time.Now()
	}
	return max(end.Sub(start).Milliseconds(), 0)
}

// cores rounds up, since YARN counts whole cores.
func cores(amount *platformpb.Resources) int64 { return (amount.GetMillicores() + 999) / 1000 }

func resource(amount *platformpb.Resources) object {
	return object{"memory": amount.GetMemoryMb(), "vCores": cores(amount)}
}

func queuePath(name string) string { return "root." + queues.Canonical(name) }

// integer may be written as a string, as Hadoop allows.
type integer int32

func (n *integer) UnmarshalJSON(content []byte) error {
	if string(content) == "null" {
		return nil
	}
	return json.Unmarshal(bytes.Trim(content, `"`), (*int32)(n))
}

// list may be written as its only item, as Hadoop allows.
type list[T any] []T

func (l *list[T]) UnmarshalJSON(content []byte) error {
	if content[0] != '[' && string(content) != "null" {
		*l = make([]T, 1)
		return json.Unmarshal(content, &(*l)[0])
	}
	return json.Unmarshal(content, (*[]T)(l))
}

// decode passes over unknown fields, of which Hadoop's clients send many.
func (r *Request) decode(value any) error {
	if err := json.Unmarshal(r.Content, value); err != nil {
		return api.CodeInvalid.Errorf("the request's body is not the JSON that is expected: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// words gathers parameters that may be repeated, and may hold lists.
func (r *Request) words(fold func(string) string, names ...string) (words []string) {
	for _, name := range names {
		for word := range strings.SplitSeq(strings.Join(r.URL.Query()[name], ","), ",") {
			if word = strings.TrimSpace(word); word != "" {
				words = append(words, fold(word))
			}
		}
	}
	return words
}

// choices is words for parameters that take only known ones.
func (r *Request) choices(known []string, names ...string) ([]string, error) {
	words := r.words(strings.ToUpper, names...)
	for _, word := range words {
		if !slices.Contains(known, word) {
			return nil, api.CodeInvalid.Errorf("%s has %.100q, which is none of %s", names[0], word, strings.Join(known, ", "))
		}
	}
	return words, nil
}

// among treats no choice as every choice.
func among(chosen []string, value string) bool {
	return len(chosen) == 0 || slices.Contains(chosen, value)
}

func (r *Request) number(name string, least, fallback int64) (int64, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	value, err := strconv.ParseInt(text, 10, 64)
	if err != nil || value < least {
		return 0, api.CodeInvalid.Errorf("%s is %.100q, but it must be a whole number of at least %d", name, text, least)
	}
	return value, nil
}

// period includes both its ends, in Unix milliseconds.
type period struct{ begin, end int64 }

func (p period) holds(moment int64) bool { return p.begin <= moment && moment <= p.end }

func (r *Request) period(name string) (period, error) {
	begin, beginErr := r.number(name+"Begin", 0, 0)
	end, endErr := r.number(name+"End", begin, math.MaxInt64)
	return period{begin, end}, cmp.Or(beginErr, endErr)
}

// filter holds the parameters that the lists of applications and of jobs share.
type filter struct {
	user, queue       string
	started, finished period
	limit             int
}

func (r *Request) filter() (filter, error) {
	started, startedErr := r.period("startedTime")
	finished, finishedErr := r.period("finishedTime")
	limit, limitErr := r.number("limit", 1, math.MaxInt)
	query := r.URL.Query()
	return filter{query.Get("user"), query.Get("queue"), started, finished, int(limit)}, cmp.Or(startedErr, finishedErr, limitErr)
}

// admits takes a queue to include those below it.
func (f filter) admits(user, queue string, started, finished int64) bool {
	return (f.user == "" || f.user == user) && f.started.holds(started) && f.finished.holds(finished) &&
		(f.queue == "" || f.queue == "root" || strings.HasPrefix(queuePath(queue)+".", queuePath(f.queue)+"."))
}
