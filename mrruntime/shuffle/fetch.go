package shuffle

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/sorter"
)

// A fetcher copies one partition of map outputs from other nodes into a stash.
type fetcher struct {
	client    *http.Client
	token     string
	partition int
	stash     *sorter.Stash
	// patience is how long a node may stay silent.
	patience time.Duration
}

func newFetcher(options *Options, stash *sorter.Stash) (*fetcher, error) {
	config, err := api.ClientTLS(options.Site.ClusterCertificate)
	if err != nil {
		return nil, err
	}
	// Idle connections to a thousand nodes would cost too many descriptors.
	transport := &http.Transport{TLSClientConfig: config, MaxIdleConns: 4 * options.ParallelCopies, DisableCompression: true}
	return &fetcher{&http.Client{Transport: transport}, options.Site.Token, options.Partition, stash, options.patience}, nil
}

// An arrival is one map output's run, or the reason why it can never be read.
type arrival struct {
	output *mrpb.MapOutput
	run    sorter.Run
	err    error
}

// A localError is this reducer's own failure, which no retry or rerun can mend.
type localError struct{ error }

// fetch makes one request for outputs on one node, and delivers what arrives.
// Unless its error is a localError, the rest may be asked for again.
func (f *fetcher) fetch(ctx context.Context, outputs []*mrpb.MapOutput, deliver func(arrival)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(f.patience, func() { cancel(fmt.Errorf("the node sent nothing for %v", f.patience)) })
	defer silence.Stop()

	response, err := f.request(ctx, outputs)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer response.Body.Close()
	body := &watchedReader{ctx: ctx, source: response.Body, silence: silence, patience: f.patience}
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(body, 1024))
		return fmt.Errorf("the node answered %s: %s", response.Status, strings.TrimSpace(string(text)))
	}
	answer := bufio.NewReader(body)
	for _, output := range outputs {
		found, err := readPreface(answer)
		if err != nil {
			return err
		}
		if found.Error != "" {
			deliver(arrival{output: output, err: errors.New(found.Error)})
			continue
		}
		var run sorter.Run
		if err = checkDigest(found, output); err == nil {
			run, err = f.stash.Copy(answer, found.Extent)
		}
		switch {
		case err == nil:
			deliver(arrival{output: output, run: run})
		case errors.Is(err, sorter.ErrCorrupt):
			// Our place in the answer is lost, so the rest needs a new request.
			deliver(arrival{output: output, err: err})
			return nil
		case body.err != nil:
			return fmt.Errorf("the node's answer broke off: %w", err)
		default:
			return localError{err}
		}
	}
	// A connection is kept only once its answer has been read to the end.
	_, _ = answer.ReadByte()
	return nil
}

func (f *fetcher) request(ctx context.Context, outputs []*mrpb.MapOutput) (*http.Response, error) {
	query := url.Values{
		"version":   {protocolVersion},
		"partition": {strconv.Itoa(f.partition)},
		"attempts":  {strings.Join(attemptIDs(outputs), ",")},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, outputs[0].NodeUrl+Route+"?"+query.Encode(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+f.token)
	response, err := f.client.Do(request)
	// The URL, with its many IDs, would bury the cause.
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	}
	return response, err
}

func readPreface(answer *bufio.Reader) (found preface, err error) {
	line, err := answer.ReadSlice('\n')
	if err != nil {
		return preface{}, fmt.Errorf("the node's answer broke off: %w", err)
	}
	if err := json.Unmarshal(line, &found); err != nil {
		return preface{}, fmt.Errorf("the node's answer makes no sense: %w", err)
	}
	return found, nil
}

func checkDigest(found preface, output *mrpb.MapOutput) error {
	if found.Digest != output.Digest {
		return fmt.Errorf("%w: its digest is %016x, but the map reported %016x", sorter.ErrCorrupt, found.Digest, output.Digest)
	}
	return nil
}

func attemptIDs(outputs []*mrpb.MapOutput) []string {
	ids := make([]string, len(outputs))
	for i, output := range outputs {
		ids[i] = output.AttemptId
	}
	return ids
}

// A watchedReader runs the silence timer only while it waits for the node, so
// that a slow disk here is not held against it.
type watchedReader struct {
	ctx      context.Context
	source   io.Reader
	silence  *time.Timer
	patience time.Duration
	// err is set once the source has no more to give.
	err error
}

func (r *watchedReader) Read(into []byte) (int, error) {
	r.silence.Reset(r.patience)
	n, err := r.source.Read(into)
	r.silence.Stop()
	if n > 0 || err == nil {
		// The next call meets err again, if it is made at all.
		return n, nil
	}
	// Hanging up on a silent node can look like its hanging up on us.
	r.err = cmp.Or(context.Cause(r.ctx), err)
	return 0, r.err
}
