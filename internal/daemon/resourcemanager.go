// Package daemon assembles the two daemons. It is the one place where the
// platform, which knows nothing of MapReduce, is given MapReduce's parts.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/weftmr/weft/appmaster/jobs"
	"github.com/weftmr/weft/internal/apps"
	"github.com/weftmr/weft/mrruntime/builtin"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/nm"
	"github.com/weftmr/weft/rm"
	"github.com/weftmr/weft/web"
)

// PIDFile is locked by the process that uses the directory it is in.
const PIDFile = "pid"

// ResourceManagerConfig describes a member and its front door.
type ResourceManagerConfig struct {
	// Config's listener, store, finalizers and metrics are filled in.
	rm.Config
	// Listen and RPCListen are the addresses of the REST and RPC ports.
	Listen, RPCListen string
	// CertFile and KeyFile replace the certificate that the cluster's CA gives REST.
	CertFile, KeyFile string
	// PlainHTTP is for a proxy that ends TLS. On loopback it is the default.
	PlainHTTP bool
	StoreRoot string
	// StoreWait is how long the start waits for a store that cannot be opened.
	StoreWait time.Duration
	SiteConf  settings.Conf
	// Embedded is as in jobs.Config.
	Embedded bool
}

// ResourceManager is a running member that serves REST.
type ResourceManager struct {
	*rm.Server
	// URL is where REST listens.
	URL string

	rest *http.Server
}

// StartResourceManager runs a member until Close; ctx bounds only the start.
func StartResourceManager(ctx context.Context, config ResourceManagerConfig) (_ *ResourceManager, err error) {
	config.Log = cmp.Or(config.Log, slog.Default())
	if config.Store, err = config.openStore(ctx); err != nil {
		return nil, err
	}
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	config.Metrics = metrics
	config.Finalizers = map[string]rm.Finalizer{jobs.Type: jobs.Finalizer{Store: config.Store}}

	listener, url, err := config.listenForREST()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			listener.Close()
		}
	}()
	if config.Listener, err = net.Listen("tcp", config.RPCListen); err != nil {
		return nil, err
	}
	server, err := rm.Start(ctx, config.Config)
	if err != nil {
		return nil, err
	}
	applications := apps.New(server, nm.NewLogReader(config.Authority, config.Store))
	service, err := jobs.New(ctx, jobs.Config{
		RM:          server,
		Store:       config.Store,
		Apps:        applications,
		Builtins:    builtins(),
		SharedRoots: config.SharedRoots,
		PrivateDirs: config.PrivatePaths,
		SiteConf:    config.SiteConf,
		Embedded:    config.Embedded,
	})
	if err != nil {
		return nil, errors.Join(err, server.Close())
	}
	rest := &http.Server{
		Handler: web.New(web.Config{
			RM: server, Apps: applications, Jobs: service, Store: config.Store, Metrics: metrics, Log: config.Log, Audit: config.audit(),
		}),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(config.Log.Handler(), slog.LevelWarn),
	}
	go func() {
		if err := rest.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			config.Log.Error("the REST port has failed", "error", err)
		}
	}()
	return &ResourceManager{Server: server, URL: url, rest: rest}, nil
}

// Close cuts off the requests in flight, which clients repeat at another member.
func (m *ResourceManager) Close() error { return errors.Join(m.rest.Close(), m.Server.Close()) }

func builtins() []jobs.Builtin {
	var all []jobs.Builtin
	for _, name := range builtin.Names() {
		job, _ := builtin.Lookup(name)
		all = append(all, jobs.Builtin{Name: name, NeedsInput: job.NeedsInput, Check: job.Check})
	}
	return all
}
