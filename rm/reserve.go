package rm

import (
	"context"

	"github.com/weftmr/weft/api/statepb"
)

// ReserveID gives a user an ID to put in ApplicationSpec.ReservedId. No other
// application ever gets it.
func (s *Server) ReserveID(ctx context.Context, user string) (string, error) {
	result := s.commit(ctx, &statepb.Entry{Change: &statepb.Entry_ReserveId{ReserveId: user}})
	return result.Application.GetId(), result.Err
}

// ReservesType reports whether applications of a type have a finalizer. It acts
// with the daemon's rights on what they hold, so users must not make them freely.
func (s *Server) ReservesType(kind string) bool { return s.config.Finalizers[kind] != nil }
