package rm

import (
	"errors"

	"github.com/weftmr/weft/rm/queues"
	"github.com/weftmr/weft/rm/quorum"
	"github.com/weftmr/weft/rm/state"
)

// A Server's errors match these with errors.Is, and their text is for users.
var (
	// ErrUnavailable means that no member leads, or that this one does not.
	// A change that met it may still take effect.
	ErrUnavailable = quorum.ErrUnavailable
	// ErrMembership means that a change of members was refused.
	ErrMembership = quorum.ErrMembership
	// ErrNotFound means that there is no such application, key, node or queue.
	ErrNotFound = state.ErrNotFound
	// ErrClaimed means that an unfinished application holds an overlapping claim.
	ErrClaimed = state.ErrClaimed
	// ErrTooLate means that a kill came after the commit or another outcome.
	ErrTooLate = state.ErrTooLate
	// ErrInvalid means that a request is malformed or past a limit.
	ErrInvalid = queues.ErrInvalid
	// ErrForbidden means that the user of the context lacks the right.
	ErrForbidden = errors.New("not allowed")
	// ErrLimit means that there are too many unfinished applications, or tokens.
	ErrLimit = state.ErrLimit
	// ErrTooLarge means that no node could ever run an application.
	ErrTooLarge = errors.New("this cluster cannot run it")
)

// ErrPermanent, wrapped in a Finalizer's error, says that retrying cannot help.
var ErrPermanent = errors.New("cannot be completed")
