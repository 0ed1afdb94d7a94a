package auth

import (
	"testing"
	"time"
)

func TestASessionOpensOnlyAsItselfAndOnlyInTime(t *testing.T) {
	var sessions [2]Sessions
	for i := range sessions {
		authority, err := NewAuthority(NewSecret())
		if err != nil {
			t.Fatal(err)
		}
		sessions[i] = authority.Sessions()
	}
	now := time.Now()
	value := sessions[0].Start("a", "the token", now.Add(time.Hour))
	if token := sessions[0].Open("a", value, now); token != "the token" {
		t.Errorf("the token is %q", token)
	}
	for name, token := range map[string]string{
		"late":               sessions[0].Open("a", value, now.Add(time.Hour)),
		"as another":         sessions[0].Open("b", value, now),
		"cut short":          sessions[0].Open("a", value[:len(value)-4], now),
		"on another cluster": sessions[1].Open("a", value, now),
	} {
		if token != "" {
			t.Errorf("it opens %s", name)
		}
	}
}
