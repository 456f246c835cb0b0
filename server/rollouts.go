package server

import (
	"context"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const (
	rolloutsPath = "/v1/rollouts"
	rolloutPath  = rolloutsPath + "/{id}"
)

type rolloutRequest struct {
	Text
	DryRun bool `query:"dryRun" doc:"Say what would happen to each cluster, and store nothing. A planner may do only this."`
}

type membersRequest struct {
	Identified
	Paged
	State status.State `query:"state" enum:"pending,running,succeeded,failed,skipped,refused"`
}

func (s *server) startRollout(ctx context.Context, r *rolloutRequest) (*eitherReply, error) {
	if r.DryRun {
		result, err := s.Service.DryRunRollout(ctx, callerOf(ctx), r.data)
		return &eitherReply{Status: http.StatusOK, Body: result}, err
	}
	rollout, err := s.Service.StartRollout(ctx, callerOf(ctx), r.data)
	return &eitherReply{Status: http.StatusAccepted, Location: rolloutsPath + "/" + rollout.ID, Body: rollout}, err
}

func (s *server) rolloutRoutes() {
	route(s, automation.Planners, huma.Operation{
		OperationID: "startRollout", Method: http.MethodPost, Path: rolloutsPath, Summary: "Take a patch to the clusters that a selector matches, in waves",
		Description: "Without dryRun it needs the role operator.", RequestBody: textBody[api.RolloutRequest](s, bodyRequired, "application/json"),
	}, s.startRollout)
	responses := s.api.OpenAPI().Paths[rolloutsPath].Post.Responses
	responses["200"] = s.response("The result of a dry run.", reflect.TypeFor[api.FleetChange]())
	responses["202"] = s.response("The rollout.", reflect.TypeFor[api.Rollout]())

	route(s, automation.Viewers, huma.Operation{OperationID: "listRollouts", Method: http.MethodGet, Path: rolloutsPath, Summary: "List rollouts, newest first"},
		func(ctx context.Context, r *Newest) (*reply[api.List[api.Rollout]], error) {
			return list(s.Service.Rollouts(ctx, callerOf(ctx), r.page()))
		})
	route(s, automation.Viewers, huma.Operation{OperationID: "getRollout", Method: http.MethodGet, Path: rolloutPath, Summary: "Get a rollout"},
		func(ctx context.Context, r *Identified) (*reply[api.Rollout], error) {
			rollout, err := s.Service.Rollout(ctx, callerOf(ctx), r.ID)
			return &reply[api.Rollout]{rollout}, err
		})
	route(s, automation.Viewers, huma.Operation{OperationID: "listRolloutClusters", Method: http.MethodGet, Path: rolloutPath + "/clusters", Summary: "List a rollout's clusters"},
		func(ctx context.Context, r *membersRequest) (*reply[api.List[api.Member]], error) {
			return list(s.Service.Members(ctx, callerOf(ctx), r.ID, r.State, r.page()))
		})
	for verb, state := range map[string]status.State{"pause": status.Paused, "resume": status.Running, "abort": status.Aborted} {
		op := huma.Operation{OperationID: verb + "Rollout", Method: http.MethodPost, Path: rolloutPath + "/" + verb, Summary: "Make a rollout " + string(state)}
		if state != status.Paused {
			op.Description = "It needs the role admin, except for the rollout of a patch that the caller started."
		}
		route(s, automation.Operators, op, func(ctx context.Context, r *Identified) (*reply[api.Rollout], error) {
			rollout, err := s.Service.Steer(ctx, callerOf(ctx), r.ID, state)
			return &reply[api.Rollout]{rollout}, err
		})
	}
}
