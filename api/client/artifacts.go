package client

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/weftmr/weft/api"
)

// Upload stores a file as an artifact, unless the cluster has its content
// already, and returns its SHA-256.
func (c *Client) Upload(ctx context.Context, path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", refused(err)
	}
	if !info.Mode().IsRegular() {
		return "", refused(fmt.Errorf("%s is not a regular file; send a directory as a zip or tar archive", path))
	}
	file, err := os.Open(path)
	if err != nil {
		return "", refused(err)
	}
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		return "", refused(err)
	}
	sha := hex.EncodeToString(hash.Sum(nil))
	err = c.do(ctx, &call{method: http.MethodHead, path: artifactPath(sha)})
	// A refusal of HEAD carries no reason. If it is not "missing", PUT will give one.
	if errors.Is(err, ErrRefused) {
		err = c.do(ctx, &call{
			method: http.MethodPut,
			path:   artifactPath(sha),
			header: http.Header{"Expect": {"100-continue"}},
			body:   io.NewSectionReader(file, 0, size),
		})
	}
	if err != nil {
		return "", fmt.Errorf("uploading %s: %w", path, err)
	}
	return sha, nil
}

func (c *Client) uploadAll(ctx context.Context, texts []string) ([]api.File, error) {
	var files []api.File
	for _, text := range texts {
		path, name := SplitFileName(text)
		sha, err := c.Upload(ctx, path)
		if err != nil {
			return nil, err
		}
		files = append(files, api.File{Name: name, SHA256: sha, Executable: true})
	}
	return files, nil
}

// SplitFileName reads PATH or PATH#NAME. The name defaults to the file's own,
// and an existing file whose name holds "#" is taken whole.
func SplitFileName(text string) (path, name string) {
	mark := strings.LastIndexByte(text, '#')
	if _, err := os.Stat(text); err == nil || mark < 0 {
		return text, filepath.Base(text)
	}
	return text[:mark], text[mark+1:]
}

// Download writes an artifact to w, and fails at its end if it is corrupt.
func (c *Client) Download(ctx context.Context, w io.Writer, sha string) error {
	hash := sha256.New()
	if err := c.download(ctx, io.MultiWriter(w, hash), artifactPath(sha), true); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != sha {
		return unknown(fmt.Errorf("artifact %s is corrupt: its content has the SHA-256 %s", sha, got))
	}
	return nil
}

func artifactPath(sha string) string { return "/artifacts/" + url.PathEscape(sha) }
