package nm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/weftmr/weft/internal/auth"
)

// listen prefers the last run's port to a random one, since running
// applications look for their data there.
func listen(address string, lastPort int) (net.Listener, error) {
	if host, port, err := net.SplitHostPort(address); err == nil && port == "0" {
		if listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(lastPort))); err == nil {
			return listener, nil
		}
	}
	return net.Listen("tcp", address)
}

func advertisedURL(cfg Config, port int) (string, error) {
	if _, _, err := net.SplitHostPort(cfg.Advertise); err == nil {
		return "https://" + cfg.Advertise, nil
	}
	host, _, err := net.SplitHostPort(cfg.Listen)
	if host = cmp.Or(strings.Trim(cfg.Advertise, "[]"), host); host == "" || net.ParseIP(host).IsUnspecified() {
		host, err = os.Hostname()
	}
	return "https://" + net.JoinHostPort(host, strconv.Itoa(port)), err
}

func (m *Manager) serve(listener net.Listener) {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", m.serveReadiness)
	routes.Handle("GET /metrics", m.forScrapers(promhttp.HandlerFor(m.metrics.registry, promhttp.HandlerOpts{})))
	routes.Handle("GET /logs", peersOnly(m.serveLogList))
	routes.Handle("GET /log", peersOnly(m.serveLog))
	for path, service := range m.cfg.Services {
		path = strings.TrimSuffix(path, "/")
		handler := m.metrics.measured(strings.TrimPrefix(path, "/"), m.forApplication(service))
		routes.Handle(path, handler)
		routes.Handle(path+"/", handler)
	}
	server := &http.Server{
		Handler:           routes,
		TLSConfig:         m.cfg.Authority.NodeTLS(),
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       5 * time.Minute,
		ErrorLog:          slog.NewLogLogger(m.log.Handler(), slog.LevelDebug),
	}
	served := make(chan struct{})
	m.closeServer = func() error {
		defer func() { <-served }()
		return server.Close()
	}
	go func() {
		defer close(served)
		if err := server.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
			m.log.Error("the HTTPS port has failed", "error", err)
		}
	}()
}

func peersOnly(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !auth.IsPeer(r.TLS) {
			http.Error(w, "this needs the cluster's certificate", http.StatusUnauthorized)
			return
		}
		next(w, r)
	}
}

func (m *Manager) forApplication(service Service) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		claims, err := m.cfg.Authority.Verify(auth.Bearer(r.Header.Get("Authorization")))
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnauthorized)
			return
		}
		service(w, r, m.dir.application(claims.ApplicationID))
	}
}

// serveReadiness gives no paths or causes, as it needs no credential.
func (m *Manager) serveReadiness(w http.ResponseWriter, _ *http.Request) {
	var obstacle string
	m.view(func() {
		switch {
		case m.draining:
			obstacle = "draining"
		case m.diskProblem != "":
			obstacle = "the disk is full or failing"
		case !m.connected:
			obstacle = "not connected to a leading ResourceManager"
		}
	})
	if obstacle != "" {
		http.Error(w, obstacle, http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (m *Manager) serveLogList(w http.ResponseWriter, r *http.Request) {
	files := []LogFile{}
	for _, t := range m.tenants() {
		if process := t.process.Load(); process != nil && t.grant.ApplicationId == r.FormValue("application") {
			for _, log := range process.Logs().List() {
				files = append(files, LogFile{Container: t.grant.Id, Name: log.Name, Size: log.Size})
			}
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(files) // fails only if the client has gone
}

func (m *Manager) serveLog(w http.ResponseWriter, r *http.Request) {
	offset, err := strconv.ParseInt(cmp.Or(r.FormValue("offset"), "0"), 10, 64)
	if err != nil || offset < 0 {
		http.Error(w, "offset must be a number of bytes", http.StatusBadRequest)
		return
	}
	log, err := m.openLog(r.FormValue("container"), r.FormValue("name"), offset)
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	defer log.Close()
	w.Header().Set("Content-Type", "application/octet-stream")
	if _, err := io.Copy(w, log); err != nil {
		panic(http.ErrAbortHandler) // or the client would take a part for the whole
	}
}

func (m *Manager) openLog(containerID, name string, offset int64) (io.ReadCloser, error) {
	var t *tenant
	if m.view(func() { t = m.containers[containerID] }); t == nil || t.process.Load() == nil {
		return nil, fs.ErrNotExist
	}
	return t.process.Load().Logs().Open(name, offset)
}
