package client

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/weftmr/weft/api"
)

// Cluster describes the cluster.
func (c *Client) Cluster(ctx context.Context) (*api.Cluster, error) {
	return get[api.Cluster](ctx, c, "/cluster", nil)
}

// Nodes lists the NodeManagers.
func (c *Client) Nodes(ctx context.Context) ([]api.Node, error) {
	list, err := get[api.NodeList](ctx, c, "/nodes", nil)
	if err != nil {
		return nil, err
	}
	return list.Nodes, nil
}

// Drain gives a node no more work. It leaves once nothing needs it.
func (c *Client) Drain(ctx context.Context, nodeID string) error {
	return c.do(ctx, &call{method: http.MethodPost, path: "/nodes/" + url.PathEscape(nodeID) + "/drain"})
}

// Members lists the ResourceManagers.
func (c *Client) Members(ctx context.Context) ([]api.Member, error) {
	list, err := get[api.MemberList](ctx, c, "/members", nil)
	if err != nil {
		return nil, err
	}
	return list.Members, nil
}

// AddMember makes the ResourceManager at this RPC address a voter.
func (c *Client) AddMember(ctx context.Context, address string) error {
	return c.do(ctx, &call{
		method: http.MethodPost,
		path:   "/members",
		header: http.Header{"Content-Type": {"application/json"}},
		body:   jsonBody(api.Member{Address: address}),
	})
}

// RemoveMember takes the ResourceManager at this RPC address out of the Raft group.
func (c *Client) RemoveMember(ctx context.Context, address string) error {
	return c.do(ctx, &call{method: http.MethodDelete, path: "/members/" + url.PathEscape(address)})
}

// Backup writes a snapshot of the ResourceManagers' state to w.
func (c *Client) Backup(ctx context.Context, w io.Writer) error {
	return c.download(ctx, w, "/backup", false)
}
