//go:build storage

package storage

import (
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/internal/storage/storagetest"
)

func TestConformance(t *testing.T) {
	onBoth(t, func(t *testing.T, s site) {
		storagetest.Run(t, storage.OwnAccess(s3.UserEnv), s.dir)
		wantNoUploads(t, s.dir)
	})
}

// proxyS3 returns an endpoint at which a handler stands before the server.
func proxyS3(t *testing.T, handle func(w http.ResponseWriter, r *http.Request, server http.Handler)) string {
	server := httputil.NewSingleHostReverseProxy(must(url.Parse(s3.Env[storage.EndpointVariable])))
	server.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, server) }))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

func TestConformanceOnAnUnreliableS3(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(1, 0))
	var throttled, lost, cut atomic.Int64
	endpoint := proxyS3(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		mu.Lock()
		luck := random.IntN(20)
		mu.Unlock()
		switch {
		case luck == 0:
			throttled.Add(1)
			_, _ = io.Copy(io.Discard, r.Body)
			http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
		case luck == 1, luck <= 6 && r.URL.Query().Has("partNumber"):
			lost.Add(1)
			server.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		case luck <= 4 && r.Method == http.MethodGet:
			cut.Add(1)
			server.ServeHTTP(cutShort{w}, r)
		default:
			server.ServeHTTP(w, r)
		}
	})
	storagetest.Run(t, storage.JobAccess(s3.UserEnv, map[string]string{storage.EndpointVariable: endpoint}), newSite(t, s3.Root).dir)
	if throttled.Load() == 0 || lost.Load() == 0 || cut.Load() == 0 {
		t.Errorf("%d requests were throttled, %d answers lost and %d cut short", throttled.Load(), lost.Load(), cut.Load())
	}
}

// On AWS, unlike SeaweedFS, deleting a key spoils the uploads to it that have begun.
func TestOverwritingWhereADeletionOutranksAnUpload(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	// These hold upload IDs by path. An upload counts from its first part.
	begun, spoilt := map[string][]string{}, map[string][]string{}
	endpoint := proxyS3(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		key, id := r.URL.Path, r.URL.Query().Get("uploadId")
		mu.Lock()
		switch {
		case r.Method == http.MethodPut && id != "":
			begun[key] = append(begun[key], id)
		case r.Method == http.MethodDelete && id == "":
			spoilt[key] = begun[key]
		}
		lost := r.Method == http.MethodPost && slices.Contains(spoilt[key], id)
		mu.Unlock()
		if lost {
			t.Errorf("%s was deleted after its upload began, so AWS would lose it", key)
		}
		server.ServeHTTP(w, r)
	})
	s := newSite(t, s3.Root)
	for seed, reducers := range []string{"3", "2"} {
		text := harness.Text(uint64(seed), 5_000)
		s.Write("in", text)
		s.With(storage.EndpointVariable+"="+endpoint).Run("run", "wordcount", "-i", "in", "-o", s.url("out"), "-r", reducers, "--overwrite").Want(0)
		s.WantWordCounts(s.fetch(s.url("out")), text)
	}
	if len(spoilt["/"+strings.TrimPrefix(s.url("out/_SUCCESS"), "s3://")]) == 0 {
		t.Error("the old marker was never removed")
	}
	wantNoUploads(t, s.dir)
}

// cutShort hangs up in the middle of an answer's body.
type cutShort struct{ http.ResponseWriter }

func (c cutShort) Write(p []byte) (int, error) {
	_, _ = c.ResponseWriter.Write(p[:len(p)/2])
	_ = http.NewResponseController(c.ResponseWriter).Flush()
	panic(http.ErrAbortHandler)
}
