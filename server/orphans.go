package server

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server/api"
)

// abandonWait is how long giving up on orphans waits for its operation, so that the name is usually free on return.
const abandonWait = 20 * time.Second

// Orphaned is a route's deleted cluster.
type Orphaned struct {
	Cluster string `path:"cluster"`
}

type retryRequest struct {
	Orphaned
	Text
}

func (s *server) orphanRoutes() {
	route(s, automation.Viewers, huma.Operation{OperationID: "listOrphans", Method: http.MethodGet, Path: "/v1/orphans", Summary: "List what deleted clusters left behind"},
		func(ctx context.Context, r *Paged) (*reply[api.List[api.Orphans]], error) {
			return list(s.Service.Orphans(ctx, callerOf(ctx), r.page()))
		})
	action(s, automation.Operators, huma.Operation{
		OperationID: "retryOrphans", Path: "/v1/orphans/{cluster}/retry", Summary: "Try again now",
		Description: "The body may be a merge patch of the cluster that corrects its roles.",
		RequestBody: textBody[map[string]any](s, bodyOptional, "application/merge-patch+json"),
	}, func(ctx context.Context, r *retryRequest) (api.Operation, error) {
		return s.Service.RetryOrphans(ctx, callerOf(ctx), r.Cluster, r.data)
	})
	action(s, automation.Admins, huma.Operation{OperationID: "abandonOrphans", Method: http.MethodDelete, Path: "/v1/orphans/{cluster}", Summary: "Give up on orphans and free the name"},
		func(ctx context.Context, r *Orphaned) (api.Operation, error) {
			op, err := s.Service.AbandonOrphans(ctx, callerOf(ctx), r.Cluster)
			if err != nil {
				return op, err
			}
			until, cancel := context.WithTimeout(ctx, abandonWait)
			defer cancel()
			return s.Service.Wait(ctx, until, callerOf(ctx), op.ID)
		})
}
