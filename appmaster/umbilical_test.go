package appmaster

import (
	"crypto/tls"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/taskhost"
	"github.com/weftmr/weft/internal/auth"
)

func TestOnlyTheJobsOwnHostsGetAttempts(t *testing.T) {
	env := &api.ContainerEnv{NodeURL: "https://127.0.0.1:1", ApplicationSecret: auth.NewSecret()}
	server, err := listenForHosts(env, nil, defaultPatience)
	check(t, err)
	defer server.close()
	server.assign("known", assignment{attempt: &mrpb.Attempt{Id: "first"}})
	defer server.dismiss("known")

	authority, err := auth.NewAuthority(env.ApplicationSecret)
	check(t, err)
	anonymous, err := api.ClientTLS(authority.Certificate())
	check(t, err)
	for _, test := range []struct {
		tls    *tls.Config
		worker string
		want   codes.Code
	}{
		{anonymous, "known", codes.Unavailable},
		{authority.PeerTLS(), "unknown", codes.Aborted},
		{authority.PeerTLS(), "known", codes.OK},
	} {
		conn, err := grpc.NewClient(server.address, grpc.WithTransportCredentials(credentials.NewTLS(test.tls)))
		check(t, err)
		defer conn.Close()
		stream, err := mrpb.NewUmbilicalClient(conn).Work(metadata.AppendToOutgoingContext(t.Context(), taskhost.ContainerHeader, test.worker))
		if err == nil {
			_, err = stream.Recv()
		}
		if status.Code(err) != test.want {
			t.Errorf("%s got %v, want %v", test.worker, err, test.want)
		}
	}
}
