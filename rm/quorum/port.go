package quorum

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/weftmr/weft/internal/auth"
)

const (
	handshakeTimeout = 10 * time.Second
	// acceptPause lets descriptors be freed after Accept has failed.
	acceptPause = 50 * time.Millisecond
)

// Port shares one TLS listener among protocols, which ALPN tells apart.
type Port struct {
	listener  net.Listener
	authority *auth.Authority
	lanes     map[string]*lane
	protocols []string

	// Ending ctx closes every connection, accepted or dialled.
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
}

// NewPort takes over a TCP listener. Add every protocol, then call Serve.
func NewPort(listener net.Listener, authority *auth.Authority) *Port {
	p := &Port{listener: listener, authority: authority, lanes: map[string]*lane{}}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p
}

// Access says who may speak a protocol.
type Access bool

// Those admitted as Anyone must be checked by the protocol's server.
const (
	PeersOnly Access = false
	Anyone    Access = true
)

// Listen returns one protocol's connections: each a *tls.Conn past its handshake.
func (p *Port) Listen(protocol string, access Access) net.Listener {
	l := &lane{addr: p.listener.Addr(), access: access, conns: make(chan net.Conn)}
	l.ctx, l.cancel = context.WithCancel(p.ctx)
	p.lanes[protocol] = l
	p.protocols = append(p.protocols, protocol)
	return l
}

// Serve starts accepting.
func (p *Port) Serve() {
	config := p.authority.ServerTLS()
	config.NextProtos = slices.Clone(p.protocols)
	p.workers.Go(func() {
		for {
			conn, err := p.listener.Accept()
			switch {
			case err == nil:
				p.workers.Go(func() { p.route(tls.Server(p.own(conn), config)) })
			case errors.Is(err, net.ErrClosed):
				return
			default:
				time.Sleep(acceptPause)
			}
		}
	})
}

func (p *Port) route(conn *tls.Conn) {
	ctx, cancel := context.WithTimeout(p.ctx, handshakeTimeout)
	defer cancel()
	if conn.HandshakeContext(ctx) == nil {
		state := conn.ConnectionState()
		if l := p.lanes[state.NegotiatedProtocol]; l != nil && (l.access == Anyone || auth.IsPeer(&state)) {
			select {
			case l.conns <- conn:
				return
			case <-l.ctx.Done():
			}
		}
	}
	conn.Close()
}

// Dial connects, as a peer, to a protocol on another member's port.
func (p *Port) Dial(ctx context.Context, address, protocol string) (net.Conn, error) {
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	config := p.authority.PeerTLS()
	config.NextProtos = []string{protocol}
	conn := tls.Client(p.own(raw), config)
	if err := conn.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// Close closes the listener and every connection.
func (p *Port) Close() {
	p.cancel()
	p.listener.Close()
	p.workers.Wait()
}

func (p *Port) own(conn net.Conn) net.Conn {
	return ownedConn{conn, context.AfterFunc(p.ctx, func() { conn.Close() })}
}

type ownedConn struct {
	net.Conn
	disown func() bool
}

func (c ownedConn) Close() error {
	c.disown()
	return c.Conn.Close()
}

type lane struct {
	addr   net.Addr
	access Access
	conns  chan net.Conn
	ctx    context.Context
	cancel context.CancelFunc
}

func (l *lane) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l *lane) Close() error {
	l.cancel()
	return nil
}

func (l *lane) Addr() net.Addr { return l.addr }
