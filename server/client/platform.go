package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/berth-infra/berth/server/api"
)

const tagsPath = "/v1/platform/tags"

func rolloutPath(id string) string { return "/v1/rollouts/" + url.PathEscape(id) }

// PlatformTags returns the tags that go under every cluster's own.
func (c *Client) PlatformTags(ctx context.Context) (api.PlatformTags, error) {
	return fetch[api.PlatformTags](ctx, c, request{method: http.MethodGet, route: tagsPath})
}

// TagOptions modify a change of the platform tags.
type TagOptions struct {
	// Restart starts a rollout even if the tags are unchanged.
	Restart bool
}

// SetPlatformTags replaces the platform tags with those in body, which is JSON or YAML. It returns
// their rollout, or nil if they are unchanged.
func (c *Client) SetPlatformTags(ctx context.Context, body []byte, o TagOptions) (*api.Rollout, error) {
	var rollout api.Rollout
	_, code, err := c.call(ctx, request{method: http.MethodPut, route: tagsPath, body: body, query: flags(map[string]bool{"restart": o.Restart})}, &rollout)
	if err != nil || code != http.StatusAccepted {
		return nil, err
	}
	return &rollout, nil
}

// DryRunPlatformTags says what SetPlatformTags would do.
func (c *Client) DryRunPlatformTags(ctx context.Context, body []byte) (api.DryRun, error) {
	return fetch[api.DryRun](ctx, c, request{method: http.MethodPut, route: tagsPath, body: body, query: flags(map[string]bool{"dryRun": true})})
}

// Rollouts returns every rollout, newest first.
func (c *Client) Rollouts(ctx context.Context) ([]api.Rollout, error) {
	return all[api.Rollout](ctx, c, "/v1/rollouts", url.Values{}, 0)
}

// Rollout returns one rollout.
func (c *Client) Rollout(ctx context.Context, id string) (api.Rollout, error) {
	return fetch[api.Rollout](ctx, c, request{method: http.MethodGet, route: rolloutPath(id)})
}

// Members returns a rollout's clusters.
func (c *Client) Members(ctx context.Context, id string) ([]api.Member, error) {
	return all[api.Member](ctx, c, rolloutPath(id)+"/clusters", url.Values{}, 0)
}

// PauseRollout keeps a rollout from starting another wave.
func (c *Client) PauseRollout(ctx context.Context, id string) (api.Rollout, error) {
	return c.steer(ctx, id, "pause")
}

// ResumeRollout lets a rollout go on, with a fresh failure budget.
func (c *Client) ResumeRollout(ctx context.Context, id string) (api.Rollout, error) {
	return c.steer(ctx, id, "resume")
}

// AbortRollout ends a rollout. Clusters that it has not reached stay as they are.
func (c *Client) AbortRollout(ctx context.Context, id string) (api.Rollout, error) {
	return c.steer(ctx, id, "abort")
}

func (c *Client) steer(ctx context.Context, id, verb string) (api.Rollout, error) {
	return fetch[api.Rollout](ctx, c, request{method: http.MethodPost, route: rolloutPath(id) + "/" + verb})
}
