package web

import (
	"errors"
	"io/fs"
	"net/http"
	"strconv"

	"github.com/gorilla/mux"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/store"
)

func (s *server) putArtifact(w http.ResponseWriter, r *http.Request) error {
	content, err := openBody(w, r, store.MaxArtifactBytes)
	if err != nil {
		return err
	}
	err = s.Store.UploadArtifact(r.Context(), mux.Vars(r)["sha256"], content)
	if errors.Is(err, store.ErrBadHash) {
		return api.CodeInvalid.Errorf("%v", err)
	}
	return noContent(w, err)
}

// getArtifact also answers HEAD.
func (s *server) getArtifact(w http.ResponseWriter, r *http.Request) error {
	sha := mux.Vars(r)["sha256"]
	switch _, err := s.Store.FindArtifact(r.Context(), sha); {
	case errors.Is(err, store.ErrBadHash):
		return api.CodeInvalid.Errorf("%v", err)
	case errors.Is(err, fs.ErrNotExist):
		return api.CodeNotFound.Errorf("%s has uploaded no artifact %s", user(r), sha)
	case err != nil:
		return err
	}
	stream, err := s.Store.Stream(r.Context(), store.ArtifactDir+sha)
	if err != nil {
		return err
	}
	defer stream.Close()
	w.Header().Set("Content-Length", strconv.FormatInt(stream.Size(), 10))
	return s.stream(w, r, binaryType, stream)
}
