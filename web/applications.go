package web

import (
	"cmp"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/gorilla/mux"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/apps"
)

const (
	maxKeyBytes = 256
	maxWait     = 10 * time.Minute
)

// readSubmission fills submission from the body, and returns what the headers say of it.
func readSubmission(w http.ResponseWriter, r *http.Request, submission any) (apps.Identity, error) {
	for _, header := range []string{api.KeyHeader, api.RequestIDHeader} {
		if value := r.Header.Get(header); len(value) > maxKeyBytes || !utf8.ValidString(value) {
			return apps.Identity{}, api.CodeInvalid.Errorf("%s must be UTF-8 of at most %d bytes", header, maxKeyBytes)
		}
	}
	return apps.Identity{Key: r.Header.Get(api.KeyHeader), RequestID: r.Header.Get(api.RequestIDHeader)}, readJSON(w, r, submission)
}

func writeSubmitted(w http.ResponseWriter, location string, attached bool, status any) error {
	w.Header().Set("Location", location)
	if attached {
		return writeJSON(w, http.StatusOK, status)
	}
	return writeJSON(w, http.StatusCreated, status)
}

func readWait(r *http.Request) (time.Duration, error) {
	text := r.URL.Query().Get("wait")
	wait, err := time.ParseDuration(cmp.Or(text, "0"))
	if err != nil || wait < 0 || wait > maxWait {
		return 0, api.CodeInvalid.Errorf("wait is %q, but it must be a duration such as 30s, of at most %s", text, maxWait)
	}
	return wait, nil
}

func (s *server) submitApplication(w http.ResponseWriter, r *http.Request) error {
	submission := new(api.ApplicationSubmission)
	identity, err := readSubmission(w, r, submission)
	if err != nil {
		return err
	}
	app, err := s.Apps.Submit(r.Context(), identity, submission)
	if err != nil {
		return err
	}
	return writeSubmitted(w, "/api/v1/applications/"+app.ID, app.Attached, app)
}

func (s *server) listApplications(r *http.Request) (*api.ApplicationPage, error) {
	limit, err := limitParameter.read(r)
	if err != nil {
		return nil, err
	}
	found, next, err := s.Apps.List(r.Context(), r.URL.Query().Get("type"), r.URL.Query().Get("page"), limit)
	page := &api.ApplicationPage{Applications: make([]api.Application, len(found)), Next: next}
	for i, app := range found {
		page.Applications[i] = *apps.Describe(app)
	}
	return page, err
}

func (s *server) getApplication(r *http.Request) (*api.Application, error) {
	wait, err := readWait(r)
	if err != nil {
		return nil, err
	}
	app, err := s.Apps.Find(r.Context(), pathID(r))
	if err != nil {
		return nil, err
	}
	app, err = s.Apps.Await(r.Context(), app, wait, r.URL.Query().Get("revision"))
	return apps.Describe(app), err
}

func (s *server) killApplication(r *http.Request) (*api.Application, error) {
	app, err := s.Apps.Find(r.Context(), pathID(r))
	if err != nil {
		return nil, err
	}
	if app, err = s.Apps.Kill(r.Context(), app); err != nil {
		return nil, err
	}
	return apps.Describe(app), nil
}

func (s *server) listLogs(r *http.Request) (api.LogList, error) {
	logs, err := s.Apps.Logs(r.Context(), pathID(r))
	return api.LogList{Logs: logs}, err
}

func (s *server) getLog(w http.ResponseWriter, r *http.Request) error {
	offset, err := offsetParameter.read(r)
	if err != nil {
		return err
	}
	log, err := s.Apps.OpenLog(r.Context(), pathID(r), mux.Vars(r)["log"], int64(offset))
	if err != nil {
		return err
	}
	defer log.Close()
	return s.stream(w, r, textType, log)
}
