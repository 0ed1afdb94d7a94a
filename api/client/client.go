// Package client is the Go client of Weft's REST API.
//
// An iterative job is an ordinary loop:
//
//	cluster, err := client.FromEnv()
//	...
//	for round := 1; ; round++ {
//		job, err := cluster.Run(ctx, client.Request{
//			Binary: "./pagerank",
//			Inputs: []string{fmt.Sprint("ranks/", round-1)},
//			Output: fmt.Sprint("ranks/", round),
//			Conf:   map[string]string{"damping": "0.85"},
//		})
//		if err != nil || job.Counters["pagerank"]["moved"] == 0 {
//			return err
//		}
//	}
//
// Every call rides out a failover by trying the cluster's other URLs, and is
// safe to repeat: a submission never runs twice.
package client

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// The variables that FromEnv reads.
const (
	ClusterVariable = "WEFT_CLUSTER"
	TokenVariable   = "WEFT_TOKEN"
	// CAVariable names the file for Trust.
	CAVariable = "WEFT_CA"
)

// Client talks to one cluster. It is safe for concurrent use, once its
// exported fields are set.
type Client struct {
	// Patience is how long a call goes on trying while no member serves it. It
	// starts at two minutes. A cluster that has never answered gets at most
	// ten seconds, since its URL is probably wrong.
	Patience time.Duration
	// OnRetry, if set, is told why a call is being tried again.
	OnRetry func(cause error)

	urls  []string
	token string
	http  *http.Client
	// silence is how long a member may neither read nor answer before another is tried.
	silence time.Duration
	// current indexes the URL that last served.
	current  atomic.Int64
	answered atomic.Bool
}

// sharedTransport keeps the connections of calls that are made side by side.
var sharedTransport = sync.OnceValue(func() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	return transport
})

// New returns a client of the cluster at these URLs, separated by commas.
func New(urls, token string) (*Client, error) {
	c := &Client{
		Patience: 2 * time.Minute,
		token:    strings.TrimSpace(token),
		silence:  2 * longPoll,
		// A redirect would turn a POST into a GET.
		http: &http.Client{Transport: sharedTransport(), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}
	for text := range strings.SplitSeq(urls, ",") {
		text = strings.TrimSpace(text)
		parsed, err := url.Parse(text)
		if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
			return nil, refused(fmt.Errorf("%q is not a cluster URL such as http://host:8088", text))
		}
		c.urls = append(c.urls, strings.TrimRight(text, "/"))
	}
	if c.token == "" {
		return nil, refused(fmt.Errorf("the cluster at %s needs a token: set %s", urls, TokenVariable))
	}
	if strings.ContainsFunc(c.token, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return nil, refused(errors.New("the token holds a line break or another control character"))
	}
	return c, nil
}

// FromEnv returns a client of the cluster in WEFT_CLUSTER, with WEFT_TOKEN and WEFT_CA.
func FromEnv() (*Client, error) {
	urls := os.Getenv(ClusterVariable)
	if urls == "" {
		return nil, refused(fmt.Errorf("%s is not set: `weft up` starts a cluster and writes the variables to source", ClusterVariable))
	}
	return At(urls)
}

// At is FromEnv for the cluster at these URLs.
func At(urls string) (*Client, error) {
	c, err := New(urls, os.Getenv(TokenVariable))
	if path := os.Getenv(CAVariable); err == nil && path != "" {
		err = c.Trust(path)
	}
	return c, err
}

// Trust makes the client know its cluster by the certificates in a PEM file,
// such as the cluster's ca.pem, instead of the system's. Call it first.
func (c *Client) Trust(path string) error {
	certificates, err := os.ReadFile(path)
	if err != nil {
		return refused(fmt.Errorf("the cluster's CA: %w", err))
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(bytes.TrimPrefix(certificates, []byte("\uFEFF"))) {
		return refused(fmt.Errorf("the cluster's CA: %s holds no certificate in PEM", path))
	}
	transport := sharedTransport().Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	c.http.Transport = transport
	return nil
}
