package client

import (
	"context"
	"net/http"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// FleetQuery narrows the list of the fleet. The zero value lists every cluster.
type FleetQuery struct {
	Selectors []string
	// Search holds words, each of which must be in what the list shows of a cluster.
	Search string
	Health status.Health
}

// Fleet lists the clusters by health, the gravest first.
func (c *Client) Fleet(ctx context.Context, q FleetQuery) ([]api.ClusterHealth, error) {
	query := given(map[string]string{"search": q.Search, "health": string(q.Health)})
	query["label"] = q.Selectors
	return all[api.ClusterHealth](ctx, c, "/v1/fleet", query, 0)
}

// Picture describes the cloud under a cluster as berth last saw it.
func (c *Client) Picture(ctx context.Context, name string) (api.Picture, error) {
	return fetch[api.Picture](ctx, c, request{method: http.MethodGet, route: clusterPath(name) + "/picture"})
}
