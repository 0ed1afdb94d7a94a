package fuzz

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/archive"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/internal/redact"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/builtin"
	"github.com/weftmr/weft/mrruntime/settings"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func FuzzIDs(f *testing.F) {
	for _, seed := range []string{"job_17_0001", "application_17_0001", "container_e01_17_0001_01_000002", "attempt_17_0001_m_000000_0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if id, err := api.ParseAppID(text); err == nil {
			if again, err := api.ParseAppID(id.String()); again != id || err != nil {
				t.Errorf("%q is %v, which reads as %v: %v", text, id, again, err)
			}
		}
	})
}

func FuzzContainerTokens(f *testing.F) {
	authority, err := auth.NewAuthority("a secret for fuzzing")
	check(f, err)
	genuine := authority.Sign(auth.Claims{ApplicationID: "application_17_0001", MasterAttempt: 2})
	f.Add("Bearer " + genuine)
	f.Fuzz(func(t *testing.T, header string) {
		if _, err := authority.Verify(auth.Bearer(header)); (err == nil) != (auth.Bearer(header) == genuine) {
			t.Errorf("%q: %v", header, err)
		}
	})
}

func FuzzLabelSelectors(f *testing.F) {
	f.Add("ssd && !spot || gpu", "ssd")
	f.Fuzz(func(t *testing.T, text, label string) {
		selector := api.Selector(text)
		if selector.Check() == nil && !strings.Contains(text, label) && selector.Matches([]string{label}) != selector.Matches(nil) {
			t.Errorf("%q depends on the label %q", text, label)
		}
	})
}

func FuzzRemotePaths(f *testing.F) {
	f.Add("s3a://bucket/a/../../b//c/")
	f.Fuzz(func(t *testing.T, text string) {
		if !strings.HasPrefix(text, "s3") { // the others are looked up on this machine
			return
		}
		if canonical, err := storage.Canonical(text); err == nil {
			_, key, _ := strings.Cut(strings.TrimPrefix(canonical, "s3://"), "/")
			if again, err := storage.Canonical(canonical); again != canonical || err != nil || strings.Contains("/"+key+"/", "/../") {
				t.Errorf("%q is %q, and then %q: %v", text, canonical, again, err)
			}
		}
	})
}

// The ResourceManager defines a Streaming job from its settings, commands and key fields included.
func FuzzSettings(f *testing.F) {
	streaming, _ := builtin.Lookup(settings.StreamingJob)
	table := settings.Table()
	for i, row := range table {
		f.Add(uint16(i), row.Default, "-k2.1,3nr -k1")
	}
	f.Fuzz(func(t *testing.T, choice uint16, value, keyFields string) {
		conf := settings.Conf{
			settings.StreamMapper.Key: value + " cat", "mapreduce.job.output.key.comparator.class": "KeyFieldBasedComparator",
			"mapreduce.partition.keycomparator.options": keyFields,
		}
		conf[table[int(choice)%len(table)].Key] = value
		conf.Warnings()
		err := conf.Check()
		if err == nil {
			err = streaming.Check(conf)
		}
		if err != nil && strings.Contains(err.Error(), "runtime error") {
			t.Error(err)
		}
	})
}

func FuzzRedaction(f *testing.F) {
	f.Add("before abab", "abab", "ab after")
	f.Fuzz(func(t *testing.T, before, secret, after string) {
		secrets := redact.New(secret)
		// A mask may itself spell part of a secret.
		if len(secrets) > 0 && !strings.ContainsAny(secret, redact.Mask) && strings.Contains(secrets.From(before+secret+after), secret) {
			t.Errorf("%q shows in %q", secret, secrets.From(before+secret+after))
		}
	})
}

// The names are fuzzed inside sound archives, and then the archives' bytes.
func FuzzArchives(f *testing.F) {
	f.Add("lib", "..", "lib/escaped", uint16(0), byte(0))
	f.Add("bin/python", "python3", "../escaped", uint16(600), byte(1))
	f.Fuzz(func(t *testing.T, link, target, file string, at uint16, flip byte) {
		if filepath.IsAbs(target) || filepath.IsAbs(link) || filepath.IsAbs(file) || strings.Count(link+target+file, "..") > 2 {
			return // a failure must stay within the test's directory
		}
		for _, packed := range [][]byte{packTar(link, target, file), packZip(link, target, file)} {
			packed[int(at)%len(packed)] ^= flip
			top := t.TempDir()
			path := filepath.Join(top, "archive")
			check(t, os.WriteFile(path, packed, 0o600))
			_, _ = archive.Unpack(t.Context(), path, filepath.Join(top, "a/b/c/d/out"), archive.Limits{Bytes: 1 << 20, Entries: 100})
			for dir, entries := range map[string]int{"": 2, "a": 1, "a/b": 1, "a/b/c": 1, "a/b/c/d": 1} {
				if found, err := os.ReadDir(filepath.Join(top, dir)); len(found) != entries {
					t.Errorf("%q holds %v: %v", dir, found, err)
				}
			}
		}
	})
}

// packTar and packZip leave out a member whose name the format cannot hold.
func packTar(link, target, file string) []byte {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	_ = w.WriteHeader(&tar.Header{Name: link, Linkname: target, Typeflag: tar.TypeSymlink})
	_ = w.WriteHeader(&tar.Header{Name: file, Mode: 0o644})
	w.Close()
	return append(packed.Bytes(), 0)
}

func packZip(link, target, file string) []byte {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	header := &zip.FileHeader{Name: link}
	header.SetMode(os.ModeSymlink | 0o777)
	if member, err := w.CreateHeader(header); err == nil {
		_, _ = member.Write([]byte(target))
	}
	_, _ = w.Create(file)
	w.Close()
	return packed.Bytes()
}
