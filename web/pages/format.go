package pages

import (
	"fmt"
	"html/template"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/lazy"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/console"
)

// functions return text, never markup, so html/template escapes all that users wrote.
var functions = template.FuncMap{
	"bytes":     console.Bytes,
	"percent":   console.Percent,
	"duration":  console.Duration,
	"between":   between,
	"megabytes": megabytes,
	"cores":     cores,
	"amount":    amount,
	"share":     share,
	"number":    func(n any) string { return humanize.Comma(whole(n)) },
	"count":     func(n any, thing string) string { return console.Count(whole(n), thing) },
	"lower":     func(text any) string { return strings.ToLower(fmt.Sprint(text)) },
	"words":     func(name any) string { return strings.ReplaceAll(strings.ToLower(fmt.Sprint(name)), "_", " ") },
	"inc":       func(n int) int { return n + 1 },
	"odd":       func(n int) bool { return n%2 == 1 },
	"ticked":    func(text string) []string { return strings.Split(text, "`") },
	"segment":   url.PathEscape,
	"short":     shortID,
	"cause":     cause,
	"list":      func(items ...any) []any { return items },
}

// whole takes the integer types that templates meet.
func whole(n any) int64 {
	if small, isInt := n.(int); isInt {
		return int64(small)
	}
	return n.(int64)
}

// between counts whole seconds while it still grows, so that a live page does not flicker.
func between(start, end time.Time) string {
	if end.IsZero() {
		return console.Between(start, end).Truncate(time.Second).String()
	}
	return console.Duration(console.Between(start, end))
}

func megabytes(n int64) string { return console.Bytes(n << 20) }

func cores(millicores int64) string { return humanize.FtoaWithDigits(float64(millicores)/1000, 1) }

func amount(r *platformpb.Resources) string {
	parts := []string{megabytes(r.GetMemoryMb()), cores(r.GetMillicores()) + " vcores"}
	for _, name := range slices.Sorted(maps.Keys(r.GetNamed())) {
		parts = append(parts, fmt.Sprint(r.Named[name], " ", name))
	}
	return strings.Join(parts, ", ")
}

// share runs from 0 to 1.
func share(part, all int64) float64 { return min(float64(part)/float64(max(all, 1)), 1) }

// shortID leaves out what all of a job's tasks and attempts have in common.
func shortID(id string) string {
	app, err := api.ParseAppID(id)
	if _, rest, found := strings.Cut(id, strings.TrimPrefix(app.Job(), "job")+"_"); found && err == nil && !strings.HasPrefix(id, "container") {
		return rest
	}
	return id
}

var taskFailed = lazy.Regexp(`^task_\w+ failed[^:]*: `)

// cause is as much of why an application or an attempt ended as a table has room for.
func cause(diagnostics string) string {
	line, _, _ := strings.Cut(diagnostics, "\n")
	return fmt.Sprintf("%.200s", taskFailed().ReplaceAllString(line, ""))
}

// withQuery is an address with one parameter changed, or with "" removed.
func withQuery(address *url.URL, name, value string) string {
	query := address.Query()
	if query.Set(name, value); value == "" {
		query.Del(name)
	}
	return (&url.URL{Path: address.Path, RawQuery: query.Encode()}).String()
}
