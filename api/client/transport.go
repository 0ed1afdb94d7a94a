package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/weftmr/weft/api"
)

const (
	firstContactPatience = 10 * time.Second
	// Pauses come only after every URL has failed. The longest fits a 3 s failover.
	firstPause, longestPause = 10 * time.Millisecond, 250 * time.Millisecond
	maxErrorBytes            = 1 << 20
)

// call is one REST request, which may be sent many times.
type call struct {
	method string
	// path follows /api/v1.
	path   string
	query  url.Values
	header http.Header
	body   *io.SectionReader
	// once is instead a body of unknown length.
	once *onceBody
	// receive reads a successful answer's body. If that breaks off the call is
	// sent again, unless the error is a kindError.
	receive func(body io.Reader) error
	// stream calls are not timed once their answer starts, as the caller sets the pace.
	stream bool
}

// get reads a JSON answer.
func get[T any](ctx context.Context, c *Client, path string, query url.Values) (*T, error) {
	return exchange[T](ctx, c, &call{method: http.MethodGet, path: path, query: query})
}

func exchange[T any](ctx context.Context, c *Client, request *call) (*T, error) {
	answer := new(T)
	request.receive = decodeWith(func(content []byte) error { return json.Unmarshal(content, answer) })
	if err := c.do(ctx, request); err != nil {
		return nil, err
	}
	return answer, nil
}

func decodeWith(decode func(content []byte) error) func(io.Reader) error {
	return func(body io.Reader) error {
		content, err := io.ReadAll(body)
		if err != nil {
			return err
		}
		if err := decode(content); err != nil {
			return unknown(fmt.Errorf("the answer is not a Weft cluster's: %w", err))
		}
		return nil
	}
}

// jsonBody encodes one of api's types, which cannot fail.
func jsonBody(value any) *io.SectionReader {
	content, _ := json.Marshal(value)
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

// do sends a call to each member in turn until one settles it or patience ends.
func (c *Client) do(ctx context.Context, request *call) error {
	var firstFailure time.Time
	first, pause, silence := int(c.current.Load()), firstPause, c.silence
	for try := 0; ; try++ {
		member := (first + try) % len(c.urls)
		err := c.send(ctx, c.urls[member], request, silence)
		if _, settled := errors.AsType[kindError](err); settled || err == nil {
			c.current.Store(int64(member))
			return err
		}
		if ctx.Err() != nil {
			return unknown(ctx.Err())
		}
		if request.once != nil && request.once.started.Load() {
			return unknown(fmt.Errorf("the upload broke off: %w", err))
		}
		if try == 0 {
			firstFailure = time.Now()
		}
		if c.OnRetry != nil {
			c.OnRetry(err)
		}
		if (try+1)%len(c.urls) != 0 {
			continue
		}
		if patience := c.patience(); time.Since(firstFailure) >= patience {
			return unknown(fmt.Errorf("the cluster has been unavailable for %s: %w", patience, err))
		}
		if errors.Is(err, errSilent) {
			silence *= 2 // the request may be slow rather than the member stuck
		}
		select {
		case <-ctx.Done():
			return unknown(ctx.Err())
		case <-time.After(pause):
			pause = min(2*pause, longestPause)
		}
	}
}

func (c *Client) patience() time.Duration {
	if c.answered.Load() {
		return c.Patience
	}
	return min(c.Patience, firstContactPatience)
}

var errSilent = errors.New("the member does not answer")

// send tries one member. Any error but a kindError is worth another try.
func (c *Client) send(ctx context.Context, base string, request *call, silence time.Duration) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(silence, func() { cancel(errSilent) })
	defer watchdog.Stop()
	watched := func(r io.Reader) io.Reader { return progressReader{r, func() { watchdog.Reset(silence) }} }

	target := base + "/api/v1" + request.path
	if len(request.query) > 0 {
		target += "?" + request.query.Encode()
	}
	outgoing, err := http.NewRequestWithContext(ctx, request.method, target, nil)
	if err != nil {
		return refused(err)
	}
	maps.Copy(outgoing.Header, request.header)
	outgoing.Header.Set("Authorization", "Bearer "+c.token)
	if request.body != nil && request.body.Size() > 0 {
		outgoing.ContentLength = request.body.Size()
		outgoing.Body = io.NopCloser(watched(io.NewSectionReader(request.body, 0, request.body.Size())))
	}
	if request.once != nil {
		outgoing.ContentLength, outgoing.Body = -1, io.NopCloser(watched(request.once))
	}
	response, err := c.http.Do(outgoing)
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return refused(fmt.Errorf("cannot trust %s: %w; set %s to the cluster's ca.pem", base, untrusted.Err, CAVariable))
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return refused(fmt.Errorf("%s serves no TLS: its URL starts with http://", base))
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	c.answered.Store(true)
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		return failure(base, response)
	case request.receive == nil:
		return nil
	case request.stream:
		watchdog.Stop()
		return request.receive(response.Body)
	}
	return request.receive(watched(response.Body))
}

func failure(base string, response *http.Response) error {
	answer := new(api.Error)
	var cause error = answer
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // a part is not JSON
	if bytes.HasPrefix(body, []byte("Client sent an HTTP request to an HTTPS server")) {
		return refused(fmt.Errorf("%s serves only TLS: its URL starts with https://", base))
	}
	if json.Unmarshal(body, answer) != nil || answer.Code == "" {
		// HEAD answers have no body, and proxies write their own.
		cause = &statusError{base, response.StatusCode}
	}
	switch status := response.StatusCode; {
	case status == http.StatusServiceUnavailable, status == http.StatusBadGateway, status == http.StatusGatewayTimeout:
		return cause
	case status >= http.StatusInternalServerError:
		return unknown(cause)
	}
	return refused(cause)
}

type statusError struct {
	url    string
	status int
}

func (e *statusError) Error() string {
	return fmt.Sprintf("%s answered %d %s", e.url, e.status, http.StatusText(e.status))
}

type progressReader struct {
	io.Reader
	progress func()
}

func (r progressReader) Read(p []byte) (int, error) {
	defer r.progress()
	return r.Reader.Read(p)
}

// download copies an answer to w. If the answer is the same on every try, a
// broken copy is resumed; otherwise it is an error.
func (c *Client) download(ctx context.Context, w io.Writer, path string, repeatable bool) error {
	sink := &countingWriter{Writer: w}
	return c.do(ctx, &call{method: http.MethodGet, path: path, stream: true, receive: func(body io.Reader) error {
		_, err := io.CopyN(io.Discard, body, sink.written)
		if err == nil {
			_, err = io.Copy(sink, body)
		}
		if sink.err != nil || (err != nil && !repeatable && sink.written > 0) {
			return unknown(fmt.Errorf("the download broke off after %d bytes: %w", sink.written, err))
		}
		return err
	}})
}

type countingWriter struct {
	io.Writer
	written int64
	err     error
}

func (w *countingWriter) Write(p []byte) (n int, err error) {
	n, w.err = w.Writer.Write(p)
	w.written += int64(n)
	return n, w.err
}
