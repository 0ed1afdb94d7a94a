package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/weftmr/weft/api"
)

func queuePath(name string) string { return "/queues/" + url.PathEscape(name) }

// Queues lists the queues by name, with what each holds and wants.
func (c *Client) Queues(ctx context.Context) ([]api.Queue, error) {
	list, err := get[api.QueueList](ctx, c, "/queues", nil)
	if err != nil {
		return nil, err
	}
	return list.Queues, nil
}

// PutQueue adds a queue, or replaces its definition.
func (c *Client) PutQueue(ctx context.Context, queue api.QueueDefinition) error {
	return c.do(ctx, &call{method: http.MethodPut, path: queuePath(queue.Name), body: jsonBody(queue)})
}

// RemoveQueue removes a queue that has no children and no unfinished applications.
func (c *Client) RemoveQueue(ctx context.Context, name string) error {
	return c.do(ctx, &call{method: http.MethodDelete, path: queuePath(name)})
}

// ReplaceQueues replaces every queue at once.
func (c *Client) ReplaceQueues(ctx context.Context, queues []api.QueueDefinition) error {
	return c.do(ctx, &call{method: http.MethodPut, path: "/queues", body: jsonBody(api.QueueTree{Queues: queues})})
}

// Move takes a job or an application, with all that it holds, to another queue.
func (c *Client) Move(ctx context.Context, id, queue string) error {
	return c.do(ctx, &call{method: http.MethodPut, path: jobPath(id) + "/queue", body: jsonBody(api.QueueChange{Queue: queue})})
}

// SetPriority changes the place of a job or an application in its queue.
func (c *Client) SetPriority(ctx context.Context, id string, priority int) error {
	return c.do(ctx, &call{method: http.MethodPut, path: jobPath(id) + "/priority", body: jsonBody(api.PriorityChange{Priority: &priority})})
}
