package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
)

type fleetRequest struct {
	Paged
	Selected
	Search string        `query:"search" maxLength:"2000" doc:"Words that must all be in what the list shows of a cluster. KEY=VALUE and KEY!=VALUE test a label or a condition."`
	Health status.Health `query:"health" enum:"stalled,failing,attention,changing,paused,ready"`
}

func (s *server) fleetRoutes() {
	route(s, automation.Viewers, huma.Operation{OperationID: "getFleet", Method: http.MethodGet, Path: "/v1/fleet", Summary: "Count and list the clusters by health, the gravest first"},
		func(ctx context.Context, r *fleetRequest) (*reply[api.Fleet], error) {
			fleet, err := s.Service.Fleet(ctx, callerOf(ctx), automation.FleetQuery{Selectors: r.Labels, Search: r.Search, Health: r.Health}, r.page())
			return &reply[api.Fleet]{fleet}, err
		})
	route(s, automation.Viewers, huma.Operation{OperationID: "getPicture", Method: http.MethodGet, Path: clusterPath + "/picture", Summary: "Describe the cloud under a cluster as berth last saw it"},
		func(ctx context.Context, r *Named) (*reply[api.Picture], error) {
			picture, err := s.Service.Picture(ctx, callerOf(ctx), r.Name)
			return &reply[api.Picture]{picture}, err
		})
}
