package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/weftmr/weft/api"
)

// CreateToken issues a token, which only this answer shows. A call that is
// retried after a failover may leave a second token that nobody knows.
func (c *Client) CreateToken(ctx context.Context, request api.TokenRequest) (*api.Token, error) {
	return exchange[api.Token](ctx, c, &call{method: http.MethodPost, path: "/tokens", body: jsonBody(request)})
}

// Tokens lists all that were issued, oldest first.
func (c *Client) Tokens(ctx context.Context) ([]api.Token, error) {
	list, err := get[api.TokenList](ctx, c, "/tokens", nil)
	if err != nil {
		return nil, err
	}
	return list.Tokens, nil
}

// RevokeToken makes the token with this ID useless.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.do(ctx, &call{method: http.MethodDelete, path: "/tokens/" + url.PathEscape(id)})
}

// PutQueueSecret gives a variable to every job in a queue, or below it.
func (c *Client) PutQueueSecret(ctx context.Context, queue, name, value string) error {
	return c.do(ctx, &call{method: http.MethodPut, path: secretPath(queue, name), body: jsonBody(api.Secret{Value: value})})
}

// RemoveQueueSecret undoes PutQueueSecret for the containers that start from now on.
func (c *Client) RemoveQueueSecret(ctx context.Context, queue, name string) error {
	return c.do(ctx, &call{method: http.MethodDelete, path: secretPath(queue, name)})
}

func secretPath(queue, name string) string {
	return queuePath(queue) + "/secrets/" + url.PathEscape(name)
}
