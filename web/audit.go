package web

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/weftmr/weft/internal/access"
)

const (
	auditVersion = 1
	// Whoever has no token may add this many records, and then one a second. The log shares Raft's disk.
	anonymousBurst = 100
)

// auditRecord learns how a request went from the answer that passes through it.
type auditRecord struct {
	http.ResponseWriter
	principal access.Principal
	status    int
}

type auditKey struct{}

func (a *auditRecord) WriteHeader(status int) {
	a.status = status
	a.ResponseWriter.WriteHeader(status)
}

// Unwrap serves http.ResponseController.
func (a *auditRecord) Unwrap() http.ResponseWriter { return a.ResponseWriter }

// attribute names the request's user in the audit log.
func attribute(r *http.Request, principal access.Principal) {
	if record, ok := r.Context().Value(auditKey{}).(*auditRecord); ok {
		record.principal = principal
	}
}

// audited records each request for a change, and each that was denied, on the
// member that it was sent to. Headers and bodies hold secrets, and are left out.
func (s *server) audited(next http.Handler) http.Handler {
	anonymous := rate.NewLimiter(1, anonymousBurst)
	var omitted atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		record := &auditRecord{ResponseWriter: w, status: http.StatusOK}
		defer func() {
			reads := r.Method == http.MethodGet || r.Method == http.MethodHead
			if reads && record.status != http.StatusUnauthorized && record.status != http.StatusForbidden {
				return
			}
			if record.principal.User == "" && !anonymous.Allow() {
				omitted.Add(1)
				return
			}
			fields := []any{"version", auditVersion, "status", record.status}
			if count := omitted.Swap(0); count > 0 {
				fields = append(fields, "omitted", count)
			}
			for _, field := range [][2]string{
				{"user", record.principal.User}, {"token", record.principal.TokenID}, {"from", r.RemoteAddr},
				{"method", r.Method}, {"path", r.URL.Path}, {"file", r.URL.Query().Get("path")}, {"created", w.Header().Get("Location")},
			} {
				if field[1] != "" {
					fields = append(fields, field[0], fmt.Sprintf("%.500s", field[1]))
				}
			}
			s.Audit.Info("audit", fields...)
		}()
		next.ServeHTTP(record, r.WithContext(context.WithValue(r.Context(), auditKey{}, record)))
	})
}
