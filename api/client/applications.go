package client

import (
	"context"
	"io"
	"iter"
	"net/http"
	"net/url"
	"slices"

	"github.com/weftmr/weft/api"
)

// ApplicationRequest describes an application of any type.
type ApplicationRequest struct {
	api.ApplicationSubmission
	// LocalFiles and LocalArchives are uploaded, and added to the submission's.
	// Each is PATH, or PATH#NAME to give it another name in the container.
	LocalFiles, LocalArchives []string
	// Key attaches to the running or succeeded application with the same key, if there is one.
	Key string
}

func applicationPath(id string) string { return "/applications/" + url.PathEscape(id) }

// SubmitApplication uploads the files that the cluster lacks, and starts the application.
func (c *Client) SubmitApplication(ctx context.Context, request ApplicationRequest) (*api.Application, error) {
	submission := request.ApplicationSubmission
	if err := checkText(submission.Command, submission.Secrets, submission.Env); err != nil {
		return nil, refused(err)
	}
	post, err := submitCall("/applications", request.Key)
	if err != nil {
		return nil, err
	}
	files, err := c.uploadAll(ctx, request.LocalFiles)
	if err != nil {
		return nil, err
	}
	archives, err := c.uploadAll(ctx, request.LocalArchives)
	if err != nil {
		return nil, err
	}
	submission.Files, submission.Archives = slices.Concat(submission.Files, files), slices.Concat(submission.Archives, archives)
	post.body = jsonBody(submission)
	return exchange[api.Application](ctx, c, post)
}

// Application returns an application's status. A job's ID names its application too.
func (c *Client) Application(ctx context.Context, id string) (*api.Application, error) {
	return get[api.Application](ctx, c, applicationPath(id), nil)
}

// Applications yields the applications of one type, or with "" of all, newest first.
func (c *Client) Applications(ctx context.Context, applicationType string) iter.Seq2[api.Application, error] {
	open := func(page *api.ApplicationPage) ([]api.Application, string) { return page.Applications, page.Next }
	return paged(ctx, c, "/applications", url.Values{"type": {applicationType}}, open)
}

// WatchApplication returns an application's final status, whatever its outcome.
// Unless changed is nil, it is called with the status now, and again as that changes.
func (c *Client) WatchApplication(ctx context.Context, id string, changed func(*api.Application)) (*api.Application, error) {
	where := func(app *api.Application) (api.State, string) { return app.State, app.Revision }
	return awaitEnd(ctx, c, applicationPath(id), where, changed, false)
}

// KillApplication asks for an application to end, and does not wait for that.
func (c *Client) KillApplication(ctx context.Context, id string) (*api.Application, error) {
	return exchange[api.Application](ctx, c, &call{method: http.MethodPost, path: applicationPath(id) + "/kill"})
}

// Logs lists the logs of an application's containers, and of a job's attempts.
func (c *Client) Logs(ctx context.Context, id string) ([]api.Log, error) {
	list, err := get[api.LogList](ctx, c, applicationPath(id)+"/logs", nil)
	if err != nil {
		return nil, err
	}
	return list.Logs, nil
}

// Log writes one of the logs that Logs lists to w.
func (c *Client) Log(ctx context.Context, w io.Writer, id, logID string) error {
	return c.download(ctx, w, applicationPath(id)+"/logs/"+url.PathEscape(logID), false)
}
