package input_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/input"
)

// onS3 opens ranges of a bucket in which every object has the content, at the
// version "1". But "gone" does not exist, and "replaced" is at another version.
func onS3(t *testing.T, content []byte, ranges []format.Range, onRequest func()) *input.Ahead {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		onRequest()
		switch w.Header().Set("ETag", `"1"`); r.URL.Path {
		case "/bucket/gone":
			w.WriteHeader(http.StatusNotFound)
			return
		case "/bucket/replaced":
			w.Header().Set("ETag", `"2"`)
		}
		http.ServeContent(w, r, "", time.Unix(1, 0), bytes.NewReader(content))
	}))
	t.Cleanup(server.Close)
	access := storage.JobAccess(map[string]string{storage.EndpointVariable: server.URL, storage.AnonymousVariable: "true"})
	ahead := input.OpenAhead(storage.WithAccess(t.Context(), access), ranges, input.Whole)
	t.Cleanup(ahead.Close)
	return ahead
}

func object(name string, size int) format.Range {
	return format.Range{Path: "s3://bucket/" + name, Length: int64(size), FileSize: int64(size), FileVersion: "1"}
}

func readNext(ahead *input.Ahead, from, length int64) ([]byte, error) {
	file, err := ahead.Open()
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	_, err = io.CopyBuffer(struct{ io.Writer }{&content}, io.NewSectionReader(file, from, length), make([]byte, 100_000))
	return content.Bytes(), errors.Join(err, file.Close())
}

func TestSmallObjectsTakeOneRequestEachAndManyAtATime(t *testing.T) {
	const together = 8
	var ranges []format.Range
	for i := range 100 {
		ranges = append(ranges, object(fmt.Sprint(i), 5))
	}
	var requests atomic.Int64
	var first sync.WaitGroup
	first.Add(together)
	ahead := onS3(t, []byte("small"), ranges, func() {
		if requests.Add(1) <= together {
			first.Done()
		}
		first.Wait()
	})
	for range ranges {
		if got, err := readNext(ahead, 0, 5); err != nil || string(got) != "small" {
			t.Fatalf("got %q and %v", got, err)
		}
	}
	if requests.Load() != 100 {
		t.Errorf("100 objects took %d requests", requests.Load())
	}
}

func TestReadsMayCrossWhatWasReadAhead(t *testing.T) {
	content := make([]byte, 9<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	r := object("large", len(content))
	r.Start, r.Length = 1000, r.Length-100_000
	ahead := onS3(t, content, []format.Range{r, {}, r, r, r}, func() {})
	for _, from := range []int64{1000, 1000, 0, 5000} {
		if got, err := readNext(ahead, from, r.FileSize); err != nil || !bytes.Equal(got, content[from:]) {
			t.Errorf("reading from %d gave other bytes, or %v", from, err)
		}
	}
}

func TestAChangedObjectFailsByNameEvenIfNothingIsRead(t *testing.T) {
	ranges := []format.Range{object("replaced", 5), object("replaced", 5), object("gone", 5), object("replaced", 0), object("gone", 0)}
	ahead := onS3(t, []byte("small"), ranges, func() {})
	for _, r := range ranges {
		if got, err := readNext(ahead, 0, r.Length); len(got) > 0 || !errors.Is(err, input.ErrChanged) || !strings.Contains(err.Error(), r.Path) {
			t.Errorf("%+v gave %q and %v", r, got, err)
		}
	}
}
