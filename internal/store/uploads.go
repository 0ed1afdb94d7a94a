package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"

	"github.com/weftmr/weft/internal/access"
	"github.com/weftmr/weft/internal/storage"
)

// UploadDir holds an empty file for each user who has sent an artifact's content.
func UploadDir(sha string) string { return "uploads/" + sha + "/" }

// receiptName hashes the user's name, as some file systems ignore case.
func receiptName(sha, user string) string {
	return fmt.Sprintf("%s%x", UploadDir(sha), sha256.Sum256([]byte(user)))
}

// UploadArtifact is PutArtifact for ctx's user, who can then find the artifact.
func (s *Store) UploadArtifact(ctx context.Context, sha string, content io.Reader) error {
	p := access.FromContext(ctx)
	if err := s.PutArtifact(ctx, sha, content); err != nil || p.IsAdmin() {
		return err
	}
	return s.Put(ctx, receiptName(sha, p.User), nil)
}

// FindArtifact describes an artifact that ctx's user has uploaded, or for an admin
// any. Others give fs.ErrNotExist, so knowing a hash is no way to read a file.
func (s *Store) FindArtifact(ctx context.Context, sha string) (storage.File, error) {
	name, err := ArtifactName(sha)
	if p := access.FromContext(ctx); err == nil && !p.IsAdmin() {
		_, err = s.Stat(ctx, receiptName(sha, p.User))
	}
	if err != nil {
		return storage.File{}, err
	}
	return s.Stat(ctx, name)
}
