package state

import (
	"fmt"
	"slices"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/api/statepb"
	"github.com/weftmr/weft/rm/queues"
)

// maxReserved is how many unused IDs a user may hold. One more voids the oldest.
const maxReserved = 1000

func (m *Machine) nextID() string {
	m.submitted++
	return api.AppID{Cluster: m.timestamp, Sequence: int(m.submitted)}.String()
}

// reserve gives an application that has nothing but its ID.
func (m *Machine) reserve(user string) Result {
	var held []int
	for i, reservation := range m.reserved {
		if reservation.User == user {
			held = append(held, i)
		}
	}
	if len(held) == maxReserved {
		m.reserved = slices.Delete(m.reserved, held[0], held[0]+1)
	}
	id := m.nextID()
	m.reserved = append(m.reserved, &statepb.Reservation{ApplicationId: id, User: user})
	return Result{Application: &platformpb.Application{Id: id}}
}

// takeID uses up a submission's reserved ID, or else the next one.
func (m *Machine) takeID(spec *platformpb.ApplicationSpec) (string, error) {
	if spec.ReservedId == "" {
		return m.nextID(), nil
	}
	i := slices.IndexFunc(m.reserved, func(r *statepb.Reservation) bool {
		return r.ApplicationId == spec.ReservedId && r.User == spec.User
	})
	if i < 0 {
		return "", fmt.Errorf("%w: %.100s is not an unused ID that was given to %s: ask for a new one", queues.ErrInvalid, spec.ReservedId, spec.User)
	}
	m.reserved = slices.Delete(m.reserved, i, i+1)
	return spec.ReservedId, nil
}
