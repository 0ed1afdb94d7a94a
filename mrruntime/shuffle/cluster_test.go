package shuffle

import (
	"context"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/program"
	"github.com/weftmr/weft/mrruntime/sorter"
)

const (
	testToken     = "the application's token"
	testPartition = 1
)

var serial atomic.Int64

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type record struct{ key, value string }

// A testNode is a job's directory behind a real HTTPS server.
type testNode struct {
	t           testing.TB
	id, dir     string
	certificate string
	server      *httptest.Server
	requests    atomic.Int64
}

// newNode answers with serve, or with Serve if that is nil.
func newNode(t testing.TB, serve func(http.ResponseWriter, *http.Request, string)) *testNode {
	authority, err := auth.NewAuthority("the secret of the test cluster")
	check(t, err)
	if serve == nil {
		serve = Serve
	}
	n := &testNode{t: t, id: fmt.Sprint("node-", serial.Add(1)), dir: t.TempDir(), certificate: authority.Certificate()}
	n.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n.requests.Add(1)
		if r.URL.Path != Route || auth.Bearer(r.Header.Get("Authorization")) != testToken {
			t.Errorf("unexpected request for %s with %v", r.URL.Path, r.Header)
		}
		serve(w, r, n.dir)
	}))
	n.server.TLS, n.server.Config.ErrorLog = authority.ServerTLS(), log.New(io.Discard, "", 0)
	n.server.StartTLS()
	t.Cleanup(n.server.Close)
	return n
}

// An output is a finished map attempt, with the records of testPartition.
type output struct {
	*mrpb.MapOutput
	node    *testNode
	records []record
}

func (n *testNode) describe(index int, digest uint64, records []record) *output {
	id := fmt.Sprintf("attempt_1_0001_m_%06d_%d", index, serial.Add(1))
	return &output{&mrpb.MapOutput{Map: int32(index), AttemptId: id, NodeId: n.id, NodeUrl: n.server.URL, Digest: digest}, n, records}
}

func (n *testNode) runMap(index int, seed uint64, count int) *output {
	r := rand.New(rand.NewPCG(seed, 0))
	collector := sorter.NewCollector(n.t.Context(), sorter.Options{Partitions: 3, Memory: 64 << 20, SpillPercent: 1, Compress: seed%2 == 0})
	defer collector.Close()
	o := n.describe(index, 0, nil)
	for i := range count {
		added := record{fmt.Sprint("key", r.IntN(100)), fmt.Sprint(r.Uint64())}
		partition := (testPartition + i) % 2
		check(n.t, collector.Add(partition, []byte(added.key), []byte(added.value)))
		if partition == testPartition {
			o.records = append(o.records, added)
		}
	}
	var err error
	o.Digest, err = collector.Finish(o.path())
	check(n.t, err)
	return o
}

func (o *output) path() string { return OutputPath(o.node.dir, o.AttemptId) }

func (o *output) extent() sorter.Extent {
	file, found, err := openRun(o.node.dir, o.AttemptId, testPartition)
	check(o.node.t, err)
	file.Close()
	return found.Extent
}

func (o *output) flip(offset int64) {
	data, err := os.ReadFile(o.path())
	check(o.node.t, err)
	data[offset] ^= 1
	check(o.node.t, os.WriteFile(o.path(), data, 0o666))
}

// A reducer runs Gather, and plays its AppMaster.
type reducer struct {
	Options
	t             testing.TB
	cancel        context.CancelFunc
	announcements chan []*mrpb.MapOutput
	failures      chan *mrpb.FetchFailure
	progress      chan float64
	done          chan result
}

type result struct {
	records []record
	digest  uint64
	err     error
}

func newReducer(t testing.TB, on *testNode, maps int) *reducer {
	r := &reducer{
		t: t, announcements: make(chan []*mrpb.MapOutput, 100), failures: make(chan *mrpb.FetchFailure, 100),
		progress: make(chan float64), done: make(chan result, 1),
	}
	r.Options = Options{
		Site:      &mrpb.Site{NodeId: on.id, JobDir: on.dir, Token: testToken, ClusterCertificate: on.certificate},
		Partition: testPartition, Maps: maps, Umbilical: r, ParallelCopies: 5,
		Sort: sorter.Options{Memory: 16 << 20, Dir: t.TempDir(), Counters: new(counters.Set)},
		Progress: func(_ string, fraction float64) {
			select {
			case r.progress <- fraction:
			default:
			}
		},
	}
	return r
}

func (r *reducer) Report(*mrpb.Progress) {}

func (r *reducer) FetchFailed(failure *mrpb.FetchFailure) { r.failures <- failure }

func (r *reducer) NextMapOutputs(ctx context.Context) ([]*mrpb.MapOutput, error) {
	select {
	case outputs := <-r.announcements:
		return outputs, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (r *reducer) start() {
	var ctx context.Context
	ctx, r.cancel = context.WithCancel(r.t.Context())
	go func() { r.done <- reduce(ctx, r.Options) }()
}

func reduce(ctx context.Context, options Options) result {
	in, err := Gather(ctx, options)
	if err != nil {
		return result{err: err}
	}
	defer in.Close()
	var records []record
	for in.Records.Next() {
		records = append(records, record{string(in.Records.Key()), string(in.Records.Value())})
	}
	return result{records, in.Digest, in.Records.Err()}
}

func (r *reducer) wait() result { return <-r.done }

func messages(outputs []*output) (all []*mrpb.MapOutput) {
	for _, o := range outputs {
		all = append(all, o.MapOutput)
	}
	return all
}

func (r *reducer) announce(outputs ...*output) { r.announcements <- messages(outputs) }

// expect waits for the result of reading these outputs, one for each map.
func (r *reducer) expect(outputs ...*output) {
	r.t.Helper()
	var want []record
	var digests []uint64
	for _, o := range outputs {
		want, digests = append(want, o.records...), append(digests, o.Digest)
	}
	slices.SortStableFunc(want, func(a, b record) int { return strings.Compare(a.key, b.key) })
	got := r.wait()
	check(r.t, got.err)
	if !slices.Equal(got.records, want) {
		r.t.Errorf("the %d records read are not the %d wanted", len(got.records), len(want))
	}
	if got.digest != program.InputDigest(digests) {
		r.t.Error("the digest is not that of the outputs")
	}
	if left, err := os.ReadDir(r.Sort.Dir); err != nil || len(left) > 0 {
		r.t.Errorf("left behind: %v, %v", left, err)
	}
	r.expectCount(counters.ShuffledMaps, int64(len(outputs)))
}

func (r *reducer) expectCount(key counters.Key, want int64) {
	r.t.Helper()
	if got := r.Sort.Counters.Get(key).Value(); got != want {
		r.t.Errorf("%s is %d, want %d", key.Name, got, want)
	}
}

func (r *reducer) expectFailure(cause string, outputs ...*output) {
	r.t.Helper()
	select {
	case failure := <-r.failures:
		if want := attemptIDs(messages(outputs)); !slices.Equal(failure.MapAttemptIds, want) || !strings.Contains(failure.Cause, cause) {
			r.t.Errorf("reported %v, want %v because of %q", failure, want, cause)
		}
	case early := <-r.done:
		r.t.Fatalf("ended with %v, want a report", early.err)
	}
}
