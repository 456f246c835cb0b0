package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/berth-infra/berth/server/api"
)

// ConfirmToken lets a named token work again that a restore of the database has suspended.
func (c *Client) ConfirmToken(ctx context.Context, name string) (api.Token, error) {
	return fetch[api.Token](ctx, c, request{method: http.MethodPost, route: "/v1/tokens/" + url.PathEscape(name) + "/confirm"})
}
