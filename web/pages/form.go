package pages

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/lazy"
	"github.com/weftmr/weft/mrruntime/settings"
)

// The kinds of job that the form offers.
const (
	builtinKind   = "builtin"
	streamingKind = "streaming"
	binaryKind    = "binary"
)

// form is a submission as people type it. Its fields are those of the HTML form.
type form struct{ url.Values }

// ownFields names the settings that have a field of their own.
var ownFields = map[string]string{
	"reducers": settings.Reducers.Key,
	"mapper":   settings.StreamMapper.Key, "combiner": settings.StreamCombiner.Key, "reducer": settings.StreamReducer.Key,
}

// keptFile is an artifact that has been uploaded already.
type keptFile struct {
	api.File
	Archive bool `json:"archive,omitempty"`
}

// Encoded is the value of the file's checkbox.
func (k keptFile) Encoded() string {
	encoded, _ := json.Marshal(k) // strings and booleans always encode
	return string(encoded)
}

// keep adds a file, in place of any with the same name.
func (f form) keep(file keptFile) {
	kept := slices.DeleteFunc(f.Kept(), func(other keptFile) bool { return other.Name == file.Name })
	f.Del("kept")
	for _, file := range append(kept, file) {
		f.Add("kept", file.Encoded())
	}
}

// Kept lists the files that are ticked.
func (f form) Kept() (files []keptFile) {
	for _, encoded := range f.Values["kept"] {
		if file := (keptFile{}); json.Unmarshal([]byte(encoded), &file) == nil {
			files = append(files, file)
		}
	}
	return files
}

// formOf is the reverse of submission.
func formOf(s *api.Submission) form {
	f := form{url.Values{
		"kind": {builtinKind}, "job": {s.Job}, "program": {s.Program}, "output": {s.Output},
		"name": {s.Name}, "queue": {s.Queue}, "timeout": {s.Timeout}, "env": {writePairs(s.Env)},
	}}
	if s.Job == settings.StreamingJob {
		f.Set("kind", streamingKind)
	} else if s.Program != "" {
		f.Set("kind", binaryKind)
	}
	if s.Overwrite {
		f.Set("overwrite", "on")
	}
	conf := maps.Clone(s.Conf)
	for field, key := range ownFields {
		if field == "reducers" || s.Job == settings.StreamingJob {
			f.Set(field, conf[key])
			delete(conf, key)
		}
	}
	f.Set("conf", writePairs(conf))
	var inputs []string
	for _, input := range s.NamedInputs {
		inputs = append(inputs, strings.TrimPrefix(input.Name+"=", "=")+quote(input.Path))
	}
	f.Set("inputs", strings.Join(inputs, "\n"))
	for i, file := range slices.Concat(s.Files, s.Archives) {
		f.keep(keptFile{file, i >= len(s.Files)})
	}
	return f
}

// text reads a field without the line ends that browsers send, or the space that pasting leaves.
func (f form) text(field string) string {
	return strings.TrimSpace(strings.ReplaceAll(f.Get(field), "\r\n", "\n"))
}

func (f form) lines(field string) (lines []string) {
	for line := range strings.Lines(f.text(field)) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// namedInput cannot match a path, which has a slash before any equals sign.
var namedInput = lazy.Regexp(`^([^/="]+)=(.*)$`)

func (f form) submission() (s *api.Submission, err error) {
	s = &api.Submission{Output: f.text("output"), Overwrite: f.Has("overwrite"), Name: f.text("name"), Queue: f.text("queue"), Timeout: f.text("timeout")}
	for field, values := range f.Values {
		if !utf8.ValidString(strings.Join(values, "")) {
			return nil, api.CodeInvalid.Errorf("the field %.40q is not UTF-8", field)
		}
	}
	for field, pairs := range map[string]*map[string]string{"conf": &s.Conf, "env": &s.Env, "secrets": &s.Secrets} {
		if *pairs, err = f.pairs(field); err != nil {
			return nil, err
		}
	}
	switch f.Get("kind") {
	case streamingKind:
		s.Job, s.Mapper, s.Combiner, s.Reducer = settings.StreamingJob, f.text("mapper"), f.text("combiner"), f.text("reducer")
	case binaryKind:
		if s.Program = f.Get("program"); s.Program == "" {
			return nil, api.CodeInvalid.Errorf("choose the job's binary")
		}
	default:
		s.Job = f.Get("job")
	}
	if reducers := f.text("reducers"); reducers != "" {
		s.Conf[settings.Reducers.Key] = reducers
	}
	for _, line := range f.lines("inputs") {
		input := api.Input{Path: unquote(line)}
		if named := namedInput().FindStringSubmatch(line); named != nil {
			input = api.Input{Name: named[1], Path: unquote(named[2])}
		}
		s.NamedInputs = append(s.NamedInputs, input)
	}
	for _, file := range f.Kept() {
		if file.Archive {
			s.Archives = append(s.Archives, file.File)
		} else {
			s.Files = append(s.Files, file.File)
		}
	}
	return s, nil
}

var pairFields = map[string]string{"conf": "the settings", "env": "the environment", "secrets": "the secrets"}

// pairs does not repeat a bad line, which may hold a secret.
func (f form) pairs(field string) (map[string]string, error) {
	pairs := map[string]string{}
	for i, line := range f.lines(field) {
		key, value, found := strings.Cut(line, "=")
		if !found {
			return nil, api.CodeInvalid.Errorf("line %d of %s is not NAME=VALUE", i+1, pairFields[field])
		}
		pairs[strings.TrimSpace(key)] = unquote(strings.TrimSpace(value))
	}
	return pairs, nil
}

func writePairs(pairs map[string]string) string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		fmt.Fprintf(&text, "%s=%s\n", key, quote(pairs[key]))
	}
	return text.String()
}

// quote makes a Go string of a value that a line of a form would change or hide.
func quote(value string) string {
	if value != strings.TrimSpace(value) || value != unquote(value) || strings.ContainsFunc(value, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(value)
	}
	return value
}

func unquote(text string) string {
	if value, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		return value
	}
	return text
}
