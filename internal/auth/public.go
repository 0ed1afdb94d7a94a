package auth

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"time"

	"github.com/weftmr/weft/api"
)

// CA vouches for a cluster's daemons to curl, browsers and Prometheus. Unlike
// the daemons' own certificate it uses ECDSA, since browsers take no Ed25519.
type CA struct {
	certificate  *x509.Certificate
	key, hostKey *ecdsa.PrivateKey
}

// CA derives the same authority wherever there is the same secret.
func (a *Authority) CA() *CA { return a.ca() }

func (a *Authority) deriveCA() *CA {
	ca := &CA{key: a.deriveKey("ca"), hostKey: a.deriveKey("host")}
	template := &x509.Certificate{
		SerialNumber:          big.NewInt(1),
		Subject:               pkix.Name{CommonName: fmt.Sprintf("Weft cluster %x", a.derive("name", "")[:4])},
		NotBefore:             time.Unix(0, 0),
		NotAfter:              noExpiry,
		KeyUsage:              x509.KeyUsageCertSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
		MaxPathLenZero:        true,
	}
	// With no source of randomness the signature is deterministic (RFC 6979),
	// so every daemon writes the same file. Neither call fails with this template.
	der, _ := x509.CreateCertificate(nil, template, template, ca.key.Public(), ca.key)
	ca.certificate, _ = x509.ParseCertificate(der)
	return ca
}

func (a *Authority) deriveKey(purpose string) *ecdsa.PrivateKey {
	// One value in four billion is not a key.
	for try := 0; ; try++ {
		if key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), a.derive(purpose, fmt.Sprint(try))); err == nil {
			return key
		}
	}
}

// PEM is the certificate that clients trust. It is public.
func (ca *CA) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.certificate.Raw})
}

// ServerTLS shows each client a fresh certificate for the name or address that
// it used. No daemon need be told its names, and none has a certificate to renew.
func (ca *CA) ServerTLS() *tls.Config {
	return &tls.Config{GetCertificate: ca.issue, MinVersion: tls.VersionTLS12}
}

// NodeTLS is ServerTLS for the daemons and containers, which ask for
// api.ServerName, and the CA's for every other client, such as Prometheus.
func (a *Authority) NodeTLS() *tls.Config {
	config := a.ServerTLS()
	config.Certificates = nil
	config.GetCertificate = func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if hello.ServerName == api.ServerName {
			return &a.certificate, nil
		}
		return a.CA().issue(hello)
	}
	return config
}

func (ca *CA) issue(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	const clockSkew = 7 * 24 * time.Hour
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "Weft daemon"},
		NotBefore: time.Now().Add(-clockSkew),
		NotAfter:  time.Now().Add(clockSkew),
		// A client does not say which address it dialled. Through a tunnel, it is loopback.
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if local, ok := hello.Conn.LocalAddr().(*net.TCPAddr); ok {
		template.IPAddresses = append(template.IPAddresses, local.IP)
	}
	if hello.ServerName != "" {
		template.DNSNames = []string{hello.ServerName}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, ca.certificate, ca.hostKey.Public(), ca.key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: ca.hostKey}, err
}
