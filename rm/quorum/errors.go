package quorum

import "errors"

var (
	// ErrUnavailable means that no member leads, or that this one does not.
	ErrUnavailable = errors.New("the cluster is unavailable")
	// ErrMembership means that a change of members was refused.
	ErrMembership = errors.New("cannot change the members")
)
