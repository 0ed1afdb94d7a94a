package api

import (
	"fmt"
	"net/http"
)

// Error is the body of every REST answer that is not a success.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Code is an error's kind, for programs to act on.
type Code string

// After CodeUnavailable and CodeInternal the request may have taken effect.
// After the others it has not.
const (
	CodeInvalid          Code = "invalid"
	CodeUnknownJob       Code = "unknown_job"
	CodeUnknownArtifact  Code = "unknown_artifact"
	CodeMissingInput     Code = "missing_input"
	CodeForbiddenPath    Code = "forbidden_path"
	CodeNeverFits        Code = "never_fits"
	CodeOutputExists     Code = "output_exists"
	CodeOutputClaimed    Code = "output_claimed"
	CodeFileExists       Code = "file_exists"
	CodeConflict         Code = "conflict"
	CodeUnauthorized     Code = "unauthorized"
	CodeForbidden        Code = "forbidden"
	CodeLimitReached     Code = "limit_reached"
	CodeNotFound         Code = "not_found"
	CodeMethodNotAllowed Code = "method_not_allowed"
	CodeTooLarge         Code = "too_large"
	CodeUnavailable      Code = "unavailable"
	CodeInternal         Code = "internal"
)

// Errorf makes an error with this code.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{Code: c, Message: fmt.Sprintf(format, args...)}
}

// Status is the HTTP status that the code is sent with.
func (c Code) Status() int {
	switch c {
	case CodeInvalid, CodeUnknownJob, CodeUnknownArtifact, CodeMissingInput, CodeForbiddenPath, CodeNeverFits:
		return http.StatusBadRequest
	case CodeOutputExists, CodeOutputClaimed, CodeFileExists, CodeConflict:
		return http.StatusConflict
	case CodeUnauthorized:
		return http.StatusUnauthorized
	case CodeForbidden:
		return http.StatusForbidden
	case CodeLimitReached:
		return http.StatusTooManyRequests
	case CodeNotFound:
		return http.StatusNotFound
	case CodeMethodNotAllowed:
		return http.StatusMethodNotAllowed
	case CodeTooLarge:
		return http.StatusRequestEntityTooLarge
	case CodeUnavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}
