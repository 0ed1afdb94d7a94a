package client

import (
	"context"

	"github.com/weftmr/weft/api"
)

// Diagnosis says why a job is slow, stuck or failed.
func (c *Client) Diagnosis(ctx context.Context, id string) (*api.Diagnosis, error) {
	return get[api.Diagnosis](ctx, c, jobPath(id)+"/diagnosis", nil)
}
