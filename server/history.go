package server

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server/api"
)

type revisionsRequest struct {
	Named
	Paged
}

type rollbackRequest struct {
	Named
	Conditional
	To               int64 `query:"to" required:"true" minimum:"1" doc:"The generation to go back to."`
	AllowDestructive bool  `query:"allowDestructive" doc:"Accept that the change deletes or replaces resources."`
}

type auditRequest struct {
	Newest
	Cluster string    `query:"cluster"`
	By      string    `query:"by" doc:"The caller's name."`
	Since   time.Time `query:"since"`
}

type fleetEventsRequest struct {
	Selected
	Last   int64     `header:"Last-Event-ID" minimum:"0" doc:"It wins over after."`
	After  int64     `query:"after" minimum:"0" doc:"The ID of the last event that the client has. Without it the stream begins with the oldest."`
	Since  time.Time `query:"since"`
	Follow bool      `query:"follow" default:"true" doc:"With false, the stream ends after the newest event."`
	Watch  []string  `query:"watch,explode" doc:"Adds pulses, which say whether one of these has changed: fleet, clusters, clusters/NAME, plans, plans/ID, rollouts, rollouts/ID, pools. Without after or since, the stream then begins with what is new."`
}

func (s *server) historyRoutes() {
	route(s, automation.Viewers, huma.Operation{
		OperationID: "listRevisions", Method: http.MethodGet, Path: clusterPath + "/revisions", Summary: "List what a cluster's spec and labels have been, newest first",
	}, func(ctx context.Context, r *revisionsRequest) (*reply[api.List[api.Revision]], error) {
		return list(s.Service.Revisions(ctx, callerOf(ctx), r.Name, r.page()))
	})
	route(s, automation.Operators, huma.Operation{
		OperationID: "rollbackCluster", Method: http.MethodPost, Path: clusterPath + "/rollback", Summary: "Apply the spec and the labels of an earlier generation",
	}, func(ctx context.Context, r *rollbackRequest) (*clusterReply, error) {
		write := automation.Write{Name: r.Name, Form: automation.Earlier, Generation: r.To, AllowDestructive: r.AllowDestructive, Preconditions: r.preconditions()}
		return written(s.Service.Edit(ctx, callerOf(ctx), write))
	})
	route(s, automation.Auditors, huma.Operation{
		OperationID: "listAudit", Method: http.MethodGet, Path: "/v1/audit", Summary: "List the requests that changed something or were not allowed, newest first",
	}, func(ctx context.Context, r *auditRequest) (*reply[api.List[api.Record]], error) {
		return list(s.Service.Audit(ctx, callerOf(ctx), automation.AuditQuery{Cluster: r.Cluster, By: r.By, Since: r.Since}, r.page()))
	})
	route(s, automation.Viewers, huma.Operation{
		OperationID: "streamFleetEvents", Method: http.MethodGet, Path: "/v1/events", Summary: "Stream the fleet's events", Responses: streamOf[api.FleetEvent](s),
	}, func(ctx context.Context, r *fleetEventsRequest) (*huma.StreamResponse, error) {
		query := automation.EventQuery{After: cmp.Or(r.Last, r.After), Since: r.Since, Selectors: r.Labels, Follow: r.Follow, Watch: r.Watch}
		feed, err := s.Service.FleetEvents(ctx, callerOf(ctx), query)
		if err == nil {
			err = s.streams.open(ctx)
		}
		return stream(s, func(e api.FleetEvent) (int64, string) { return e.ID, string(e.Type) }, feed), err
	})
}
