package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server/api"
)

const operationPath = "/v1/operations/{id}"

// Identified is a route's operation, plan or rollout.
type Identified struct {
	ID string `path:"id"`
}

type operationsRequest struct {
	Newest
	Cluster string `query:"cluster"`
}

type operationRequest struct {
	Identified
	Wait string `query:"wait" default:"0s" doc:"How long to wait for the operation to end, such as 30s. 10m at most."`
}

type eventsRequest struct {
	Identified
	After int64 `header:"Last-Event-ID" minimum:"0"`
}

func (s *server) operationRoutes() {
	route(s, automation.Viewers, huma.Operation{OperationID: "listOperations", Method: http.MethodGet, Path: "/v1/operations", Summary: "List operations, newest first"},
		func(ctx context.Context, r *operationsRequest) (*reply[api.List[api.Operation]], error) {
			return list(s.Service.Operations(ctx, callerOf(ctx), r.Cluster, r.page()))
		})
	route(s, automation.Viewers, huma.Operation{OperationID: "getOperation", Method: http.MethodGet, Path: operationPath, Summary: "Get an operation"},
		func(ctx context.Context, r *operationRequest) (*reply[api.Operation], error) {
			until, cancel, err := s.waiting(ctx, r.Wait)
			if err != nil {
				return nil, err
			}
			defer cancel()
			op, err := s.Service.Wait(ctx, until, callerOf(ctx), r.ID)
			return &reply[api.Operation]{op}, err
		})
	action(s, automation.Operators, huma.Operation{OperationID: "cancelOperation", Path: operationPath + "/cancel", Summary: "Cancel an operation once its steps in flight are done"},
		func(ctx context.Context, r *Identified) (api.Operation, error) {
			return s.Service.Cancel(ctx, callerOf(ctx), r.ID)
		})

	route(s, automation.Viewers, huma.Operation{
		OperationID: "streamEvents", Method: http.MethodGet, Path: operationPath + "/events", Summary: "Stream an operation's events until its last",
		Responses: streamOf[api.Event](s),
	}, func(ctx context.Context, r *eventsRequest) (*huma.StreamResponse, error) {
		op, err := s.Service.Operation(ctx, callerOf(ctx), r.ID)
		if err == nil {
			err = s.streams.open(ctx)
		}
		head := func(e api.Event) (int64, string) { return e.ID, string(e.Type) }
		return stream(s, head, func(ctx context.Context, send func([]api.Event) error) error {
			return s.Service.Follow(ctx, callerOf(ctx), op, r.After, send)
		}), err
	})
}
