// Package storagetest checks that a storage keeps the promises of storage.FS.
package storagetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/sync/errgroup"

	"github.com/weftmr/weft/internal/storage"
)

// Run tests the storage that a directory is on.
func Run(t *testing.T, access *storage.Access, dir string) {
	for name, test := range map[string]func(*suite){
		"PublishIsRepeatableAndNeverOverwrites": (*suite).publishing,
		"ManyMayPublishAtOnce":                  (*suite).racingPublishers,
		"AbortTouchesOnlyItsOwner":              (*suite).aborting,
		"ALateRetireSparesTheReplacements":      (*suite).retiring,
		"PutIsWholeOrNothing":                   (*suite).putting,
		"ListingsAreCompleteAndOrdered":         (*suite).listing,
		"NamesAreTakenLiterally":                (*suite).naming,
		"ReadsReturnWhatWasWritten":             (*suite).reading,
		"AReaderNeverMixesVersions":             (*suite).changing,
	} {
		t.Run(name, func(t *testing.T) {
			s := &suite{T: t, ctx: storage.WithAccess(t.Context(), access)}
			var err error
			s.root, err = storage.Canonical(storage.Join(dir, name))
			s.check(err)
			s.fs, err = storage.For(s.ctx, s.root)
			s.check(err)
			test(s)
			s.check(s.fs.Delete(s.ctx, s.root))
			s.wantMissing(s.root)
		})
	}
}

const (
	// hdfsBlock is a block of the tests' HDFS, and two parts on S3.
	hdfsBlock = 16 << 20
	large     = hdfsBlock + 1<<20 + 123
)

type suite struct {
	*testing.T
	ctx  context.Context
	fs   storage.FS
	root string
}

func (s *suite) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *suite) want(err, kind error) {
	s.Helper()
	if !errors.Is(err, kind) {
		s.Fatalf("got %v, want %v", err, kind)
	}
}

func (s *suite) path(name string) string { return storage.Join(s.root, name) }

func (s *suite) staging(owner string) storage.Staging {
	return storage.Staging{Root: s.root, Owner: owner}
}

func (s *suite) stage(owner, name, content string) storage.Staged {
	s.Helper()
	writer, err := s.fs.Stage(s.ctx, s.staging(owner), name)
	s.check(err)
	defer writer.Close()
	_, err = io.WriteString(writer, content)
	s.check(err)
	staged, err := writer.Finish()
	s.check(err)
	return staged
}

func (s *suite) put(name, content string, replace bool) error {
	return s.fs.Put(s.ctx, s.staging(fmt.Sprint(rand.Uint64())), name, strings.NewReader(content), replace)
}

func (s *suite) wantMissing(path string) {
	s.Helper()
	_, err := s.fs.Stat(s.ctx, path)
	s.want(err, fs.ErrNotExist)
}

// wantVisible compares what a reader would see with NAME=CONTENT pairs.
func (s *suite) wantVisible(want ...string) {
	s.Helper()
	files, err := storage.Walk(s.ctx, s.fs, s.root, func(f storage.File) bool { return path.Base(f.Path) == storage.StagingDir })
	s.check(err)
	var got []string
	for _, file := range files {
		content, err := storage.ReadFile(s.ctx, s.fs, file.Path)
		s.check(err)
		got = append(got, strings.TrimPrefix(file.Path, s.root+"/")+"="+string(content))
	}
	if !slices.Equal(got, want) {
		s.Fatalf("got %.100q, want %.100q", got, want)
	}
}

func noise(seed byte, size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(content)
	return content
}

func (s *suite) publishing() {
	winner, loser, empty := s.stage("job/1", "dt=1/part", "one"), s.stage("job/2", "dt=1/part", "two"), s.stage("job/1", "empty", "")
	s.wantVisible()
	s.check(s.fs.Publish(s.ctx, winner))
	s.check(s.fs.Publish(s.ctx, winner, empty))
	s.want(s.fs.Publish(s.ctx, loser), fs.ErrExist)
	s.check(s.fs.Abort(s.ctx, s.staging("job")))
	s.check(s.fs.Publish(s.ctx, winner))
	s.wantVisible("dt=1/part=one", "empty=")
	s.wantMissing(s.path(storage.StagingDir))
}

func (s *suite) racingPublishers() {
	var files []storage.Staged
	var want []string
	for i := range 8 {
		files, want = append(files, s.stage("job/1", fmt.Sprint(i), "x")), append(want, fmt.Sprint(i, "=x"))
	}
	var publishers errgroup.Group
	for range 3 {
		publishers.Go(func() error { return s.fs.Publish(s.ctx, files...) })
	}
	s.check(publishers.Wait())
	s.wantVisible(want...)
}

func (s *suite) aborting() {
	dropped, kept := s.stage("a", "a", "a"), s.stage("ab", "b", "b")
	unfinished, err := s.fs.Stage(s.ctx, s.staging("ab"), "c")
	s.check(err)
	_, err = unfinished.Write(noise(0, large))
	s.check(errors.Join(err, unfinished.Close(), s.fs.Abort(s.ctx, s.staging("a"))))
	s.want(s.fs.Publish(s.ctx, dropped), fs.ErrNotExist)
	s.check(s.fs.Publish(s.ctx, kept))
	s.wantVisible("b=b")
	s.check(errors.Join(s.fs.Delete(s.ctx, kept.Path), s.fs.Abort(s.ctx, s.staging("ab"))))
	s.wantMissing(s.root)
}

// retiring replaces files by the very same content, which S3 cannot tell apart.
func (s *suite) retiring() {
	stageBoth := func(owner string) []storage.Staged {
		return []storage.Staged{s.stage(owner, "part", "same"), s.stage(owner, "dir/part", "same")}
	}
	s.check(s.fs.Publish(s.ctx, stageBoth("old")...))
	s.check(errors.Join(s.put("marker", "", false), s.put("changed", "old", false), s.put("dir/extra", "old", false), s.put("partner", "kept", false)))
	replacements, marker := append(stageBoth("new"), s.stage("new", "changed", "new")), s.stage("new", "marker", "")
	marker.FollowsRetired = true
	old := []string{s.path("marker"), s.path("changed"), s.path("part"), s.path("dir"), s.path("missing")}
	retire := func() error { return s.fs.Retire(s.ctx, s.staging("new"), old, replacements...) }
	s.check(s.fs.Condemn(s.ctx, s.staging("new")))
	s.wantVisible("changed=old", "dir/extra=old", "dir/part=same", "marker=", "part=same", "partner=kept")
	s.check(errors.Join(retire(), s.fs.Publish(s.ctx, replacements...)))
	s.wantVisible("changed=new", "dir/part=same", "part=same", "partner=kept")
	s.check(s.fs.Publish(s.ctx, marker))
	s.check(errors.Join(retire(), s.fs.Abort(s.ctx, s.staging("new")), retire()))
	s.wantVisible("changed=new", "dir/part=same", "marker=", "part=same", "partner=kept")
	s.check(s.fs.Delete(s.ctx, marker.Path))
	s.want(s.fs.Publish(s.ctx, marker), fs.ErrNotExist)
	s.wantMissing(marker.Path)
}

func (s *suite) putting() {
	broken := errors.New("the source broke")
	for _, content := range []string{"", "small", string(noise(1, hdfsBlock))} {
		s.want(s.fs.Put(s.ctx, s.staging("o"), "file", io.MultiReader(strings.NewReader(content), iotest.ErrReader(broken)), false), broken)
		s.wantMissing(s.path("file"))
		s.check(s.put("file", "first", false))
		s.want(s.put("file", content, false), fs.ErrExist)
		s.wantVisible("file=first")
		s.check(s.put("file", content, true))
		s.wantVisible("file=" + content)
		s.wantMissing(s.path(storage.StagingDir))
		s.check(s.fs.Delete(s.ctx, s.path("file")))
	}
	s.want(s.put("../outside", "", false), fs.ErrInvalid)
}

// listing has more files than S3, or the tests' HDFS, lists at once.
func (s *suite) listing() {
	_, err := s.fs.List(s.ctx, s.root)
	s.want(err, fs.ErrNotExist)
	count := 1010
	switch {
	case !storage.IsRemote(s.root):
		count = 10
	case storage.IsHDFS(s.root):
		count = 110
	}
	want := []string{s.path("a"), s.path("a-b")}
	var writers errgroup.Group
	writers.SetLimit(8)
	for i := range count {
		name := fmt.Sprintf("f%04d", i)
		want = append(want, s.path(name))
		writers.Go(func() error { return s.put(name, "", false) })
	}
	s.check(errors.Join(writers.Wait(), s.put("a/inner", "", false), s.put("a-b", "three", false)))
	files, err := s.fs.List(s.ctx, s.root)
	s.check(err)
	if !slices.EqualFunc(files, want, func(file storage.File, path string) bool { return file.Path == path }) || !files[0].IsDir {
		s.Fatalf("got %d entries, starting %+v", len(files), files[:3])
	}
	file, err := s.fs.Stat(s.ctx, s.path("a-b"))
	if s.check(err); file.Size != 5 || file.Version != files[1].Version || file.IsDir || file.Modified.IsZero() {
		s.Errorf("Stat gives %+v, and List %+v", file, files[1])
	}
	s.check(errors.Join(s.fs.Delete(s.ctx, s.path("a")), s.fs.Delete(s.ctx, s.path("a"))))
	s.wantMissing(s.path("a/inner"))
	if files, err = s.fs.List(s.ctx, s.root); err != nil || files[0].Path != s.path("a-b") {
		s.Errorf("after a deletion the listing starts %+v, or fails with %v", files[:min(len(files), 1)], err)
	}
}

func (s *suite) naming() {
	var want []string
	for _, name := range []string{"#?&=", "%2F%", "*[{", "a b+c", "é世"} {
		s.check(s.fs.Publish(s.ctx, s.stage("job/1", name+"/"+name, name)))
		want = append(want, name+"/"+name+"="+name)
	}
	s.wantVisible(want...)
}

func (s *suite) reading() {
	content := noise(2, large)
	s.check(s.fs.Publish(s.ctx, s.stage("o", "file", string(content))))
	reader, err := s.fs.Open(s.ctx, s.path("file"))
	s.check(err)
	defer reader.Close()
	storage.Expect(reader, storage.Span{End: large / 2}, false)
	for _, offset := range []int{hdfsBlock + 100, 300} { // near each other, if counted from their blocks
		got := make([]byte, 100)
		if _, err := reader.ReadAt(got, int64(offset)); err != nil || !bytes.Equal(got, content[offset:][:100]) {
			s.Errorf("reading at %d gave the wrong bytes, or %v", offset, err)
		}
	}
	var readers errgroup.Group
	for seed := range uint64(3) {
		readers.Go(func() error {
			random, offset := rand.New(rand.NewPCG(seed, 0)), 0
			for range 40 {
				if random.IntN(4) == 0 {
					offset = random.IntN(large + 10)
				}
				if random.IntN(10) == 0 {
					storage.ExpectColumns(reader, []storage.Span{{End: 100}, {Start: int64(offset), End: int64(offset + random.IntN(large/4))}}, seed == 0)
				}
				got := make([]byte, 1+random.IntN(1<<(4+random.IntN(19))))
				want := content[min(offset, large):min(offset+len(got), large)]
				n, err := reader.ReadAt(got, int64(offset))
				if !bytes.Equal(got[:n], want) || (n < len(got)) != errors.Is(err, io.EOF) {
					return errors.Join(fmt.Errorf("reading %d bytes at %d gave %d", len(got), offset, n), err)
				}
				offset += n
			}
			return nil
		})
	}
	s.check(readers.Wait())
	_, err = s.fs.Open(s.ctx, s.path("missing"))
	s.want(err, fs.ErrNotExist)
}

func (s *suite) changing() {
	old := noise(3, 2<<20)
	s.check(s.put("file", string(old), false))
	reader, err := s.fs.Open(s.ctx, s.path("file"))
	s.check(err)
	defer reader.Close()
	before, err := reader.Stat()
	s.check(errors.Join(err, s.put("file", string(noise(4, len(old))), true)))
	got, readErr := io.ReadAll(io.NewSectionReader(reader, 0, before.Size))
	after, err := reader.Stat()
	if s.check(err); after.Version == before.Version && (readErr != nil || !bytes.Equal(got, old)) {
		s.Errorf("the version is the same, but reading gave %d other bytes and %v", len(got), readErr)
	}
}
