package web_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/appmaster"
	"github.com/weftmr/weft/appmaster/jobs"
	"github.com/weftmr/weft/appmaster/taskhost"
	"github.com/weftmr/weft/container"
	"github.com/weftmr/weft/internal/apps"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/mrruntime/mr"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/nm"
	"github.com/weftmr/weft/rm"
	"github.com/weftmr/weft/web"
)

// TestMain lets this binary play every part that weft plays on a node.
func TestMain(m *testing.M) {
	parts := map[string]func() error{
		"shim":      container.Shim,
		"appmaster": func() error { return appmaster.Main(context.Background()) },
		"taskhost":  func() error { return taskhost.Main(context.Background()) },
		"plugin":    func() error { mr.Main(builtins[os.Args[2]]); return nil },
	}
	if len(os.Args) < 2 || parts[os.Args[1]] == nil {
		os.Exit(m.Run())
	}
	if err := parts[os.Args[1]](); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

var (
	count    = mr.New("count", mr.Map(obey), mr.Reduce(sum))
	builtins = map[string]mr.Runnable{
		"count": count,
		"twice": mr.Pipeline("twice", count, mr.New("double", mr.Map(double), mr.Reduce(sum))),
	}
)

// obey counts lines, some of which are orders.
func obey(ctx *mr.Context, _ int64, line string, emit mr.Emit[string, int]) error {
	fmt.Println("read", line)
	ctx.Counter("test", "lines").Add(1)
	switch line {
	case "panic":
		panic("as ordered")
	case "hang":
		ctx.SetStatus("hanging")
		<-ctx.Done()
	}
	emit(line, 1)
	return nil
}

func double(ctx *mr.Context, line string, n int, emit mr.Emit[string, int]) error {
	if ctx.Conf()["broken"] != "" {
		return mr.Permanent(errors.New("step two is broken"))
	}
	emit(line, 2*n)
	return nil
}

func sum(_ *mr.Context, line string, counts iter.Seq[int], emit mr.Emit[string, int]) error {
	total := 0
	for n := range counts {
		total += n
	}
	emit(line, total)
	return nil
}

const token = "open-sesame"

// cluster is real ResourceManagers behind real HTTP servers, and any nodes that a test adds.
type cluster struct {
	*client.Client
	t *testing.T
	// top holds shared, the one shared root, in which "private" is private.
	top, shared string
	authority   *auth.Authority
	store       *store.Store
	peers       []string
	members     []*member
}

type member struct {
	rm      *rm.Server
	url     string
	handler http.Handler
	stop    func()
}

var quiet = slog.New(slog.DiscardHandler)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCluster(t *testing.T, members int) *cluster {
	c := &cluster{t: t, top: must(filepath.EvalSymlinks(t.TempDir())), authority: must(auth.NewAuthority(auth.NewSecret()))}
	c.shared = filepath.Join(c.top, "shared")
	c.store = must(store.Open(t.Context(), filepath.Join(c.shared, "store")))
	var listeners []net.Listener
	for i := range members {
		listeners = append(listeners, must(net.Listen("tcp", "127.0.0.1:0")))
		c.peers = append(c.peers, listeners[i].Addr().String())
	}
	var urls []string
	for _, listener := range listeners {
		urls = append(urls, c.startMember(listener).url)
	}
	c.Client = must(client.New(strings.Join(urls, ","), token))
	return c
}

func (c *cluster) startMember(listener net.Listener) *member {
	registry := prometheus.NewRegistry()
	server := must(rm.Start(c.t.Context(), rm.Config{
		Listener: listener, Peers: c.peers, Authority: c.authority, Store: c.store, Metrics: registry, Log: quiet,
		RootToken: token, SharedRoots: []string{c.shared}, PrivatePaths: []string{c.path("private")},
		Finalizers: map[string]rm.Finalizer{jobs.Type: jobs.Finalizer{Store: c.store}},
	}))
	applications := apps.New(server, nm.NewLogReader(c.authority, c.store))
	service := must(jobs.New(c.t.Context(), jobs.Config{
		RM: server, Store: c.store, Apps: applications,
		Builtins:    []jobs.Builtin{{Name: "twice"}, {Name: "count", NeedsInput: true}},
		SharedRoots: []string{c.shared},
		PrivateDirs: []string{c.path("private")},
		SiteConf:    settings.Conf{settings.MapMaxAttempts.Key: "2", "site": "here"},
	}))
	front := httptest.NewServer(web.New(web.Config{
		RM: server, Apps: applications, Jobs: service, Store: c.store, Metrics: registry, Log: quiet,
	}))
	m := &member{rm: server, url: front.URL, handler: front.Config.Handler, stop: sync.OnceFunc(func() {
		if err := server.Close(); err != nil {
			c.t.Error(err)
		}
		front.Close()
	})}
	c.t.Cleanup(m.stop)
	c.members = append(c.members, m)
	return m
}

func (c *cluster) addNode() *nm.Manager {
	node := must(nm.Start(c.t.Context(), nm.Config{
		Dir: filepath.Join(c.top, "node"), ResourceManagers: c.peers, Authority: c.authority,
		MemoryMB: 4096, Millicores: 2000, MinFreeBytes: 1, Embedded: true, Logger: quiet,
	}))
	c.t.Cleanup(func() { node.Close() })
	<-node.Ready()
	return node
}

func (c *cluster) path(name string) string { return filepath.Join(c.shared, name) }

// write makes a file under the shared root, or with ".." beside it.
func (c *cluster) write(name, content string) string {
	path := c.path(name)
	check(c.t, os.MkdirAll(filepath.Dir(path), 0o777))
	check(c.t, os.WriteFile(path, []byte(content), 0o666))
	return path
}

func (c *cluster) link(name, target string) string {
	check(c.t, os.MkdirAll(filepath.Dir(c.path(name)), 0o777))
	check(c.t, os.Symlink(c.path(target), c.path(name)))
	return c.path(name)
}

// counting asks to count these lines into a new directory.
func (c *cluster) counting(name string, lines ...string) client.Request {
	return client.Request{Builtin: "count", Inputs: []string{c.write(name+".txt", strings.Join(lines, "\n"))}, Output: c.path(name)}
}

// answer is an HTTP response, read whole.
type answer struct {
	status int
	header http.Header
	body   string
}

// send makes a request by hand. Headers are names and values in turn.
func (m *member) send(method, path, body string, headers ...string) answer {
	request := must(http.NewRequest(method, m.url+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	return answer{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

func wantRefusal(t *testing.T, err error, code api.Code, text string) {
	t.Helper()
	refusal, _ := errors.AsType[*api.Error](err)
	if refusal = cmp.Or(refusal, new(api.Error)); refusal.Code != code || !strings.Contains(refusal.Message, text) || !errors.Is(err, client.ErrRefused) {
		t.Errorf("got %v (%s), want %s with %q", err, refusal.Code, code, text)
	}
}

func all[T any](items iter.Seq2[T, error]) (list []T) {
	for item, err := range items {
		list = append(list, must(item, err))
	}
	return list
}

// eventually polls for what no request can wait for.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	tick, giveUp := time.Tick(10*time.Millisecond), time.After(2*time.Minute)
	for !done() {
		select {
		case <-tick:
		case <-giveUp:
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
