package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/berth-infra/berth/server/api"
)

func poolPath(name string) string { return "/v1/pools/" + url.PathEscape(name) }

// Pools returns the address pools that the client's token may use.
func (c *Client) Pools(ctx context.Context) ([]api.Pool, error) {
	return all[api.Pool](ctx, c, "/v1/pools", url.Values{}, 0)
}

// Pool returns an address pool, with what is taken of it and what is free.
func (c *Client) Pool(ctx context.Context, name string) (api.Pool, error) {
	return fetch[api.Pool](ctx, c, request{method: http.MethodGet, route: poolPath(name)})
}

// SetPool creates an address pool, or replaces its ranges.
func (c *Client) SetPool(ctx context.Context, name string, ranges ...string) (api.Pool, error) {
	return fetchWith[api.Pool](ctx, c, request{method: http.MethodPut, route: poolPath(name)}, api.PoolRequest{Ranges: ranges})
}

// DeletePool deletes an address pool from which no cluster has a range.
func (c *Client) DeletePool(ctx context.Context, name string) error {
	_, _, err := c.call(ctx, request{method: http.MethodDelete, route: poolPath(name)}, nil)
	return err
}

// ReleaseRanges gives a pool back the ranges of a retained or abandoned cluster, whose network must be gone.
func (c *Client) ReleaseRanges(ctx context.Context, pool, cluster string) error {
	_, _, err := c.call(ctx, request{method: http.MethodDelete, route: poolPath(pool) + "/taken/" + url.PathEscape(cluster)}, nil)
	return err
}
