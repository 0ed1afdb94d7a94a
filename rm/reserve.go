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
