package quorum

import (
	"crypto/tls"
	"io"
	"net"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/auth"
)

func TestPortKeepsPeerProtocolsForPeers(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	authority, err := auth.NewAuthority(auth.NewSecret())
	check(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	port := NewPort(listener, authority)
	defer port.Close()
	for protocol, access := range map[string]Access{"private": PeersOnly, "public": Anyone} {
		lane := port.Listen(protocol, access)
		go func() {
			for conn, err := lane.Accept(); err == nil; conn, err = lane.Accept() {
				_, _ = io.WriteString(conn, protocol)
				conn.Close()
			}
		}()
	}
	port.Serve()

	anonymous, err := api.ClientTLS(authority.Certificate())
	check(err)
	for _, test := range []struct {
		client         *tls.Config
		protocol, want string
	}{
		{authority.PeerTLS(), "private", "private"},
		{authority.PeerTLS(), "unknown", ""},
		{anonymous.Clone(), "public", "public"},
		{anonymous.Clone(), "private", ""},
	} {
		test.client.NextProtos = []string{test.protocol}
		var got []byte
		if conn, err := tls.Dial("tcp", listener.Addr().String(), test.client); err == nil {
			got, _ = io.ReadAll(conn)
			conn.Close()
		}
		if string(got) != test.want {
			t.Errorf("asking for %q reached %q, want %q", test.protocol, got, test.want)
		}
	}
}
