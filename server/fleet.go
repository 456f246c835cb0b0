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
	tagsPath    = "/v1/platform/tags"
	rolloutPath = "/v1/rollouts/{id}"
)

type tagsRequest struct {
	Text
	DryRun  bool `query:"dryRun" doc:"Say which clusters would change and which would be refused, and store nothing."`
	Restart bool `query:"restart" doc:"Start a rollout even if the tags are unchanged, to reach the clusters that an earlier one did not."`
}

type tagsReply struct {
	Status   int
	Location string `header:"Location"`
	// Body is one of three types, which fleetRoutes documents.
	Body any
}

type membersRequest struct {
	Identified
	Paged
}

func (s *server) putTags(ctx context.Context, r *tagsRequest) (*tagsReply, error) {
	if r.DryRun {
		result, err := s.Service.DryRunFleetTags(ctx, callerOf(ctx), r.data)
		return &tagsReply{Status: http.StatusOK, Body: result}, err
	}
	rollout, err := s.Service.SetFleetTags(ctx, callerOf(ctx), automation.FleetTagsWrite{Body: r.data, Restart: r.Restart})
	if err != nil {
		return nil, err
	}
	if rollout != nil {
		return &tagsReply{Status: http.StatusAccepted, Location: "/v1/rollouts/" + rollout.ID, Body: rollout}, nil
	}
	tags, err := s.Service.FleetTags(ctx, callerOf(ctx))
	return &tagsReply{Status: http.StatusOK, Body: tags}, err
}

func (s *server) fleetRoutes() {
	route(s, automation.Viewers, huma.Operation{OperationID: "getPlatformTags", Method: http.MethodGet, Path: tagsPath, Summary: "Get the platform tags"},
		func(ctx context.Context, _ *struct{}) (*reply[api.PlatformTags], error) {
			tags, err := s.Service.FleetTags(ctx, callerOf(ctx))
			return &reply[api.PlatformTags]{tags}, err
		})
	route(s, automation.Admins, huma.Operation{
		OperationID: "putPlatformTags", Method: http.MethodPut, Path: tagsPath, Summary: "Replace the platform tags, and roll them out",
		RequestBody: textBody[api.PlatformTags](s, bodyRequired, "application/json"),
	}, s.putTags)
	answer := func(description string, types ...reflect.Type) *huma.Response {
		schema := &huma.Schema{}
		for _, t := range types {
			schema.AnyOf = append(schema.AnyOf, s.api.OpenAPI().Components.Schemas.Schema(t, true, ""))
		}
		return &huma.Response{Description: description, Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}
	}
	responses := s.api.OpenAPI().Paths[tagsPath].Put.Responses
	responses["200"] = answer("The unchanged tags, or the result of a dry run.", reflect.TypeFor[api.PlatformTags](), reflect.TypeFor[api.DryRun]())
	responses["202"] = answer("The rollout.", reflect.TypeFor[api.Rollout]())

	route(s, automation.FleetViewers, huma.Operation{OperationID: "listRollouts", Method: http.MethodGet, Path: "/v1/rollouts", Summary: "List rollouts, newest first"},
		func(ctx context.Context, r *Newest) (*reply[api.List[api.Rollout]], error) {
			return list(s.Service.Rollouts(ctx, callerOf(ctx), r.page()))
		})
	route(s, automation.FleetViewers, huma.Operation{OperationID: "getRollout", Method: http.MethodGet, Path: rolloutPath, Summary: "Get a rollout"},
		func(ctx context.Context, r *Identified) (*reply[api.Rollout], error) {
			rollout, err := s.Service.Rollout(ctx, callerOf(ctx), r.ID)
			return &reply[api.Rollout]{rollout}, err
		})
	route(s, automation.FleetViewers, huma.Operation{OperationID: "listRolloutClusters", Method: http.MethodGet, Path: rolloutPath + "/clusters", Summary: "List a rollout's clusters"},
		func(ctx context.Context, r *membersRequest) (*reply[api.List[api.Member]], error) {
			return list(s.Service.Members(ctx, callerOf(ctx), r.ID, r.page()))
		})
	for verb, state := range map[string]status.State{"pause": status.Paused, "resume": status.Running, "abort": status.Aborted} {
		route(s, automation.SteeringAudience(state), huma.Operation{OperationID: verb + "Rollout", Method: http.MethodPost, Path: rolloutPath + "/" + verb, Summary: "Make a rollout " + string(state)},
			func(ctx context.Context, r *Identified) (*reply[api.Rollout], error) {
				rollout, err := s.Service.Steer(ctx, callerOf(ctx), r.ID, state)
				return &reply[api.Rollout]{rollout}, err
			})
	}
}
