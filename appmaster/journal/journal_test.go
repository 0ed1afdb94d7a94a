package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
)

var testJob = api.AppID{Cluster: 1, Sequence: 1}

// memory refuses to store once its room for files is used up.
type memory struct {
	files map[string][]byte
	room  int
}

func newMemory() *memory { return &memory{files: map[string][]byte{}, room: 1000} }

func (m *memory) Put(_ context.Context, name string, content []byte) error {
	if m.room--; m.room < 0 || len(content) > 1<<20 {
		return errors.New("no room")
	}
	m.files[name] = content
	return nil
}

func (m *memory) Get(_ context.Context, name string) ([]byte, error) {
	if content, found := m.files[name]; found {
		return content, nil
	}
	return nil, fs.ErrNotExist
}

func (m *memory) List(context.Context, string) (names []string, _ error) {
	for name := range m.files {
		names = append(names, name)
	}
	return names, nil
}

func note(text string) *mrpb.Record { return &mrpb.Record{Body: &mrpb.Record_Note{Note: text}} }

func load(t *testing.T, files Files) *History {
	t.Helper()
	history, err := Load(t.Context(), files, testJob)
	if err != nil {
		t.Fatal(err)
	}
	return history
}

func write(t *testing.T, w *Writer, text string) {
	t.Helper()
	w.Append(note(text))
	if err := w.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func wantNotes(t *testing.T, files Files, want ...string) {
	t.Helper()
	if got := load(t, files).Status().Notes; !slices.Equal(got, want) {
		t.Errorf("replayed %.40q, want %.40q", got, want)
	}
}

// distant takes a second to answer.
type distant struct{ *memory }

func (d distant) Get(ctx context.Context, name string) ([]byte, error) {
	time.Sleep(time.Second)
	return d.memory.Get(ctx, name)
}

func TestALongJournalTakesFewRoundTrips(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files := distant{newMemory()}
		writer := NewWriter(files, 1, load(t, files))
		var want []string
		extend := func() {
			for range maxNotes / 2 {
				want = append(want, fmt.Sprint(len(want)))
				write(t, writer, want[len(want)-1])
			}
		}
		began := time.Now()
		extend()
		history := load(t, files)
		extend()
		if err := history.CatchUp(t.Context(), files); err != nil || !slices.Equal(history.Status().Notes, want) {
			t.Errorf("replayed %q, %v", history.Status().Notes, err)
		}
		if trips := time.Since(began).Seconds(); trips > 14 {
			t.Errorf("%d segments took %v round trips", len(want), trips)
		}
	})
}

func TestLateSegmentsChangeNothing(t *testing.T) {
	files := newMemory()
	first := NewWriter(files, 1, load(t, files))
	write(t, first, "1a")
	second := NewWriter(files, 2, load(t, files))
	write(t, first, "1b")
	third := NewWriter(files, 3, load(t, files))
	write(t, second, "2a")
	wantNotes(t, files, "1a", "2a")

	write(t, third, "3a")
	write(t, first, "1c")
	write(t, second, "2b")
	wantNotes(t, files, "1a", "1b", "3a")
	write(t, NewWriter(files, 4, load(t, files)), "4a")
	wantNotes(t, files, "1a", "1b", "3a", "4a")
}

func TestLargeBatchIsWholeOrAbsent(t *testing.T) {
	noise := make([]byte, 5<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for room := range 7 {
		files := newMemory()
		write(t, NewWriter(files, 1, load(t, files)), "before")
		w := NewWriter(files, 2, load(t, files))
		files.room = room
		w.Append(note(string(noise)))
		err := w.Flush(t.Context())

		files.room = 10
		want := []string{"before", string(noise), "after"}
		if err != nil {
			want = slices.Delete(want, 1, 2)
			if w.Append(note("past a gap")); w.Flush(t.Context()) == nil {
				t.Error("the writer went on after an error")
			}
		}
		if (err == nil) != (room == 6) {
			t.Errorf("with room for %d segments, Flush gave %v", room, err)
		}
		write(t, NewWriter(files, 3, load(t, files)), "after")
		wantNotes(t, files, want...)
	}
}

func TestDamageIsReported(t *testing.T) {
	files := newMemory()
	w := NewWriter(files, 1, load(t, files))
	write(t, w, "a")
	write(t, w, "b")
	name := segmentName(1, 0)
	good := files.files[name]
	wantError := func(part string) {
		t.Helper()
		if _, err := Load(t.Context(), files, testJob); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("Load gave %v, want %q", err, part)
		}
	}
	for i := range good {
		files.files[name] = good[:i]
		wantError(name)
		files.files[name] = slices.Clone(good)
		files.files[name][i] ^= 4
		wantError(name)
	}
	files.files[name] = append([]byte{9}, good[1:]...)
	wantError("version 9, and this weft reads version 1")
	delete(files.files, name)
	wantError("does not exist")
}
