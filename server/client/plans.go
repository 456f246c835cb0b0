package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// pollFor is how long one request waits. Proxies close a connection that is idle for much longer.
const pollFor = 25 * time.Second

func planPath(id string) string { return "/v1/plans/" + url.PathEscape(id) }

// CreatePlan stores a plan, and returns it while its previews may still run. AwaitPlan returns their results.
func (c *Client) CreatePlan(ctx context.Context, wanted api.PlanRequest) (api.Plan, error) {
	return fetchWith[api.Plan](ctx, c, request{method: http.MethodPost, route: "/v1/plans"}, wanted)
}

// Plans lists the plans, newest first.
func (c *Client) Plans(ctx context.Context) ([]api.PlanSummary, error) {
	return all[api.PlanSummary](ctx, c, "/v1/plans", url.Values{}, 0)
}

// Plan returns a plan once berth has stopped working on it, or as it is after wait.
func (c *Client) Plan(ctx context.Context, id string, wait time.Duration) (api.Plan, error) {
	return fetch[api.Plan](ctx, c, request{method: http.MethodGet, route: planPath(id), query: url.Values{"wait": {wait.String()}}})
}

// AwaitPlan returns a plan once berth has stopped working on it. It outlasts a restart of the server.
func (c *Client) AwaitPlan(ctx context.Context, id string) (plan api.Plan, err error) {
	err = persist(ctx, func() (done bool, err error) {
		plan, err = c.Plan(ctx, id, pollFor)
		return !plan.Busy(), err
	})
	return plan, err
}

// ApplyPlan returns once a plan's changes are stored, each with its operation. The error for a stale plan has the code PlanStale.
func (c *Client) ApplyPlan(ctx context.Context, id string) (api.Plan, error) {
	plan, err := fetch[api.Plan](ctx, c, request{method: http.MethodPost, route: planPath(id) + "/apply", query: url.Values{"wait": {"0s"}}})
	if err == nil && plan.Busy() {
		plan, err = c.AwaitPlan(ctx, id)
	}
	if err == nil && plan.State == status.Stale {
		return plan, &api.Problem{
			Type: "about:blank", Title: "Conflict", Status: http.StatusConflict, Code: status.CodePlanStale, Detail: plan.Reason + "; make a new plan",
		}
	}
	return plan, err
}

// StartRollout takes a patch to the clusters that a selector matches.
func (c *Client) StartRollout(ctx context.Context, wanted api.RolloutRequest) (api.Rollout, error) {
	return fetchWith[api.Rollout](ctx, c, request{method: http.MethodPost, route: "/v1/rollouts"}, wanted)
}

// DryRunRollout says what StartRollout would do.
func (c *Client) DryRunRollout(ctx context.Context, wanted api.RolloutRequest) (api.FleetChange, error) {
	return fetchWith[api.FleetChange](ctx, c, request{method: http.MethodPost, route: "/v1/rollouts", query: url.Values{"dryRun": {"true"}}}, wanted)
}
