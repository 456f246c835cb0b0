package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/berth-infra/berth/server/api"
)

// Whoami returns the name, role and limits of the client's token.
func (c *Client) Whoami(ctx context.Context) (api.Caller, error) {
	return fetch[api.Caller](ctx, c, request{method: http.MethodGet, route: "/v1/whoami"})
}

// Tokens returns every named token, without its secret.
func (c *Client) Tokens(ctx context.Context) ([]api.Token, error) {
	return all[api.Token](ctx, c, "/v1/tokens", url.Values{}, 0)
}

// CreateToken makes a named token. Only this result has its secret.
func (c *Client) CreateToken(ctx context.Context, wanted api.TokenRequest) (api.Token, error) {
	return fetchWith[api.Token](ctx, c, request{method: http.MethodPost, route: "/v1/tokens"}, wanted)
}

// RevokeToken ends a named token.
func (c *Client) RevokeToken(ctx context.Context, name string) error {
	_, _, err := c.call(ctx, request{method: http.MethodDelete, route: "/v1/tokens/" + url.PathEscape(name)}, nil)
	return err
}

// ConfirmToken lets a named token work again that a restore of the database has suspended.
func (c *Client) ConfirmToken(ctx context.Context, name string) (api.Token, error) {
	return fetch[api.Token](ctx, c, request{method: http.MethodPost, route: "/v1/tokens/" + url.PathEscape(name) + "/confirm"})
}

// Audit returns the newest requests that changed a cluster, or with "" anything. most is 0 for no limit.
func (c *Client) Audit(ctx context.Context, cluster string, most int) ([]api.Record, error) {
	return all[api.Record](ctx, c, "/v1/audit", optional("cluster", cluster), most)
}
