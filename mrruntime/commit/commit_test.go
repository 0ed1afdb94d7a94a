package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/storage"
)

// tree holds the content of files by relative name.
type tree map[string]string

var (
	oldTree = tree{"_SUCCESS": "", "part-0": "old 0", "part-9": "old 9", "day=1/part-0": "old day"}
	newTree = tree{"_SUCCESS": "", "part-0": "new 0", "part-1": "", "day=1/part-0": "new day"}
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func (files tree) write(dir string) {
	for name, content := range files {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
}

// visible is what a reader finds in dir.
func visible(dir string) tree {
	files := tree{}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.Contains(path, storage.StagingDir) {
			files[must(filepath.Rel(dir, path))] = string(must(os.ReadFile(path)))
		}
		return nil
	})
	return files
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// stagedJob has staged newTree for an output that holds old.
func stagedJob(t *testing.T, old tree) Request {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	request := Request{JobID: "job", Master: 1, Output: dir + "/out", Overwrite: old != nil, Scratch: []string{dir + "/scratch"}}
	old.write(request.Output)
	tree{"data": ""}.write(request.Scratch[0])
	for name, content := range newTree {
		if name == SuccessFile {
			continue
		}
		writer := must(storage.Local{}.Stage(t.Context(), storage.Staging{Root: request.Output, Owner: "job/attempt"}, name))
		must(writer.Write([]byte(content)))
		file := must(writer.Finish())
		request.Files = append(request.Files, &mrpb.StagedFile{Path: file.Path, Size: file.Size, Handle: file.Handle})
	}
	return request
}

func wantCommitted(t *testing.T, request Request) {
	t.Helper()
	if got := visible(request.Output); !maps.Equal(got, newTree) {
		t.Fatalf("the output is %v", got)
	}
	if exists(request.Output+"/"+storage.StagingDir) || exists(request.Scratch[0]) {
		t.Fatal("temporary data is left")
	}
}

// brittle fails one operation, either before or after it takes effect. To a
// commit, that is the same as dying there.
type brittle struct {
	storage.Local
	countdown int
	applies   bool
}

func (b *brittle) do(operation func() error) error {
	if b.countdown--; b.countdown != 0 {
		return operation()
	}
	if b.applies {
		_ = operation()
	}
	return syscall.EIO
}

func (b *brittle) Stat(ctx context.Context, path string) (file storage.File, err error) {
	err = b.do(func() error { file, err = b.Local.Stat(ctx, path); return err })
	return file, err
}

func (b *brittle) List(ctx context.Context, dir string) (files []storage.File, err error) {
	err = b.do(func() error { files, err = b.Local.List(ctx, dir); return err })
	return files, err
}

func (b *brittle) Stage(ctx context.Context, s storage.Staging, name string) (w storage.Writer, err error) {
	err = b.do(func() error { w, err = b.Local.Stage(ctx, s, name); return err })
	return brittleWriter{w, b}, err
}

type brittleWriter struct {
	storage.Writer
	*brittle
}

func (w brittleWriter) Finish() (file storage.Staged, err error) {
	err = w.do(func() error { file, err = w.Writer.Finish(); return err })
	return file, err
}

func (b *brittle) Publish(ctx context.Context, files ...storage.Staged) error {
	for _, file := range files {
		if err := b.do(func() error { return b.Local.Publish(ctx, file) }); err != nil {
			return err
		}
	}
	return nil
}

func (b *brittle) Condemn(ctx context.Context, s storage.Staging) error {
	return b.do(func() error { return b.Local.Condemn(ctx, s) })
}

func (b *brittle) Retire(ctx context.Context, s storage.Staging, paths []string, _ ...storage.Staged) error {
	for i := range paths {
		if err := b.do(func() error { return nil }); err != nil {
			// Retire stops at a path that cannot be renamed.
			_ = b.Local.Retire(ctx, s, append(paths[:i:i], "\x00"))
			return err
		}
	}
	return b.do(func() error { return b.Local.Retire(ctx, s, paths) })
}

func (b *brittle) Abort(ctx context.Context, s storage.Staging) error {
	return b.do(func() error { return b.Local.Abort(ctx, s) })
}

func TestEachOperationFailsInTurn(t *testing.T) {
	ctx := t.Context()
	for _, old := range []tree{nil, oldTree} {
		for _, applies := range []bool{false, true} {
			for failing, reached := 1, true; reached; failing++ {
				request, fsys := stagedJob(t, old), &brittle{countdown: failing, applies: applies}
				encoded, err := prepare(ctx, fsys, request)
				if got := visible(request.Output); !maps.Equal(got, old) {
					t.Fatalf("operation %d: before the decision, the output is %v", failing, got)
				}
				if err != nil {
					if storage.IsPermanent(err) {
						t.Fatalf("operation %d would not be tried again: %v", failing, err)
					}
					encoded = must(Prepare(ctx, request))
				}

				list := new(mrpb.CommitList)
				check(proto.Unmarshal(encoded, list))
				if err := complete(ctx, fsys, list); errors.Is(err, ErrImpossible) {
					t.Fatalf("operation %d: %v", failing, err)
				} else if err == nil {
					wantCommitted(t, request)
				}
				if got := visible(request.Output); exists(request.Output+"/_SUCCESS") && !maps.Equal(got, old) && !maps.Equal(got, newTree) {
					t.Fatalf("operation %d: _SUCCESS lies beside %v", failing, got)
				}
				check(Complete(ctx, encoded, Decision(encoded)))
				wantCommitted(t, request)
				reached = fsys.countdown <= 0
			}
		}
	}
}

func TestZombiesDoNoHarm(t *testing.T) {
	request := stagedJob(t, oldTree)
	request.Master = 2
	list := must(Prepare(t.Context(), request))
	var completers sync.WaitGroup
	for range 4 {
		completers.Go(func() {
			if err := Complete(t.Context(), list, Decision(list)); err != nil {
				t.Error(err)
			}
		})
	}
	completers.Wait()
	request.Master = 1
	must(Prepare(t.Context(), request))
	check(Complete(t.Context(), list, Decision(list)))
	wantCommitted(t, request)
}

func TestAbortLeavesThingsAsTheyWere(t *testing.T) {
	for _, old := range []tree{nil, oldTree} {
		request := stagedJob(t, old)
		must(Prepare(t.Context(), request))
		check(Abort(t.Context(), request.Output, request.JobID))
		if !maps.Equal(visible(request.Output), old) || exists(request.Output) != (old != nil) || exists(request.Output+"/_temporary") {
			t.Errorf("after Abort the output is %v", visible(request.Output))
		}
	}
}

func TestForeignFileEndsTheCommit(t *testing.T) {
	for _, name := range []string{"part-0", "day=1"} {
		request := stagedJob(t, nil)
		list := must(Prepare(t.Context(), request))
		tree{name: "alien"}.write(request.Output)
		for try := range 2 {
			err := Complete(t.Context(), list, Decision(list))
			if !errors.Is(err, ErrImpossible) || try == 0 && !strings.Contains(err.Error(), name) {
				t.Errorf("with %s in the way, Complete gave %v", name, err)
			}
		}
		if got := visible(request.Output); got[name] != "alien" || exists(request.Output+"/_SUCCESS") {
			t.Errorf("the output is %v", got)
		}
	}
}

func TestOnlyTheDecidedListIsPublished(t *testing.T) {
	request := stagedJob(t, nil)
	list := must(Prepare(t.Context(), request))
	if err := Complete(t.Context(), list, Decision(nil)); !errors.Is(err, ErrImpossible) || len(visible(request.Output)) > 0 {
		t.Errorf("Complete gave %v", err)
	}
	future := must(proto.Marshal(&mrpb.CommitList{FormatVersion: 7}))
	if err := Complete(t.Context(), future, Decision(future)); err == nil || !strings.Contains(err.Error(), "version 7, and this weft reads version 1") {
		t.Errorf("Complete gave %v", err)
	}
}

func TestClashingPathsAreRefused(t *testing.T) {
	for path, want := range map[string]string{
		"/out/a":             "two tasks both wrote /out/a",
		"/out/a/b":           "both as a file and as a directory",
		"/out/_SUCCESS":      "reserved",
		"/out/_temporary/x":  "reserved",
		"/out/../etc":        "not inside",
		"/outside/somewhere": "not inside",
	} {
		err := checkPaths("/out", []*mrpb.StagedFile{{Path: "/out/a"}, {Path: path}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", path, err, want)
		}
	}
}

// interrupted records a decision, and dies at an operation of carrying it out.
func interrupted(t *testing.T, old tree, dying int) (request Request, died bool) {
	request = stagedJob(t, old)
	request.Scratch = nil
	encoded := must(Prepare(t.Context(), request))
	check(Record(t.Context(), encoded, Decision(encoded)))
	return request, complete(t.Context(), &brittle{countdown: dying}, must(decode(encoded, Decision(encoded)))) != nil
}

func TestWhoeverComesNextCompletesARecordedCommit(t *testing.T) {
	for name, next := range map[string]func(Request) error{
		"a job":   func(r Request) error { return Check(t.Context(), r.Output, true, nil) },
		"a sweep": func(r Request) error { return Abort(t.Context(), r.Output, r.JobID) },
	} {
		for _, old := range []tree{nil, oldTree} {
			for dying, died := 1, true; died; dying++ {
				var request Request
				request, died = interrupted(t, old, dying)
				err := next(request)
				if got := visible(request.Output); err != nil || !maps.Equal(got, newTree) || exists(request.Output+"/_temporary") {
					t.Fatalf("after a death at operation %d, %s left %v: %v", dying, name, got, err)
				}
			}
		}
	}
}

func TestARecordedCommitOutlastsWhatIsInItsWay(t *testing.T) {
	request, _ := interrupted(t, oldTree, 1)
	tree{"part-1": "alien"}.write(request.Output)
	if err := Check(t.Context(), request.Output, true, nil); err == nil || !strings.Contains(err.Error(), "part-1") {
		t.Errorf("Check gave %v", err)
	}
	check(os.Remove(request.Output + "/part-1"))
	if err := Check(t.Context(), request.Output, true, nil); err != nil || !maps.Equal(visible(request.Output), newTree) {
		t.Errorf("Check gave %v, and left %v", err, visible(request.Output))
	}
}

func TestAStaleRecordHarmsNothingNewer(t *testing.T) {
	for refusal, newer := range map[string]tree{
		"":           {"_SUCCESS": "", "part-0": "restored 0", "part-5": "restored 5"},
		"out/part-0": {"part-0": "edited"},
		"out/part-9": {"part-9": "edited"},
		"out/notes":  {"notes": "added"},
	} {
		request, _ := interrupted(t, oldTree, 1)
		newer.write(request.Output)
		for name := range newer {
			check(os.Chtimes(request.Output+"/"+name, time.Time{}, time.Now().Add(time.Minute)))
		}
		before := visible(request.Output)
		err := Abort(t.Context(), request.Output, request.JobID)
		if (err == nil) != (refusal == "") || !strings.Contains(fmt.Sprint(err), refusal) || exists(request.Output+"/_temporary") != (err != nil) {
			t.Errorf("after writing %v, Abort gave %v", newer, err)
		}
		got := visible(request.Output)
		for name, content := range newer {
			if got[name] != content {
				t.Errorf("%s has become %q", name, got[name])
			}
		}
		if _, marked := got[SuccessFile]; (marked || err == nil) && !maps.Equal(got, before) {
			t.Errorf("after writing %v, the output passes for whole as %v", newer, got)
		}
	}
}

func TestARecordIsNotTrusted(t *testing.T) {
	request, _ := interrupted(t, oldTree, 1)
	record, bystander := storage.Join(request.Output, recordName(request.JobID)), t.TempDir()
	wantRefusal := func(cause string) {
		t.Helper()
		err := Check(t.Context(), request.Output, true, nil)
		if err == nil || !strings.Contains(err.Error(), cause) || !exists(bystander) || !maps.Equal(visible(request.Output), oldTree) {
			t.Errorf("Check gave %v, and left %v", err, visible(request.Output))
		}
	}
	if os.Geteuid() == 0 {
		check(os.Chown(record, 1, 1))
		wantRefusal("another user's")
	}
	list := new(mrpb.CommitList)
	check(proto.Unmarshal(must(os.ReadFile(record)), list))
	list.Retire = append(list.Retire, bystander)
	check(os.WriteFile(record, must(proto.Marshal(list)), 0o666))
	wantRefusal("not part of the output")
	check(os.Truncate(record, maxRecordBytes+1))
	wantRefusal("too large")
}
