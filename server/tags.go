package server

import (
	"context"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server/api"
)

const tagsPath = "/v1/platform/tags"

type tagsRequest struct {
	Text
	DryRun  bool `query:"dryRun" doc:"Say which clusters would change and which would be refused, and store nothing."`
	Restart bool `query:"restart" doc:"Start a rollout even if the tags are unchanged, to reach the clusters that an earlier one did not."`
}

func (s *server) putTags(ctx context.Context, r *tagsRequest) (*eitherReply, error) {
	if r.DryRun {
		result, err := s.Service.DryRunFleetTags(ctx, callerOf(ctx), r.data)
		return &eitherReply{Status: http.StatusOK, Body: result}, err
	}
	rollout, err := s.Service.SetFleetTags(ctx, callerOf(ctx), automation.FleetTagsWrite{Body: r.data, Restart: r.Restart})
	if err != nil {
		return nil, err
	}
	if rollout != nil {
		return &eitherReply{Status: http.StatusAccepted, Location: rolloutsPath + "/" + rollout.ID, Body: rollout}, nil
	}
	tags, err := s.Service.FleetTags(ctx, callerOf(ctx))
	return &eitherReply{Status: http.StatusOK, Body: tags}, err
}

func (s *server) tagRoutes() {
	route(s, automation.Viewers, huma.Operation{OperationID: "getPlatformTags", Method: http.MethodGet, Path: tagsPath, Summary: "Get the platform tags"},
		func(ctx context.Context, _ *struct{}) (*reply[api.PlatformTags], error) {
			tags, err := s.Service.FleetTags(ctx, callerOf(ctx))
			return &reply[api.PlatformTags]{tags}, err
		})
	route(s, automation.Admins, huma.Operation{
		OperationID: "putPlatformTags", Method: http.MethodPut, Path: tagsPath, Summary: "Replace the platform tags, and roll them out",
		RequestBody: textBody[api.PlatformTags](s, bodyRequired, "application/json"),
	}, s.putTags)
	responses := s.api.OpenAPI().Paths[tagsPath].Put.Responses
	responses["200"] = s.response("The unchanged tags, or the result of a dry run.", reflect.TypeFor[api.PlatformTags](), reflect.TypeFor[api.DryRun]())
	responses["202"] = s.response("The rollout.", reflect.TypeFor[api.Rollout]())

}
