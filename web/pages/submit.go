package pages

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	// MaxFormBytes bounds a submission with its uploads.
	MaxFormBytes = 1 << 30
	// Uploads beyond formMemory wait in temporary files.
	formMemory = 64 << 20
)

func (s *Site) submitView(r *http.Request, f form, problem string) *View {
	var queues []string
	for _, queue := range s.RM.QueueTree() {
		if s.RM.QueueTree().IsLeaf(queue.Name) && s.RM.CheckSubmit(r.Context(), queue.Name) == nil {
			queues = append(queues, queue.Name)
		}
	}
	return &View{Template: "submit", Title: "Submit a job", Section: "Submit", Data: map[string]any{
		"Form": f, "Problem": problem, "Queues": queues, "Roots": s.Jobs.SharedRoots(),
		"Builtins": slices.DeleteFunc(s.Jobs.Builtins(), func(name string) bool { return name == settings.StreamingJob }),
		// A form that is sent twice starts one job.
		"RequestID": rand.Text(),
	}}
}

// SubmitForm is empty, or filled in from the job that is to run again.
func (s *Site) SubmitForm(r *http.Request) (*View, error) {
	f := form{url.Values{"kind": {builtinKind}, "job": {"wordcount"}}}
	if id := r.URL.Query().Get("again"); id != "" {
		earlier, err := s.Jobs.Resubmission(r.Context(), id)
		if err != nil {
			return nil, err
		}
		f = formOf(earlier)
		f.Set("again", id)
	}
	return s.submitView(r, f, ""), nil
}

// Submit starts the form's job and leads to its page. If classify calls the
// error the user's, it shows the form again, with what was uploaded kept.
func (s *Site) Submit(w http.ResponseWriter, r *http.Request, classify func(error) *api.Error) error {
	var uploads map[string][]*multipart.FileHeader
	switch err := r.ParseMultipartForm(formMemory); {
	case err == nil:
		defer func() { _ = r.MultipartForm.RemoveAll() }()
		uploads = r.MultipartForm.File
	case !errors.Is(err, http.ErrNotMultipart):
		return api.CodeInvalid.Errorf("reading the form: %v", err)
	}
	f := form{r.PostForm}
	job, err := s.submit(r, f, uploads)
	switch {
	case err == nil && len(job.Warnings) > 0:
		return seeOther(w, r, "/jobs/"+job.ID+"/configuration")
	case err == nil:
		return seeOther(w, r, "/jobs/"+job.ID)
	}
	refusal := classify(err)
	if refusal.Code.Status() >= http.StatusInternalServerError {
		return err
	}
	return send(w, refusal.Code.Status(), s.submitView(r, f, refusal.Message), userOf(r))
}

func (s *Site) submit(r *http.Request, f form, uploads map[string][]*multipart.FileHeader) (*api.Job, error) {
	for _, field := range []string{"binary", "files", "archives"} {
		for _, header := range uploads[field] {
			file, err := s.upload(r.Context(), header)
			if err != nil {
				return nil, err
			}
			if field == "binary" {
				f.Set("program", file.SHA256)
			} else {
				f.keep(keptFile{file, field == "archives"})
			}
		}
	}
	submission, err := f.submission()
	if err != nil {
		return nil, err
	}
	requestID := f.Get("request")
	return s.Jobs.Submit(r.Context(), userOf(r), "", requestID[:min(len(requestID), 64)], submission)
}

// upload makes every file executable, because a browser does not say which are.
func (s *Site) upload(ctx context.Context, header *multipart.FileHeader) (api.File, error) {
	content, err := header.Open()
	if err != nil {
		return api.File{}, err
	}
	defer content.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, content); err != nil {
		return api.File{}, err
	}
	file := api.File{Name: header.Filename, SHA256: hex.EncodeToString(hash.Sum(nil)), Executable: true}
	return file, s.Store.UploadArtifact(ctx, file.SHA256, io.NewSectionReader(content, 0, header.Size))
}
