// Package client is the Go client of berth's HTTP API. An error that the server sent is an *api.Problem.
package client

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"

	"github.com/berth-infra/berth/server/api"
)

// Client talks to one server.
type Client struct {
	// URL is the server's, such as http://127.0.0.1:8080.
	URL   string
	Token string
	// HTTP is nil for the default client. It must have no timeout that is shorter than an operation.
	HTTP *http.Client
	// Message goes with every request that writes, into the audit record and the history.
	Message string

	page *Page
}

// WriteOptions modify a request that changes a cluster.
type WriteOptions struct {
	AllowDestructive bool
	// IfMatch is an ETag that the cluster must have. IfNoneMatch is * if the cluster must not exist.
	IfMatch, IfNoneMatch string
	// IdempotencyKey applies to Create only.
	IdempotencyKey string
	// MergeLists applies to Patch only. It merges each list whose entries have names by those.
	MergeLists bool
}

// Written is a cluster after a request, with the operation that it started or joined, if any.
type Written struct {
	Cluster     api.Cluster
	ETag        string
	Created     bool
	OperationID string
}

// Put creates a cluster or replaces its spec and labels. body is JSON or YAML.
func (c *Client) Put(ctx context.Context, name string, body []byte, options WriteOptions) (Written, error) {
	return c.write(ctx, request{method: http.MethodPut, route: clusterPath(name), body: body}, options)
}

// DryRunPut returns the error that Put would, and stores nothing.
func (c *Client) DryRunPut(ctx context.Context, name string, body []byte, o WriteOptions) error {
	_, err := c.DryRunRange(ctx, name, body, o)
	return err
}

// DryRunRange is DryRunPut, and also returns the range that the cluster's network would have, unless it is borrowed.
func (c *Client) DryRunRange(ctx context.Context, name string, body []byte, o WriteOptions) (string, error) {
	header, _, err := c.call(ctx, request{
		method: http.MethodPut, route: clusterPath(name), body: body, query: flags(map[string]bool{"allowDestructive": o.AllowDestructive, "dryRun": true}),
		header: map[string]string{"If-Match": o.IfMatch, "If-None-Match": o.IfNoneMatch},
	}, nil)
	return header.Get("Berth-Network-Cidr"), err
}

// Patch applies a JSON merge patch to a cluster.
func (c *Client) Patch(ctx context.Context, name string, patch []byte, options WriteOptions) (Written, error) {
	query := flags(map[string]bool{"mergeLists": options.MergeLists})
	return c.write(ctx, request{method: http.MethodPatch, route: clusterPath(name), query: query, body: patch}, options)
}

// PreviewPatch starts to work out what Patch would change. Of the options it takes only MergeLists.
func (c *Client) PreviewPatch(ctx context.Context, name string, patch []byte, options WriteOptions) (api.Operation, error) {
	query := flags(map[string]bool{"mergeLists": options.MergeLists})
	query.Set("of", "patch")
	return fetch[api.Operation](ctx, c, request{method: http.MethodPost, route: clusterPath(name) + "/preview", query: query, body: patch})
}

// Create makes the cluster that body names, which must not exist.
func (c *Client) Create(ctx context.Context, body []byte, options WriteOptions) (Written, error) {
	// A new cluster destroys nothing, and the route itself demands that it does not exist.
	options.AllowDestructive = false
	options.IfNoneMatch = ""
	return c.write(ctx, request{method: http.MethodPost, route: "/v1/clusters", body: body}, options)
}

// Get returns a cluster and its ETag.
func (c *Client) Get(ctx context.Context, name string) (cluster api.Cluster, etag string, err error) {
	w, err := c.write(ctx, request{method: http.MethodGet, route: clusterPath(name)}, WriteOptions{})
	return w.Cluster, w.ETag, err
}

func (c *Client) write(ctx context.Context, r request, o WriteOptions) (w Written, err error) {
	query := flags(map[string]bool{"allowDestructive": o.AllowDestructive})
	maps.Copy(query, r.query)
	r.query = query
	r.header = map[string]string{"If-Match": o.IfMatch, "If-None-Match": o.IfNoneMatch, "Idempotency-Key": o.IdempotencyKey}
	header, code, err := c.call(ctx, r, &w.Cluster)
	w.ETag = header.Get("ETag")
	w.Created = code == http.StatusCreated
	if location := header.Get("Operation-Location"); location != "" {
		w.OperationID = path.Base(location)
	}
	return w, err
}

// List returns every cluster that matches all the Kubernetes label selectors, such as env=prod or tier!=edge.
func (c *Client) List(ctx context.Context, selectors ...string) ([]api.Cluster, error) {
	// The empty selector matches everything, and the server refuses it.
	labels := slices.DeleteFunc(slices.Clone(selectors), func(selector string) bool { return selector == "" })
	return all[api.Cluster](ctx, c, "/v1/clusters", url.Values{"label": labels}, 0)
}

// Outputs returns the outputs of a cluster's last successful up.
func (c *Client) Outputs(ctx context.Context, name string) (api.Outputs, error) {
	return fetch[api.Outputs](ctx, c, request{method: http.MethodGet, route: clusterPath(name) + "/outputs"})
}

// Export returns a cluster's outputs as a file for another tool: hypershift-infra, hypershift-iam, eksctl, capi, tfvars or env.
func (c *Client) Export(ctx context.Context, name, format string) ([]byte, error) {
	response, err := c.send(ctx, request{method: http.MethodGet, route: clusterPath(name) + "/outputs", query: optional("format", format)})
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, fmt.Errorf("reading the server's answer: %w", err)
	}
	return data, nil
}

// Preview starts to work out what a cluster in body, or with no body the stored one, would change.
func (c *Client) Preview(ctx context.Context, name string, body []byte) (api.Operation, error) {
	return fetch[api.Operation](ctx, c, request{method: http.MethodPost, route: clusterPath(name) + "/preview", body: body})
}

// Trust returns whom a cluster's roles and private links let in.
func (c *Client) Trust(ctx context.Context, name string) (api.Trust, error) {
	return fetch[api.Trust](ctx, c, request{method: http.MethodGet, route: clusterPath(name) + "/trust"})
}

// Resources returns what a cluster made and what it borrows.
func (c *Client) Resources(ctx context.Context, name string) ([]api.Resource, error) {
	return all[api.Resource](ctx, c, clusterPath(name)+"/resources", url.Values{}, 0)
}

// DeleteOptions modify a deletion.
type DeleteOptions struct {
	// Force skips the check for what others have in the cluster's resources. Retain forgets the cluster and deletes nothing.
	Force, Retain bool
	IfMatch       string
}

// Delete starts a cluster's teardown.
func (c *Client) Delete(ctx context.Context, name string, o DeleteOptions) (api.Operation, error) {
	return fetch[api.Operation](ctx, c, request{
		method: http.MethodDelete, route: clusterPath(name), query: flags(map[string]bool{"force": o.Force, "retain": o.Retain}),
		header: map[string]string{"If-Match": o.IfMatch},
	})
}

// PreviewDelete starts to work out what Delete would delete. It does not use IfMatch.
func (c *Client) PreviewDelete(ctx context.Context, name string, o DeleteOptions) (api.Operation, error) {
	query := flags(map[string]bool{"force": o.Force, "retain": o.Retain})
	query.Set("of", "delete")
	return c.start(ctx, clusterPath(name)+"/preview", query)
}

// Refresh starts a search for drift.
func (c *Client) Refresh(ctx context.Context, name string) (api.Operation, error) {
	return c.start(ctx, clusterPath(name)+"/refresh", nil)
}

// RepairOptions modify a repair.
type RepairOptions struct {
	// Adopt takes over a stack that the server has no record of.
	Adopt bool
}

// Repair starts a refresh that is followed by an up.
func (c *Client) Repair(ctx context.Context, name string, o RepairOptions) (api.Operation, error) {
	return c.start(ctx, clusterPath(name)+"/repair", flags(map[string]bool{"adopt": o.Adopt}))
}

// Decision is an admin's answer to a cluster's registration with its hub.
type Decision struct {
	// Accept is false for a denial.
	Accept bool
	// IfMatch is the ETag of the cluster as the admin saw it.
	IfMatch string
}

// Decide accepts or denies a cluster's registration with its hub.
func (c *Client) Decide(ctx context.Context, name string, d Decision) (api.Operation, error) {
	verb := "/deny"
	if d.Accept {
		verb = "/accept"
	}
	return fetch[api.Operation](ctx, c, request{method: http.MethodPost, route: clusterPath(name) + verb, header: map[string]string{"If-Match": d.IfMatch}})
}

// Accept accepts a cluster's registration as it is when the request arrives. Decide accepts only the registration that was seen.
func (c *Client) Accept(ctx context.Context, name string) (api.Operation, error) {
	return c.Decide(ctx, name, Decision{Accept: true})
}

// Deny denies a cluster's registration with its hub.
func (c *Client) Deny(ctx context.Context, name string) (api.Operation, error) {
	return c.Decide(ctx, name, Decision{})
}

// Orphans returns what deleted clusters left behind.
func (c *Client) Orphans(ctx context.Context) ([]api.Orphans, error) {
	return all[api.Orphans](ctx, c, "/v1/orphans", url.Values{}, 0)
}

// RetryOrphans tries again to delete a cluster's orphans. patch may be a merge patch that corrects its roles.
func (c *Client) RetryOrphans(ctx context.Context, cluster string, patch []byte) (api.Operation, error) {
	return fetch[api.Operation](ctx, c, request{method: http.MethodPost, route: "/v1/orphans/" + url.PathEscape(cluster) + "/retry", body: patch})
}

// AbandonOrphans gives up on a cluster's orphans, and frees its name.
func (c *Client) AbandonOrphans(ctx context.Context, cluster string) (api.Operation, error) {
	return fetch[api.Operation](ctx, c, request{method: http.MethodDelete, route: "/v1/orphans/" + url.PathEscape(cluster)})
}

func clusterPath(name string) string { return "/v1/clusters/" + url.PathEscape(name) }

// flags is a query that has name=true for each flag that is set.
func flags(set map[string]bool) url.Values {
	query := url.Values{}
	for name, on := range set {
		if on {
			query.Set(name, "true")
		}
	}
	return query
}

// given is a query of the parameters whose values are not empty, which the server would refuse.
func given(parameters map[string]string) url.Values {
	query := url.Values{}
	for name, value := range parameters {
		if value != "" {
			query.Set(name, value)
		}
	}
	return query
}

// optional is given for one parameter.
func optional(name, value string) url.Values { return given(map[string]string{name: value}) }

func (c *Client) start(ctx context.Context, route string, query url.Values) (api.Operation, error) {
	return fetch[api.Operation](ctx, c, request{method: http.MethodPost, route: route, query: query})
}
