package rm

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/rm/quorum"
)

const (
	forwardProtocol = "weft-http/1"
	// electionPatience is how many election timeouts a request waits for a leader.
	electionPatience = 4
)

// Forward returns a handler that serves with the one given while this member
// leads, and otherwise passes the request to the leader's. Without a leader it
// answers 503 with an api.Error. Call it once.
func (s *Server) Forward(handler http.Handler) http.Handler {
	s.handler.Store(&handler)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch leader := s.awaitElection(r.Context()); {
		case leader.Self:
			handler.ServeHTTP(w, r)
		case leader.Address == "":
			writeUnavailable(w, s.group.NotLeading())
		default:
			s.proxy(leader, w, r)
		}
	})
}

func (s *Server) awaitElection(ctx context.Context) quorum.Leader {
	ctx, cancel := context.WithTimeout(ctx, electionPatience*s.config.ElectionTimeout)
	defer cancel()
	for {
		leader := s.group.Leader()
		if leader.Address != "" || ctx.Err() != nil || s.ctx.Err() != nil {
			return leader
		}
		select {
		case <-leader.Tenure.Done():
		case <-ctx.Done():
		}
	}
}

// proxy gives up when the leader is replaced, since a paused one never answers.
func (s *Server) proxy(leader quorum.Leader, w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(leader.Tenure, cancel)()
	proxy := httputil.ReverseProxy{
		Transport: s.toLeader,
		ErrorLog:  s.forwarded.ErrorLog,
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.URL.Scheme, request.Out.URL.Host = "http", leader.Address
			request.SetXForwarded()
			if scheme := request.In.Header.Get("X-Forwarded-Proto"); scheme != "" {
				request.Out.Header.Set("X-Forwarded-Proto", scheme) // from a proxy that ends TLS
			}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			writeUnavailable(w, fmt.Errorf("%w: the leader %s did not answer: %w", ErrUnavailable, leader.Address, err))
		},
	}
	proxy.ServeHTTP(w, r.WithContext(ctx))
}

// serveForwarded serves what other members pass on, and never passes it further.
func (s *Server) serveForwarded() {
	s.toLeader = &http.Transport{
		IdleConnTimeout: time.Minute,
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			return s.port.Dial(ctx, address, forwardProtocol)
		},
	}
	s.forwarded = &http.Server{
		ErrorLog: slog.NewLogLogger(s.config.Log.Handler(), slog.LevelWarn),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if handler := s.handler.Load(); handler != nil {
				(*handler).ServeHTTP(w, r)
			} else {
				writeUnavailable(w, fmt.Errorf("%w: the leader is still starting", ErrUnavailable))
			}
		}),
	}
	listener := opaqueListener{s.port.Listen(forwardProtocol, quorum.PeersOnly)}
	s.workers.Go(func() { _ = s.forwarded.Serve(listener) }) // ends when the port closes
}

// opaqueListener hides TLS from net/http, which drops connections whose ALPN protocol it does not know.
type opaqueListener struct{ net.Listener }

func (l opaqueListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return struct{ net.Conn }{conn}, err
}

func writeUnavailable(w http.ResponseWriter, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After", "1")
	w.WriteHeader(http.StatusServiceUnavailable)
	_ = json.NewEncoder(w).Encode(api.Error{Code: api.CodeUnavailable, Message: err.Error()}) // the client has gone
}
