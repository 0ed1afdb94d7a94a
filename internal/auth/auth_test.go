package auth

import (
	"crypto/tls"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftmr/weft/api"
)

func authority(t *testing.T, secret string) *Authority {
	a, err := NewAuthority(secret)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestOnlyHoldersOfTheSecretArePeers(t *testing.T) {
	secret := NewSecret()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !IsPeer(r.TLS) {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	server.TLS = authority(t, secret).ServerTLS()
	server.StartTLS()
	defer server.Close()
	status := func(config *tls.Config) int {
		response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: config}}).Get(server.URL)
		if err != nil {
			return 0
		}
		response.Body.Close()
		return response.StatusCode
	}

	container, err := api.ClientTLS(authority(t, secret).Certificate())
	if err != nil {
		t.Fatal(err)
	}
	stranger := authority(t, NewSecret()).PeerTLS()
	stranger.RootCAs = container.RootCAs
	if got := [3]int{status(authority(t, secret).PeerTLS()), status(container), status(stranger)}; got != [3]int{200, 401, 0} {
		t.Errorf("a peer, a container and a stranger got %v", got)
	}
}

func TestTokensProveOnlyTheirOwnClaims(t *testing.T) {
	a, claims := authority(t, NewSecret()), Claims{"application_1_0001", 0}
	token := a.Sign(claims)
	if got, err := a.Verify(Bearer("bearer " + token)); err != nil || got != claims {
		t.Errorf("got %v, %v", got, err)
	}
	for _, wrong := range []string{
		"", strings.Replace(token, ".0.", ".1.", 1), strings.Replace(token, "0001", "0002", 1), authority(t, NewSecret()).Sign(claims),
	} {
		if _, err := a.Verify(wrong); err == nil {
			t.Errorf("accepted %q", wrong)
		}
	}
}

func TestSecretFileIsPrivateAndStable(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "secret")
	first, _ := EnsureSecret(path)
	second, _ := EnsureSecret(path)
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 || first == "" || first != second {
		t.Errorf("got %q, then %q, in %v: %v", first, second, info, err)
	}
}
