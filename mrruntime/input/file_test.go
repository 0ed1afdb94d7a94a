package input_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/input"
	"github.com/weftmr/weft/mrruntime/settings"
)

func plannedFile(t *testing.T) format.Range {
	t.Helper()
	files, err := input.List(t.Context(), []string{tree(t, "ten bytes.")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return split(t, format.Lines, files, 100, nil)[0][0]
}

func TestChangedFileFailsByName(t *testing.T) {
	for name, change := range map[string]func(path string) error{
		"shrunk":    func(path string) error { return os.Truncate(path, 3) },
		"grown":     func(path string) error { return os.Truncate(path, 30) },
		"rewritten": func(path string) error { return os.Chtimes(path, time.Time{}, time.Unix(1, 0)) },
		"removed":   os.Remove,
	} {
		r := plannedFile(t)
		file, err := input.Open(t.Context(), r)
		if err = errors.Join(err, change(r.Path)); err != nil {
			t.Fatal(err)
		}
		expect := func(step string, err error, changed bool) {
			if errors.Is(err, input.ErrChanged) != changed || changed && !strings.Contains(err.Error(), r.Path) {
				t.Errorf("%s: %s gave %v", name, step, err)
			}
		}
		_, err = file.ReadAt(make([]byte, 20), 0)
		expect("reading", err, name == "shrunk")
		expect("closing", file.Close(), name != "removed")
		_, err = input.Open(t.Context(), r)
		expect("opening", err, true)
	}
}

func TestReadsAreCountedUntilCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	file, err := input.Open(ctx, plannedFile(t))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.ReadAt(make([]byte, 4), 2); err != nil || file.BytesRead() != 4 {
		t.Errorf("counted %d bytes, want 4: %v", file.BytesRead(), err)
	}
	cancel()
	if _, err := file.ReadAt(make([]byte, 4), 2); !errors.Is(err, context.Canceled) {
		t.Errorf("reading after cancellation gave %v", err)
	}
}

func TestPlanningNamesTheFileAtFault(t *testing.T) {
	root := tree(t, "a\ntoo long")
	files, err := input.List(t.Context(), []string{root}, nil)
	if err != nil {
		t.Fatal(err)
	}
	_, err = input.Split(t.Context(), format.NLines(1), files, input.Share{Bytes: 100}, settings.Conf{settings.MaxRecordBytes.Key: "3"})
	if err == nil || !strings.Contains(err.Error(), files[0].Path+" at byte 2: the line is larger") {
		t.Errorf("got %v", err)
	}
}
