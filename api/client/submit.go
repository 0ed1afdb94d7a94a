package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/lazy"
)

// Request describes a job as `weft run` does. Relative paths start at this
// process's working directory.
type Request struct {
	// Builtin names a built-in job. Binary is instead the path of a job binary.
	Builtin, Binary string
	// Inputs are files, directories or globs. They come before NamedInputs.
	Inputs      []string
	NamedInputs []api.Input
	Output      string
	Overwrite   bool
	// Reducers is nil to leave the count to the job; new(4) asks for four.
	Reducers *int
	// Conf holds settings and the job's own parameters.
	Conf map[string]string
	Env  map[string]string
	// Secrets are variables like Env, which are stored only encrypted and never shown.
	Secrets map[string]string
	// Files and Archives are uploaded, and appear in each task's working
	// directory. Each is PATH, or PATH#NAME to give it another name there.
	// As in Hadoop, tasks may run any of Files, whatever its mode here.
	Files, Archives []string
	Name, Queue     string
	// Key attaches to the running or succeeded job with the same key, if there is one.
	Key     string
	Timeout time.Duration
	// Resume is the ID of a failed pipeline whose finished steps are not run again.
	Resume string
}

// Run submits a job and waits for it, as Wait does.
func (c *Client) Run(ctx context.Context, request Request) (*api.Job, error) {
	job, err := c.Submit(ctx, request)
	if err != nil {
		return nil, err
	}
	return c.watch(ctx, job.ID, nil, true)
}

// Submit uploads the files that the cluster lacks, and starts the job.
func (c *Client) Submit(ctx context.Context, request Request) (*api.Job, error) {
	post, err := submitCall("/jobs", request.Key)
	if err != nil {
		return nil, err
	}
	submission, err := request.Submission()
	if err != nil {
		return nil, refused(err)
	}
	if request.Binary != "" {
		if submission.Program, err = c.Upload(ctx, request.Binary); err != nil {
			return nil, err
		}
	}
	if submission.Files, err = c.uploadAll(ctx, request.Files); err != nil {
		return nil, err
	}
	if submission.Archives, err = c.uploadAll(ctx, request.Archives); err != nil {
		return nil, err
	}
	post.body = jsonBody(submission)
	return exchange[api.Job](ctx, c, post)
}

// submitCall lacks only a body. However often it is sent, it submits once.
func submitCall(path, key string) (*call, error) {
	if strings.ContainsFunc(key, unicode.IsControl) {
		return nil, refused(fmt.Errorf("the key %q holds a control character", key))
	}
	id := rand.Text()
	header := http.Header{"Content-Type": {"application/json"}, api.KeyHeader: {cmp.Or(key, id)}, api.RequestIDHeader: {id}}
	return &call{method: http.MethodPost, path: path, header: header}, nil
}

// Submission holds all of the request but its artifacts.
func (r *Request) Submission() (*api.Submission, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	s := &api.Submission{
		Job: r.Builtin, Output: absolute(dir, r.Output), Overwrite: r.Overwrite, Reducers: r.Reducers,
		Conf: r.Conf, Env: r.Env, Secrets: r.Secrets, Name: r.Name, Queue: r.Queue, Resume: r.Resume,
	}
	texts := []string{s.Output}
	for _, path := range r.Inputs {
		path = absoluteInput(dir, path)
		s.Inputs, texts = append(s.Inputs, path), append(texts, path)
	}
	for _, input := range r.NamedInputs {
		input.Path = absoluteInput(dir, input.Path)
		s.NamedInputs, texts = append(s.NamedInputs, input), append(texts, input.Path)
	}
	if i := slices.IndexFunc(texts, ownDescriptor().MatchString); i >= 0 {
		return nil, fmt.Errorf("%s is open only in this process, and tasks run in others: name a file or directory", texts[i])
	}
	if err := checkText(texts, r.Secrets, r.Conf, r.Env); err != nil {
		return nil, err
	}
	if r.Timeout != 0 {
		s.Timeout = r.Timeout.String()
	}
	return s, nil
}

// ownDescriptor matches the paths that mean another file in each process.
var ownDescriptor = lazy.Regexp(`^/(dev/std(in|out|err)|(dev|proc/self)/fd/\d+)$`)

// checkText refuses the bytes that JSON would silently replace.
func checkText(texts []string, secrets map[string]string, public ...map[string]string) error {
	texts = slices.Clone(texts)
	for _, pairs := range public {
		for name, value := range pairs {
			texts = append(texts, name+"="+value)
		}
	}
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return fmt.Errorf("%q is not UTF-8, so a request cannot carry it unchanged", text)
		}
	}
	for name, value := range secrets {
		if !utf8.ValidString(value) {
			return fmt.Errorf("the secret %s is not UTF-8, so a request cannot carry it unchanged", name)
		}
	}
	return nil
}

// absoluteInput keeps the working directory's name from being read as part of a glob.
func absoluteInput(dir, path string) string {
	if _, err := os.Stat(path); err != nil && api.MayBeGlob(path) {
		dir = api.EscapeGlob(dir)
	}
	return absolute(dir, path)
}

// absolute does not clean the path: ".." after a link is for the file system to resolve.
func absolute(dir, path string) string {
	path = api.WithSlashes(path)
	scheme, _, hasScheme := strings.Cut(path, "://")
	if path == "" || filepath.IsAbs(path) || (hasScheme && !strings.Contains(scheme, "/")) {
		return path
	}
	return strings.TrimSuffix(dir, "/") + "/" + path
}
