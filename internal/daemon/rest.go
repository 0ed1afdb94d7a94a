package daemon

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
)

const (
	// caFile holds the certificate by which clients know a cluster.
	caFile    = "ca.pem"
	auditFile = "audit.log"
)

// NeedsTLS reports whether other machines may reach a listener at this HOST:PORT.
func NeedsTLS(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return host != "localhost" && !net.ParseIP(host).IsLoopback()
}

// restTLS is nil if REST is to be plain HTTP.
func (c *ResourceManagerConfig) restTLS() (*tls.Config, error) {
	if c.CertFile != "" || c.KeyFile != "" {
		// Reading the files for each handshake picks up a renewed certificate.
		load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			pair, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
			if err != nil {
				return nil, fmt.Errorf("the certificate for REST: %w", err)
			}
			return &pair, nil
		}
		_, err := load(nil)
		return &tls.Config{GetCertificate: load, MinVersion: tls.VersionTLS12}, err
	}
	if c.PlainHTTP || !NeedsTLS(c.Listen) {
		return nil, nil
	}
	return c.Authority.CA().ServerTLS(), writeCA(c.Authority, c.Dir)
}

// listenForREST also returns the listener's URL.
func (c *ResourceManagerConfig) listenForREST() (net.Listener, string, error) {
	secure, err := c.restTLS()
	if err != nil {
		return nil, "", err
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return nil, "", err
	}
	if secure == nil {
		return listener, "http://" + listener.Addr().String(), nil
	}
	return tls.NewListener(listener, secure), "https://" + listener.Addr().String(), nil
}

// auditLog opens its file for each record, so the file can be rotated by renaming it.
type auditLog struct {
	dir string
	log *slog.Logger
}

func (a auditLog) Write(record []byte) (n int, err error) {
	file, err := os.OpenFile(filepath.Join(a.dir, auditFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		defer file.Close()
		n, err = file.Write(record)
	}
	if err != nil {
		a.log.Error("cannot write to the audit log", "error", err, "record", string(record))
	}
	return n, err
}

// audit is nil for a member without a directory.
func (c *ResourceManagerConfig) audit() *slog.Logger {
	if c.Dir == "" {
		return nil
	}
	return slog.New(slog.NewJSONHandler(auditLog{c.Dir, c.Log}, nil))
}
