package web

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/rm"
	"github.com/weftmr/weft/web/pages"
	"github.com/weftmr/weft/web/yarn"
)

const (
	jsonType   = "application/json"
	textType   = "text/plain; charset=utf-8"
	binaryType = "application/octet-stream"
)

// handler returns an error only if it has written nothing.
type handler func(http.ResponseWriter, *http.Request) error

func (s *server) endpoint(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Logs and artifacts are users' bytes, which no browser may take for a page.
		w.Header().Set("X-Content-Type-Options", "nosniff")
		err := handle(w, r)
		if err == nil {
			return
		}
		failure := classify(r, err)
		switch failure.Code {
		case api.CodeInternal:
			s.Log.Error("a request failed", "method", r.Method, "path", r.URL.Path, "error", err)
		case api.CodeUnavailable:
			w.Header().Set("Retry-After", "1")
		}
		if wantsPage(r) {
			pages.Fail(w, r, failure)
			return
		}
		var body any = failure
		if yarn.Owns(r.URL.Path) {
			body = yarn.Exception(failure)
		}
		_ = writeJSON(w, failure.Code.Status(), body) // strings always encode
	})
}

var platformCodes = []struct {
	err  error
	code api.Code
}{
	{rm.ErrUnavailable, api.CodeUnavailable},
	{rm.ErrNotFound, api.CodeNotFound},
	{rm.ErrForbidden, api.CodeForbidden},
	{rm.ErrLimit, api.CodeLimitReached},
	{rm.ErrClaimed, api.CodeOutputClaimed},
	{rm.ErrTooLarge, api.CodeNeverFits},
	{rm.ErrInvalid, api.CodeInvalid},
	{rm.ErrTooLate, api.CodeConflict},
	{rm.ErrMembership, api.CodeConflict},
}

func classify(r *http.Request, err error) *api.Error {
	// Either the client has gone, or this member is stopping and another can serve it.
	if r.Context().Err() != nil {
		return api.CodeUnavailable.Errorf("this ResourceManager is stopping")
	}
	if failure, ok := errors.AsType[*api.Error](err); ok {
		return failure
	}
	for _, known := range platformCodes {
		if errors.Is(err, known.err) {
			return known.code.Errorf("%v", err)
		}
	}
	return api.CodeInternal.Errorf("%v", err)
}

// answer makes a handler of a function whose result is the JSON answer.
func answer[T any](produce func(*http.Request) (T, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		value, err := produce(r)
		if err != nil {
			return err
		}
		return writeJSON(w, http.StatusOK, value)
	}
}

// answerProto is answer for a protocol buffer, which a client may want in binary.
func answerProto[T proto.Message](produce func(*http.Request) (T, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		message, err := produce(r)
		if err != nil {
			return err
		}
		contentType, encode := jsonType, protojson.MarshalOptions{Indent: "  "}.Marshal
		if strings.Contains(r.Header.Get("Accept"), api.ProtobufType) {
			contentType, encode = api.ProtobufType, proto.Marshal
		}
		content, err := encode(message)
		if err != nil {
			return api.CodeInvalid.Errorf("JSON cannot hold this answer, so ask with Accept: %s (%v)", api.ProtobufType, err)
		}
		write(w, http.StatusOK, contentType, content)
		return nil
	}
}

func writeJSON(w http.ResponseWriter, status int, value any) error {
	content, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		write(w, status, jsonType, append(content, '\n'))
	}
	return err
}

func write(w http.ResponseWriter, status int, contentType string, content []byte) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(content) // a client that has gone needs no answer
}

func noContent(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// stream breaks the connection if it cannot finish, so that a part never passes for the whole.
func (s *server) stream(w http.ResponseWriter, r *http.Request, contentType string, content io.Reader) error {
	w.Header().Set("Content-Type", contentType)
	if r.Method == http.MethodHead {
		return nil
	}
	if _, err := io.Copy(w, content); err != nil {
		s.breakOff(r, err)
	}
	return nil
}

func (s *server) breakOff(r *http.Request, cause error) {
	s.Log.Info("an answer broke off", "path", r.URL.Path, "error", cause)
	panic(http.ErrAbortHandler)
}
