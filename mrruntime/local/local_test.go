package local

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/driver"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/program"
)

// script is a job of three maps and two reducers. Every attempt stages a file,
// and then calls the function.
type script func(ctx context.Context, attempt *mrpb.Attempt) error

func (script) Plan(_ context.Context, request *mrpb.PlanRequest) (*mrpb.Plan, error) {
	return &mrpb.Plan{StepNames: []string{"only"}, Conf: request.Conf, Splits: []*mrpb.Split{{}, {}, {}}, Reducers: 2}, nil
}

func (s script) Run(ctx context.Context, attempt *mrpb.Attempt, umbilical program.Umbilical) *mrpb.Result {
	result := new(mrpb.Result)
	if err := s.run(ctx, attempt, umbilical, result); err != nil {
		result.Failure = &mrpb.Failure{Message: err.Error()}
	}
	return result
}

func (s script) run(ctx context.Context, attempt *mrpb.Attempt, umbilical program.Umbilical, result *mrpb.Result) error {
	if attempt.Type == mrpb.TaskType_REDUCE {
		for seen := 0; seen < int(attempt.Maps); {
			outputs, err := umbilical.NextMapOutputs(ctx)
			if err != nil {
				return err
			}
			seen += len(outputs)
		}
		result.Digest = program.InputDigest(make([]uint64, attempt.Maps))
	}
	writer, err := storage.Local{}.Stage(ctx, storage.Staging{Root: attempt.Output, Owner: attempt.JobId + "/" + attempt.Id}, name(attempt))
	if err != nil {
		return err
	}
	file, err := writer.Finish()
	result.Files = []*mrpb.StagedFile{{Path: file.Path, Handle: file.Handle}}
	return errors.Join(err, s(ctx, attempt))
}

func name(attempt *mrpb.Attempt) string { return fmt.Sprint(attempt.Type.String(), attempt.Task) }

func list(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// run returns what is left in the output, having checked that nothing else is.
func run(ctx context.Context, t *testing.T, options Options, code script) ([]string, error) {
	parent, temp := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temp)
	spec := &mrpb.JobSpec{Output: parent + "/out"}
	_, err := Run(ctx, code, spec, options)
	if left := list(temp); len(left) > 0 || err != nil && len(list(parent)) > 0 {
		t.Errorf("left behind: %v and %v", left, list(parent))
	}
	return list(spec.Output), err
}

func TestOneWorkerRunsTasksInOrder(t *testing.T) {
	var order []string
	var last *mrpb.Status
	options := Options{Workers: 1, OnStatus: func(status *mrpb.Status) { last = status }}
	output, err := run(t.Context(), t, options, func(_ context.Context, attempt *mrpb.Attempt) error {
		order = append(order, name(attempt))
		return nil
	})
	want := []string{"MAP0", "MAP1", "MAP2", "REDUCE0", "REDUCE1"}
	if err != nil || !slices.Equal(order, want) || !slices.Equal(output, append(want, "_SUCCESS")) || last.Progress != 1 {
		t.Errorf("ran %v, wrote %v, and ended with %v and %v", order, output, last, err)
	}
}

func TestFailureStopsTheOtherAttempts(t *testing.T) {
	_, err := run(t.Context(), t, Options{Workers: 3}, func(ctx context.Context, attempt *mrpb.Attempt) error {
		if attempt.Task != 2 {
			<-ctx.Done()
		}
		return errors.New("boom")
	})
	if _, failed := errors.AsType[*driver.JobError](err); !failed || !strings.Contains(err.Error(), "m_000002 failed 4 times: boom") {
		t.Errorf("Run gave %v", err)
	}
}

func TestCancelOutlastsCodeThatIgnoresIt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := run(ctx, t, Options{Workers: 1}, func(context.Context, *mrpb.Attempt) error {
		cancel()
		<-t.Context().Done()
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("Run gave %v", err)
	}
}

func TestSideFiles(t *testing.T) {
	dir, packed := t.TempDir(), new(strings.Builder)
	archive := zip.NewWriter(packed)
	_, err := archive.Create("inner")
	if err := errors.Join(err, archive.Close(), os.WriteFile(dir+"/a.zip", []byte(packed.String()), 0o666)); err != nil {
		t.Fatal(err)
	}
	look := func(_ context.Context, attempt *mrpb.Attempt) error {
		_, plain := os.Stat(filepath.Join(attempt.Site.WorkDir, "plain"))
		_, inner := os.Stat(filepath.Join(attempt.Site.WorkDir, "unpacked", "inner"))
		return errors.Join(plain, inner)
	}
	files := []File{{Path: dir + "/a.zip", Name: "plain"}, {Path: dir + "/a.zip", Name: "unpacked", Archive: true}}
	if _, err := run(t.Context(), t, Options{Files: files}, look); err != nil {
		t.Error(err)
	}
	for _, bad := range []File{{Path: dir + "/missing", Name: "x"}, {Path: dir + "/a.zip", Name: "../x"}, files[0]} {
		_, err := run(t.Context(), t, Options{Files: []File{files[0], bad}}, look)
		if _, refused := errors.AsType[*RefusedError](err); !refused {
			t.Errorf("%+v gave %v", bad, err)
		}
	}
}

func TestExistingOutputIsRefused(t *testing.T) {
	_, err := Run(t.Context(), script(nil), &mrpb.JobSpec{Output: t.TempDir()}, Options{})
	if _, refused := errors.AsType[*RefusedError](err); !refused || !strings.Contains(err.Error(), "already exists") {
		t.Errorf("Run gave %v", err)
	}
}

func TestADirectoryIsNoSideFile(t *testing.T) {
	err := PlaceFiles(t.Context(), filepath.Join(t.TempDir(), "work"), []File{{Path: t.TempDir(), Name: "lib"}})
	if err == nil || !strings.Contains(err.Error(), "zip or tar") {
		t.Errorf("got %v", err)
	}
}
