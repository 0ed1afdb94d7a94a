package state

import (
	"errors"
	"fmt"
	"testing"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/api/statepb"
)

func TestOnlyUnfinishedApplicationsCountTowardsTheLimits(t *testing.T) {
	m := New()
	submit := func(user string, want error) *platformpb.Application {
		t.Helper()
		entry := submission(&platformpb.ApplicationSpec{User: user}, 0)
		entry.GetSubmit().UserLimit, entry.GetSubmit().ClusterLimit = 2, 3
		result := apply(m, entry)
		if !errors.Is(result.Err, want) {
			t.Fatalf("%s got %v, want %v", user, result.Err, want)
		}
		return result.Application
	}
	first := submit("alice", nil)
	submit("alice", nil)
	submit("alice", ErrLimit)
	submit("bob", nil)
	submit("carol", ErrLimit)
	killed := apply(m, step(first, "kill")).Application
	submit("carol", ErrLimit)
	apply(m, step(killed, "finish"))
	submit("alice", nil)
	submit("carol", ErrLimit)
}

func TestTheLastTokenIsIssuedAndNoMore(t *testing.T) {
	m, issued := New(), make([]*statepb.Token, maxTokens-1)
	for i := range issued {
		issued[i] = &statepb.Token{Id: fmt.Sprint(i)}
	}
	m.setTokens(issued)
	add := func(id string) error {
		return apply(m, &statepb.Entry{Change: &statepb.Entry_AddToken{AddToken: &statepb.Token{Id: id}}}).Err
	}
	if last, retry, excess := add("last"), add("last"), add("excess"); last != nil || retry != nil || !errors.Is(excess, ErrLimit) {
		t.Errorf("the last token got %v, its retry %v, and one more %v", last, retry, excess)
	}
}
