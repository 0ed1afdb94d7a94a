package storage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func answering(t *testing.T, handler http.HandlerFunc) FS {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	fsys, err := JobAccess(map[string]string{EndpointVariable: server.URL, AccessKeyVariable: "id", SecretKeyVariable: "secret"}).s3()
	if err != nil {
		t.Fatal(err)
	}
	return fsys
}

// This answer and the next are ones that AWS documents, and that the suite's servers never give.
func TestAnUploadThatADeletionOvertookIsGoneForGood(t *testing.T) {
	t.Parallel()
	fsys := answering(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.Method {
		case http.MethodHead:
			w.WriteHeader(http.StatusNotFound)
		case http.MethodGet:
			_, _ = io.WriteString(w, "<ListPartsResult><Part><PartNumber>1</PartNumber><Size>5</Size></Part></ListPartsResult>")
		default:
			http.Error(w, "<Error><Code>ConditionalRequestConflict</Code></Error>", http.StatusConflict)
		}
	})
	err := fsys.Publish(t.Context(), Staged{Path: "s3://bucket/out/part", Size: 5, Handle: upload{mark: "owner/x", id: "1"}.handle()})
	if !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, which a commit would try again for ever", err)
	}
}

func TestABucketElsewhereNamesItsRegion(t *testing.T) {
	fsys := answering(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
		http.Error(w, "<Error><Code>PermanentRedirect</Code></Error>", http.StatusMovedPermanently)
	})
	if _, err := fsys.Stat(t.Context(), "s3://bucket/in"); err == nil || !strings.Contains(err.Error(), "set AWS_REGION to eu-west-1") {
		t.Errorf("got %v", err)
	}
}

func TestReadingFetchesEachByteAboutOnceInFewRequests(t *testing.T) {
	const mb = 1 << 20
	content := make([]byte, 24*mb)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	var requests, sent atomic.Int64
	fsys := answering(t, func(w http.ResponseWriter, r *http.Request) {
		var first, last int64
		_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last)
		requests.Add(1)
		sent.Add(last - first + 1)
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "", time.Unix(1, 0), bytes.NewReader(content))
	})
	split, columns := Span{3 * mb, 20 * mb}, []Span{{mb, 5 * mb}, {9 * mb, 13 * mb}, {13 * mb, 13*mb + 10}}
	for name, c := range map[string]struct {
		expect             func(Reader)
		read               []Span
		requests, maxBytes int64
	}{
		"a split":  {func(r Reader) { Expect(r, split, true) }, []Span{{split.Start, split.End + 100}}, 3, 17*mb + overreadBytes},
		"a sample": {func(r Reader) { Expect(r, split, false) }, []Span{{split.Start, split.Start + 4096}}, 1, firstChunk},
		"columns":  {func(r Reader) { ExpectColumns(r, columns, true) }, columns, 3, 8*mb + 10},
	} {
		requests.Store(0)
		sent.Store(0)
		reader, _, _ := OpenListed(t.Context(), fsys, File{Path: "s3://bucket/file", Size: int64(len(content)), Version: "1"})
		c.expect(reader)
		for into := int64(0); into < int64(len(content)); into += 64 << 10 {
			for _, span := range c.read {
				want := content[min(span.Start+into, span.End):min(span.Start+into+64<<10, span.End)]
				got := make([]byte, len(want))
				if _, err := reader.ReadAt(got, span.Start+into); err != nil || !bytes.Equal(got, want) {
					t.Fatalf("%s: reading at %d gave the wrong bytes, or %v", name, span.Start+into, err)
				}
			}
		}
		if reader.Close(); requests.Load() != c.requests || sent.Load() > c.maxBytes {
			t.Errorf("%s took %d requests for %d bytes", name, requests.Load(), sent.Load())
		}
	}
}
