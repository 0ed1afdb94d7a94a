// Package auth derives every internal credential from one shared secret: the
// certificates that daemons show each other and their clients, the tokens of
// containers, and the key that encrypts users' secrets.
package auth

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"fmt"
	"math/big"
	"sync"
	"time"

	"github.com/weftmr/weft/api"
)

const minSecretLength = 16

// noExpiry is RFC 5280's date for a certificate that does not expire.
var noExpiry = time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)

// Authority is what the holder of a secret can prove and check. Daemons hold
// the cluster's secret; an application's containers hold one of their own.
type Authority struct {
	secret      []byte
	certificate tls.Certificate
	roots       *x509.CertPool
	ca          func() *CA
}

// NewSecret returns a random secret or token.
func NewSecret() string { return rand.Text() }

// NewAuthority derives the same key and certificate wherever it gets the same
// secret, so a cluster needs no certificate files and none ever expires.
func NewAuthority(secret string) (*Authority, error) {
	if len(secret) < minSecretLength {
		return nil, fmt.Errorf("a secret needs at least %d characters, and this one has %d", minSecretLength, len(secret))
	}
	a := &Authority{secret: []byte(secret), roots: x509.NewCertPool()}
	a.ca = sync.OnceValue(a.deriveCA)
	key := ed25519.NewKeyFromSeed(a.derive("tls", ""))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1),
		Subject:      pkix.Name{CommonName: api.ServerName},
		DNSNames:     []string{api.ServerName},
		NotBefore:    time.Unix(0, 0),
		NotAfter:     noExpiry,
		KeyUsage:     x509.KeyUsageDigitalSignature,
		ExtKeyUsage:  []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	a.certificate = tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}
	a.roots.AddCert(leaf)
	return a, nil
}

// Certificate is public: with api.ClientTLS, it recognizes the secret's holders.
func (a *Authority) Certificate() string {
	return base64.StdEncoding.EncodeToString(a.certificate.Leaf.Raw)
}

// ServerTLS accepts peers, which IsPeer recognizes, and anonymous clients,
// which the server must then ask for a token.
func (a *Authority) ServerTLS() *tls.Config {
	return &tls.Config{
		Certificates: []tls.Certificate{a.certificate},
		ClientCAs:    a.roots,
		ClientAuth:   tls.VerifyClientCertIfGiven,
		MinVersion:   tls.VersionTLS13,
	}
}

// PeerTLS is for dialling another holder of the secret.
func (a *Authority) PeerTLS() *tls.Config {
	return &tls.Config{
		Certificates: []tls.Certificate{a.certificate},
		RootCAs:      a.roots,
		ServerName:   api.ServerName,
		MinVersion:   tls.VersionTLS13,
	}
}

// IsPeer reports whether the client of a ServerTLS connection holds the secret.
func IsPeer(state *tls.ConnectionState) bool {
	return state != nil && len(state.VerifiedChains) > 0
}

// ApplicationSecret is the secret that one application's containers share.
func (a *Authority) ApplicationSecret(applicationID string) string {
	return base64.RawURLEncoding.EncodeToString(a.derive("application", applicationID))
}

func (a *Authority) derive(purpose, subject string) []byte {
	mac := hmac.New(sha256.New, a.secret)
	mac.Write([]byte(purpose + "\x00" + subject))
	return mac.Sum(nil)
}
