package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/berth-infra/berth/server/api"
)

// Import returns the cluster that adopts an existing network, with what it cannot express. It changes nothing.
func (c *Client) Import(ctx context.Context, wanted api.ImportRequest) (api.Import, error) {
	return fetchWith[api.Import](ctx, c, request{method: http.MethodPost, route: "/v1/imports"}, wanted)
}

// Scan returns what bears a cluster's mark in an account, and belongs to no live cluster.
func (c *Client) Scan(ctx context.Context, place api.Place) ([]api.Unowned, error) {
	var fields map[string]string
	data, _ := json.Marshal(place) // It holds only strings, under the names that the query has for them.
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, fmt.Errorf("encoding the request: %w", err)
	}
	// Each page costs the server a whole search.
	query := url.Values{"limit": {strconv.Itoa(largestPage)}}
	for name, value := range fields {
		query.Set(name, value)
	}
	return all[api.Unowned](ctx, c, "/v1/scan", query, 0)
}
