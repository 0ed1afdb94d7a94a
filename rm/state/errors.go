package state

import "errors"

// An entry that is refused changes nothing, and gives one of these.
var (
	ErrNotFound = errors.New("not found")
	// ErrClaimed means that an unfinished application holds an overlapping claim.
	ErrClaimed = errors.New("the path is in use")
	// ErrTooLate means that the commit or another outcome came first.
	ErrTooLate = errors.New("too late")
	// ErrSuperseded means that the attempt is not the one running.
	ErrSuperseded = errors.New("the attempt has ended")
	// ErrLimit means that the cluster holds as many of something as it may.
	ErrLimit = errors.New("a limit is reached")
	// ErrStale means that the proposer's view was out of date, and it must look again.
	ErrStale = errors.New("the proposal is out of date")
)
