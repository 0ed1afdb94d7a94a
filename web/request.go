package web

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weftmr/weft/api"
)

const (
	maxJSONBytes = 4 << 20
	// bodyTimeout keeps a stalled client from holding a request for ever.
	bodyTimeout = time.Minute
)

// body reads up to limit bytes of a request's body, and blames the client for its errors.
type body struct {
	content    io.Reader
	controller *http.ResponseController
}

func openBody(w http.ResponseWriter, r *http.Request, limit int64) (io.Reader, error) {
	if r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	return body{http.MaxBytesReader(w, r.Body, limit), http.NewResponseController(w)}, nil
}

func (b body) Read(p []byte) (int, error) {
	// A connection that takes no deadline is closed, and the read will say so.
	_ = b.controller.SetReadDeadline(time.Now().Add(bodyTimeout))
	n, err := b.content.Read(p)
	switch excess, isExcess := errors.AsType[*http.MaxBytesError](err); {
	case isExcess:
		return n, tooLarge(excess.Limit)
	case err == nil || err == io.EOF:
		_ = b.controller.SetReadDeadline(time.Time{})
		return n, err
	}
	return n, api.CodeInvalid.Errorf("reading the request's body: %v", err)
}

func tooLarge(limit int64) error {
	return api.CodeTooLarge.Errorf("the request's body is larger than the limit of %d bytes", limit)
}

func readText(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	limited, err := openBody(w, r, maxJSONBytes)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(limited)
	if err == nil && !utf8.Valid(content) {
		err = api.CodeInvalid.Errorf("the request's body is not UTF-8")
	}
	return content, err
}

// readJSON fills value from the body, which must hold that and nothing else.
func readJSON(w http.ResponseWriter, r *http.Request, value any) error {
	content, err := readText(w, r)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(value)
	mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case errors.Is(err, io.EOF):
		return api.CodeInvalid.Errorf("the request needs a JSON body")
	case isMismatch && mismatch.Field == "":
		return api.CodeInvalid.Errorf("the request's body must be a JSON object")
	case isMismatch:
		return api.CodeInvalid.Errorf("%q holds a JSON %s where %s belongs", mismatch.Field, mismatch.Value, jsonKinds[mismatch.Type.Kind()])
	case err != nil:
		return api.CodeInvalid.Errorf("the request's body: %s", strings.TrimPrefix(err.Error(), "json: "))
	case len(bytes.TrimSpace(content[decoder.InputOffset():])) > 0:
		return api.CodeInvalid.Errorf("the request's body goes on after its JSON object")
	}
	return nil
}

var jsonKinds = map[reflect.Kind]string{
	reflect.String: "a string", reflect.Bool: "true or false",
	reflect.Int: "a whole number", reflect.Int32: "a whole number of 32 bits", reflect.Int64: "a whole number", reflect.Float64: "a number",
	reflect.Slice: "an array", reflect.Map: "an object", reflect.Struct: "an object",
}

// checkQuery refuses a misspelled parameter, which would otherwise be ignored.
func checkQuery(r *http.Request, known []string) error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return api.CodeInvalid.Errorf("the query: %v", err)
	}
	for name := range query {
		if !slices.Contains(known, name) {
			return api.CodeInvalid.Errorf("%q is not a parameter of this request, which takes %q", name, known)
		}
	}
	return nil
}

// number is a query parameter that holds a whole number.
type number struct {
	name                string
	low, high, fallback int
}

var (
	stepParameter   = number{"step", 0, math.MaxInt32, 0}
	limitParameter  = number{"limit", 1, 1000, 100}
	linesParameter  = number{"lines", 0, 1000, 10}
	offsetParameter = number{"offset", 0, math.MaxInt, 0}
)

func (n number) read(r *http.Request) (int, error) {
	text := r.URL.Query().Get(n.name)
	if text == "" {
		return n.fallback, nil
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < n.low || value > n.high {
		return 0, api.CodeInvalid.Errorf("%s is %q, but it must be a whole number from %d to %d", n.name, text, n.low, n.high)
	}
	return value, nil
}
