package web

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/weftmr/weft/internal/access"
)

func TestStrangersCannotFloodTheAuditLog(t *testing.T) {
	var log strings.Builder
	s := &server{Config{Audit: slog.New(slog.NewTextHandler(&log, nil))}}
	handler := s.audited(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		attribute(r, access.Principal{User: r.URL.Query().Get("user")})
	}))
	const flood = 10 * anonymousBurst
	for range flood {
		handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", nil))
	}
	handler.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/?user=alice", nil))

	lines, omitted := strings.Count(log.String(), "\n"), 0
	for _, match := range regexp.MustCompile(`omitted=(\d+)`).FindAllStringSubmatch(log.String(), -1) {
		count, _ := strconv.Atoi(match[1])
		omitted += count
	}
	if omitted == 0 || lines+omitted != flood+1 || !strings.Contains(log.String(), "user=alice") {
		t.Errorf("%d lines, and %d omitted:\n%s", lines, omitted, &log)
	}
}
