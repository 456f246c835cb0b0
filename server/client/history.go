package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/berth-infra/berth/server/api"
)

// Revisions returns what a cluster's spec and labels have been, newest first.
func (c *Client) Revisions(ctx context.Context, name string) ([]api.Revision, error) {
	return all[api.Revision](ctx, c, clusterPath(name)+"/revisions", url.Values{}, 0)
}

// Rollback applies the spec and the labels that a cluster had in a generation.
func (c *Client) Rollback(ctx context.Context, name string, generation int64, options WriteOptions) (Written, error) {
	return c.write(ctx, request{method: http.MethodPost, route: clusterPath(name) + "/rollback", query: url.Values{"to": {strconv.FormatInt(generation, 10)}}}, options)
}

// PreviewRollback starts to work out what Rollback would change.
func (c *Client) PreviewRollback(ctx context.Context, name string, generation int64) (api.Operation, error) {
	return c.start(ctx, clusterPath(name)+"/preview", url.Values{"of": {"rollback"}, "to": {strconv.FormatInt(generation, 10)}})
}

// AuditQuery narrows the audit record. A field that is not set matches every record.
type AuditQuery struct {
	Cluster, By string
	Since       time.Time
}

// SearchAudit returns the requests that changed something or were not allowed, newest first.
func (c *Client) SearchAudit(ctx context.Context, q AuditQuery) ([]api.Record, error) {
	return all[api.Record](ctx, c, "/v1/audit", given(map[string]string{"cluster": q.Cluster, "by": q.By, "since": timeText(q.Since)}), 0)
}

func timeText(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

// EventQuery chooses among the fleet's events.
type EventQuery struct {
	// After is the ID of the last event that the caller has, or 0.
	After     int64
	Since     time.Time
	Selectors []string
	// Follow waits for more events until the context ends.
	Follow bool
}

// Events passes each of the fleet's events to see, once and in order. If the stream breaks, it resumes.
func (c *Client) Events(ctx context.Context, q EventQuery, see func(api.FleetEvent)) error {
	query := given(map[string]string{"since": timeText(q.Since), "follow": strconv.FormatBool(q.Follow)})
	query["label"] = q.Selectors
	return persist(ctx, func() (done bool, err error) {
		whole, err := streamEvents(ctx, c, request{route: "/v1/events", query: query}, q.After, func(event api.FleetEvent) {
			q.After = event.ID
			see(event)
		})
		return whole && !q.Follow, err
	})
}

// FleetTrust returns whom each cluster that matches the selectors lets in. A policy, unless it is empty, keeps only the
// roles that have it.
func (c *Client) FleetTrust(ctx context.Context, policy string, selectors ...string) ([]api.ClusterTrust, error) {
	query := optional("policy", policy)
	query["label"] = selectors
	return all[api.ClusterTrust](ctx, c, "/v1/trust", query, 0)
}
