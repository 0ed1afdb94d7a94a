package web

import (
	"errors"
	"io/fs"
	"net/http"
	"strconv"
	"syscall"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/storage"
)

const maxFileBytes = 1 << 40

func filePath(r *http.Request) string { return r.URL.Query().Get("path") }

// queryFlag reads a parameter that is false unless given.
func queryFlag(r *http.Request, name string) (bool, error) {
	text := r.URL.Query().Get(name)
	value, err := strconv.ParseBool(text)
	if err != nil && text != "" {
		return false, api.CodeInvalid.Errorf("%s is %.20q, but it must be true or false", name, text)
	}
	return value, nil
}

// fileError tells the user's mistakes from the storage's failures.
func fileError(err error) error {
	switch _, classified := errors.AsType[*api.Error](err); {
	case classified:
	case errors.Is(err, fs.ErrNotExist):
		return api.CodeNotFound.Errorf("%v", err)
	case errors.Is(err, fs.ErrExist):
		return api.CodeFileExists.Errorf("%v", err)
	case errors.Is(err, syscall.EISDIR) || storage.IsPermanent(err):
		return api.CodeInvalid.Errorf("%v", err)
	}
	return err
}

func (s *server) statFile(r *http.Request) (api.FileInfo, error) {
	info, err := s.Jobs.Files().Stat(r.Context(), filePath(r))
	return info, fileError(err)
}

func (s *server) listFiles(r *http.Request) (api.FileList, error) {
	files, err := s.Jobs.Files().List(r.Context(), filePath(r))
	return api.FileList{Files: files}, fileError(err)
}

func (s *server) getFile(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Content-Type", binaryType)
	if r.Method == http.MethodHead {
		_, err := s.statFile(r)
		return err
	}
	answer := &begunWriter{ResponseWriter: w}
	err := s.Jobs.Files().Read(r.Context(), filePath(r), answer)
	if err != nil && answer.begun {
		s.breakOff(r, err)
	}
	return fileError(err)
}

type begunWriter struct {
	http.ResponseWriter
	begun bool
}

func (w *begunWriter) Write(p []byte) (int, error) {
	w.begun = true
	return w.ResponseWriter.Write(p)
}

func (s *server) putFile(w http.ResponseWriter, r *http.Request) error {
	overwrite, err := queryFlag(r, "overwrite")
	if err != nil {
		return err
	}
	content, err := openBody(w, r, maxFileBytes)
	if err != nil {
		return err
	}
	return noContent(w, fileError(s.Jobs.Files().Write(r.Context(), filePath(r), content, overwrite)))
}

func (s *server) removeFile(w http.ResponseWriter, r *http.Request) error {
	recursive, err := queryFlag(r, "recursive")
	if err != nil {
		return err
	}
	return noContent(w, fileError(s.Jobs.Files().Remove(r.Context(), filePath(r), recursive)))
}
