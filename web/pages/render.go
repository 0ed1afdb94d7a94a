package pages

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/mux"
	"github.com/zeebo/xxh3"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/access"
)

const (
	eventStream = "text/event-stream"
	// policy allows nothing inline and nothing from elsewhere.
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

	redrawEvery = 500 * time.Millisecond
	// A stream rests for this multiple of the time that drawing took.
	restRatio = 10
	// A stream ends after streamLife, and so its user's token and rights are checked again.
	streamLife = 30 * time.Second
)

//go:embed templates static
var files embed.FS

// templates parses on first use, since every process of a job is this binary.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(functions).ParseFS(files, "templates/shared/*.html"))
	names, _ := fs.Glob(files, "templates/*.html") // the pattern is well formed
	parsed := map[string]*template.Template{}
	for _, name := range names {
		parsed[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return parsed
})

// draw makes the whole "page", or only its "main".
func draw(part string, view *View, user string) ([]byte, error) {
	var data any = struct {
		*View
		User string
	}{view, user}
	if part == "main" {
		data = view.Data
	}
	var html bytes.Buffer
	err := templates()[view.Template].ExecuteTemplate(&html, part, data)
	return bytes.ToValidUTF8(html.Bytes(), []byte("\uFFFD")), err
}

func send(w http.ResponseWriter, status int, view *View, user string) error {
	html, err := draw("page", view, user)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = w.Write(html) // a client that has gone needs no answer
	return nil
}

func userOf(r *http.Request) string { return access.FromContext(r.Context()).User }

// Serve answers with the page, or with its changes as they come.
func (page Page) Serve(w http.ResponseWriter, r *http.Request) error {
	if r.Header.Get("Accept") == eventStream && r.Method == http.MethodGet {
		return page.stream(w, r)
	}
	view, err := page(r)
	if err != nil {
		return err
	}
	return send(w, http.StatusOK, view, userOf(r))
}

// stream sends the page's main part whenever it differs, and "final" once it no longer can.
func (page Page) stream(w http.ResponseWriter, r *http.Request) error {
	var sent []byte
	for opened := time.Now(); time.Since(opened) < streamLife; {
		began := time.Now()
		view, err := page(r)
		var html []byte
		if err == nil {
			html, err = draw("main", view, "")
		}
		if err != nil && sent == nil {
			return err
		} else if err != nil {
			return nil // the browser asks again, and is told then
		}
		w.Header().Set("Content-Type", eventStream)
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Accel-Buffering", "no") // for nginx
		if !bytes.Equal(html, sent) {
			// As JSON it is one line, whatever users' text holds.
			fmt.Fprint(w, "retry: 200\ndata: ")
			encoder := json.NewEncoder(w)
			encoder.SetEscapeHTML(false)
			_ = encoder.Encode(string(html)) // Flush says if the client has gone
			fmt.Fprint(w, "\n")
			sent = html
		}
		if !view.Live {
			fmt.Fprint(w, "event: final\ndata:\n\n")
		}
		if http.NewResponseController(w).Flush() != nil || !view.Live {
			return nil
		}
		select {
		case <-time.After(max(redrawEvery, restRatio*time.Since(began))):
		case <-r.Context().Done():
			return nil
		}
	}
	return nil
}

var explanations = map[int]string{
	http.StatusForbidden:          "You may not do that",
	http.StatusNotFound:           "Not found",
	http.StatusServiceUnavailable: "The cluster has no leader just now",
}

// Fail tells a browser of an error, or has it sign in.
func Fail(w http.ResponseWriter, r *http.Request, failure *api.Error) {
	if failure.Code == api.CodeUnauthorized {
		askToSignIn(w, r)
		return
	}
	status := failure.Code.Status()
	title, known := explanations[status]
	if !known {
		title = "That did not work"
	}
	retries := status == http.StatusServiceUnavailable && r.Method == http.MethodGet
	if retries {
		w.Header().Set("Refresh", "2")
	}
	view := &View{Template: "error", Title: title, Data: map[string]any{"Title": title, "Message": failure.Message, "Retries": retries}}
	if err := send(w, status, view, ""); err != nil {
		http.Error(w, failure.Message, status)
	}
}

// Static serves the style sheet, the scripts and the icon.
func Static(w http.ResponseWriter, r *http.Request) error {
	name := mux.Vars(r)["name"]
	content, err := files.ReadFile("static/" + name)
	if err != nil {
		return api.CodeNotFound.Errorf("there is nothing at %.200s", r.URL.Path)
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, xxh3.Hash(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	return nil
}
