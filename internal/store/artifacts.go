package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/weftmr/weft/api/lazy"
)

// ArtifactDir holds each artifact under its SHA-256.
const ArtifactDir = "artifacts/"

// MaxArtifactBytes is the most that a user may send as one artifact.
const MaxArtifactBytes = 4 << 30

// ErrBadHash means that a hash is malformed, or is not that of the content.
var ErrBadHash = errors.New("wrong SHA-256")

var hashPattern = lazy.Regexp(`^[0-9a-f]{64}$`)

// ArtifactName names the artifact with this SHA-256.
func ArtifactName(sha string) (string, error) {
	if !hashPattern().MatchString(sha) {
		return "", fmt.Errorf("%w: %q is not 64 lower-case hexadecimal digits", ErrBadHash, sha)
	}
	return ArtifactDir + sha, nil
}

// PutArtifact stores content if it has the SHA-256 given.
func (s *Store) PutArtifact(ctx context.Context, sha string, content io.Reader) error {
	name, err := ArtifactName(sha)
	if err != nil {
		return err
	}
	return s.PutStream(ctx, name, &verifier{content, sha256.New(), sha})
}

// CopyArtifact writes an artifact to w, and fails at its end if it is corrupt.
func (s *Store) CopyArtifact(ctx context.Context, w io.Writer, sha string) error {
	name, err := ArtifactName(sha)
	if err != nil {
		return err
	}
	stream, err := s.Stream(ctx, name)
	if err != nil {
		return err
	}
	defer stream.Close()
	_, err = io.Copy(w, &verifier{stream, sha256.New(), sha})
	return err
}

// verifier turns the end of the wrong content into an error.
type verifier struct {
	content io.Reader
	hash    hash.Hash
	want    string
}

func (v *verifier) Read(p []byte) (int, error) {
	n, err := v.content.Read(p)
	v.hash.Write(p[:n])
	if errors.Is(err, io.EOF) {
		if got := hex.EncodeToString(v.hash.Sum(nil)); got != v.want {
			err = fmt.Errorf("%w: artifact %s has the content of %s", ErrBadHash, v.want, got)
		}
	}
	return n, err
}
