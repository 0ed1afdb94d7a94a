package client

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/weftmr/weft/api"
)

// These tests script faults that a real cluster cannot be made to show on cue.
// Package web tests the client against real members.

// member gives its answers in turn, and then repeats the last.
type member struct {
	url string

	mu       sync.Mutex
	requests []*http.Request
}

func newMember(t *testing.T, answers ...http.HandlerFunc) *member {
	m := new(member)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		answer := answers[min(len(m.requests), len(answers)-1)]
		m.requests = append(m.requests, r)
		m.mu.Unlock()
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *member) seen(part func(*http.Request) string) (parts []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.requests {
		parts = append(parts, part(r))
	}
	return parts
}

func header(name string) func(*http.Request) string {
	return func(r *http.Request) string { return r.Header.Get(name) }
}

func reply(status int, value any) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(value)
	}
}

func refuse(code api.Code) http.HandlerFunc { return reply(code.Status(), code.Errorf("because")) }

func job(state api.State, revision string) http.HandlerFunc {
	return reply(http.StatusOK, api.Job{ID: "job_1_0001", State: state, Revision: revision, Diagnostics: "boom"})
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func breakAfter(content string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, content)
		w.(http.Flusher).Flush()
		hangUp(w, r)
	}
}

func connect(t *testing.T, members ...*member) *Client {
	t.Helper()
	var urls []string
	for _, m := range members {
		urls = append(urls, m.url)
	}
	c, err := New(strings.Join(urls, ", "), "token")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEveryTryOfASubmissionIsTheSameRequest(t *testing.T) {
	for _, key := range []string{"", "nightly"} {
		dead := newMember(t, hangUp)
		electing := newMember(t, refuse(api.CodeUnavailable), breakAfter(`{"id":`), job(api.Pending, "1"))
		c := connect(t, dead, electing)
		for range 2 {
			if _, err := c.Submit(t.Context(), Request{Builtin: "sort", Output: "/out", Key: key}); err != nil {
				t.Fatal(err)
			}
		}
		ids, keys := electing.seen(header(api.RequestIDHeader)), electing.seen(header(api.KeyHeader))
		if len(ids) != 4 || ids[0] == "" || ids[0] != ids[1] || ids[0] != ids[2] || ids[0] == ids[3] {
			t.Errorf("three tries and a second submission had the request IDs %q", ids)
		}
		wantKeys := ids
		if key != "" {
			wantKeys = slices.Repeat([]string{key}, 4)
		}
		if !slices.Equal(keys, wantKeys) {
			t.Errorf("keys are %q, want %q", keys, wantKeys)
		}
		if tries := dead.seen(header(api.RequestIDHeader)); slices.Contains(tries, ids[3]) {
			t.Error("the second submission did not start at the member that served the first")
		}
	}
}

func TestASilentMemberIsPassedOver(t *testing.T) {
	paused := newMember(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	c := connect(t, paused, newMember(t, job(api.Running, "1")))
	c.silence = 50 * time.Millisecond
	var causes []error
	c.OnRetry = func(cause error) { causes = append(causes, cause) }
	if _, err := c.Job(t.Context(), "job_1_0001"); err != nil || !errors.Is(causes[0], errSilent) {
		t.Errorf("got %v after %v", err, causes)
	}
}

func TestErrorsTellRefusedFromUnknown(t *testing.T) {
	for name, test := range map[string]struct {
		answer http.HandlerFunc
		want   error
		text   string
	}{
		"refusal":   {refuse(api.CodeOutputExists), ErrRefused, "because"},
		"no quorum": {refuse(api.CodeUnavailable), ErrOutcomeUnknown, "unavailable"},
		"fault":     {refuse(api.CodeInternal), ErrOutcomeUnknown, "because"},
		"no answer": {hangUp, ErrOutcomeUnknown, "unavailable"},
		"not Weft":  {http.NotFound, ErrRefused, "answered 404"},
		"a page":    {func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }, ErrOutcomeUnknown, "not a Weft cluster's"},
	} {
		c := connect(t, newMember(t, test.answer))
		c.Patience = 0
		_, err := c.Submit(t.Context(), Request{Builtin: "sort", Output: "/out"})
		if !errors.Is(err, test.want) || errors.Is(err, ErrRefused) == errors.Is(err, ErrOutcomeUnknown) || !strings.Contains(err.Error(), test.text) {
			t.Errorf("%s: got %v, want %v with %q", name, err, test.want, test.text)
		}
	}
}

func TestCancellingEndsTheRetries(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := connect(t, newMember(t, refuse(api.CodeUnavailable)))
	c.OnRetry = func(error) { cancel() }
	if _, err := c.Wait(ctx, "job_1_0001"); !errors.Is(err, context.Canceled) || !errors.Is(err, ErrOutcomeUnknown) {
		t.Errorf("got %v", err)
	}
}

func TestWatchReportsEachRevisionOnce(t *testing.T) {
	m := newMember(t, job(api.Pending, "1"), job(api.Pending, "1"), refuse(api.CodeUnavailable), job(api.Running, "2"), job(api.Failed, "3"))
	var states []api.State
	last, err := connect(t, m).Watch(t.Context(), "job_1_0001", func(job *api.Job) { states = append(states, job.State) })
	if failure, ok := errors.AsType[*JobError](err); !ok || failure.Job != last || err.Error() != "job_1_0001 failed: boom" {
		t.Errorf("got %v", err)
	}
	if want := []api.State{api.Pending, api.Running, api.Failed}; !slices.Equal(states, want) {
		t.Errorf("saw %v, want %v", states, want)
	}
	revisions := m.seen(func(r *http.Request) string { return r.URL.Query().Get("revision") })
	if want := []string{"", "1", "1", "1", "2"}; !slices.Equal(revisions, want) {
		t.Errorf("polled with %q, want %q", revisions, want)
	}
}

func TestLosingSightOfAJobIsNoRefusal(t *testing.T) {
	_, err := connect(t, newMember(t, job(api.Running, "1"), refuse(api.CodeNotFound))).Wait(t.Context(), "job_1_0001")
	if !errors.Is(err, ErrOutcomeUnknown) || errors.Is(err, ErrRefused) {
		t.Errorf("got %v", err)
	}
	lost := newMember(t, job(api.Pending, "1"), refuse(api.CodeNotFound))
	_, err = connect(t, lost).Run(t.Context(), Request{Builtin: "sort", Output: "/out"})
	if !errors.Is(err, ErrOutcomeUnknown) || errors.Is(err, ErrRefused) {
		t.Errorf("after an accepted submission, got %v", err)
	}
}

func TestUploadSkipsWhatIsPresentAndResendsWhatBrokeOff(t *testing.T) {
	path := filepath.Join(t.TempDir(), "job")
	if err := os.WriteFile(path, []byte("binary"), 0o666); err != nil {
		t.Fatal(err)
	}
	received := make(chan string, 1)
	m := newMember(t, http.NotFound, hangUp, func(_ http.ResponseWriter, r *http.Request) {
		content, _ := io.ReadAll(r.Body)
		received <- string(content)
	}, reply(http.StatusOK, nil))
	c := connect(t, m)
	for range 2 {
		if sha, err := c.Upload(t.Context(), path); err != nil || sha != fmt.Sprintf("%x", sha256.Sum256([]byte("binary"))) {
			t.Fatal(sha, err)
		}
	}
	methods := m.seen(func(r *http.Request) string { return r.Method })
	if content := <-received; content != "binary" || !slices.Equal(methods, []string{"HEAD", "PUT", "PUT", "HEAD"}) {
		t.Errorf("sent %q by %v", content, methods)
	}
}

func TestBrokenDownloads(t *testing.T) {
	sha := fmt.Sprintf("%x", sha256.Sum256([]byte("abcdef")))
	whole := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "abcdef") }
	var got bytes.Buffer
	if err := connect(t, newMember(t, breakAfter("abc"), whole)).Download(t.Context(), &got, sha); err != nil || got.String() != "abcdef" {
		t.Errorf("a resumed artifact is %q, %v", &got, err)
	}
	if err := connect(t, newMember(t, whole)).Download(t.Context(), io.Discard, strings.Repeat("0", 64)); err == nil {
		t.Error("a corrupt artifact passed")
	}
	if err := connect(t, newMember(t, breakAfter("abc"), whole)).Backup(t.Context(), io.Discard); !errors.Is(err, ErrOutcomeUnknown) {
		t.Errorf("a backup was spliced from two snapshots: %v", err)
	}
}

func TestRelativePaths(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run[1]")
	if err := os.MkdirAll(filepath.Join(dir, "odd[name]"), 0o777); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	request := Request{Inputs: []string{"a", "*.txt", "odd[name]", "/b", "weft:///c"}, Output: "out[2]"}
	got, err := request.Submission()
	if err != nil {
		t.Fatal(err)
	}
	want := &api.Submission{
		Inputs: []string{dir + "/a", filepath.Dir(dir) + `/run\[1\]/*.txt`, dir + "/odd[name]", "/b", "weft:///c"},
		Output: dir + "/out[2]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestBadRequestsAreRefusedUnsent(t *testing.T) {
	m := newMember(t, job(api.Pending, "1"))
	for want, request := range map[string]Request{
		"not UTF-8":         {Inputs: []string{"caf\xe9"}},
		"control character": {Key: "a\nb"},
		"no such file":      {Binary: filepath.Join(t.TempDir(), "missing")},
		"/dev/stdin is open only in this process": {Inputs: []string{"/dev/stdin"}},
		"/dev/fd/63 is open only in this process": {NamedInputs: []api.Input{{Name: "a", Path: "/dev/fd/63"}}},
		"not a regular file":                      {Files: []string{t.TempDir()}},
	} {
		if _, err := connect(t, m).Submit(t.Context(), request); !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if sent := m.seen(header(api.KeyHeader)); sent != nil {
		t.Errorf("%d requests were sent", len(sent))
	}
	for _, bad := range [][2]string{{"localhost:8088", "token"}, {m.url + ",", "token"}, {m.url, ""}, {m.url, "a\nb"}} {
		if _, err := New(bad[0], bad[1]); !errors.Is(err, ErrRefused) {
			t.Errorf("New(%q): %v", bad, err)
		}
	}
}
