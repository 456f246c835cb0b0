package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec"
)

// started is the answer to a request that starts or joins an operation.
type started struct {
	OperationLocation string `header:"Operation-Location"`
	Body              api.Operation
}

func operationLocation(id string) string { return "/v1/operations/" + id }

// action declares a route that answers 202 with an operation.
func action[In any](s *server, who automation.Audience, op huma.Operation, start func(context.Context, *In) (api.Operation, error)) {
	op.DefaultStatus = http.StatusAccepted
	if op.Method == "" {
		op.Method = http.MethodPost
	}
	route(s, who, op, func(ctx context.Context, in *In) (*started, error) {
		operation, err := start(ctx, in)
		return &started{OperationLocation: operationLocation(operation.ID), Body: operation}, err
	})
}

type deleteRequest struct {
	Named
	Conditional
	Force  bool `query:"force" doc:"Skip the pre-flight check for what others have in the cluster's resources. On Azure, others' records in its zones are deleted, and listed."`
	Retain bool `query:"retain" doc:"Forget the cluster, and leave its resources and its stack."`
}

type repairRequest struct {
	Named
	Adopt bool `query:"adopt" doc:"Take back a stack of this name that berth made and has no record of. For what another tool made, see /v1/imports."`
}

type decisionRequest struct {
	Named
	Conditional
}

type previewRequest struct {
	Named
	Text
	AllowDestructive bool `query:"allowDestructive" doc:"Makes no difference: a preview shows destructive changes too."`
}

func (s *server) actionRoutes() {
	action(s, automation.Operators, huma.Operation{OperationID: "deleteCluster", Method: http.MethodDelete, Path: clusterPath, Summary: "Tear a cluster down"},
		func(ctx context.Context, r *deleteRequest) (api.Operation, error) {
			return s.Service.Delete(ctx, callerOf(ctx), automation.Deletion{Name: r.Name, Force: r.Force, Retain: r.Retain, Preconditions: r.preconditions()})
		})
	action(s, automation.Operators, huma.Operation{OperationID: "refreshCluster", Path: clusterPath + "/refresh", Summary: "Read the cloud and report drift"},
		func(ctx context.Context, r *Named) (api.Operation, error) {
			return s.Service.Refresh(ctx, callerOf(ctx), r.Name)
		})
	action(s, automation.Operators, huma.Operation{OperationID: "repairCluster", Path: clusterPath + "/repair", Summary: "Refresh, then apply the spec"},
		func(ctx context.Context, r *repairRequest) (api.Operation, error) {
			return s.Service.Repair(ctx, callerOf(ctx), automation.Repair{Name: r.Name, Adopt: r.Adopt})
		})
	action(s, automation.Operators, huma.Operation{
		OperationID: "previewCluster", Path: clusterPath + "/preview", Summary: "Show what a spec would change, and change nothing",
		Description: "The cluster need not exist. Without a body, the stored spec is previewed.",
		RequestBody: textBody[spec.Cluster](s, bodyOptional, "application/json"),
	}, func(ctx context.Context, r *previewRequest) (api.Operation, error) {
		return s.Service.Preview(ctx, callerOf(ctx), automation.Write{Name: r.Name, Body: r.data})
	})
	action(s, automation.Admins, huma.Operation{OperationID: "acceptCluster", Path: clusterPath + "/accept", Summary: "Accept a cluster's registration with its hub"},
		func(ctx context.Context, r *decisionRequest) (api.Operation, error) {
			return s.Service.Decide(ctx, callerOf(ctx), automation.HubDecision{Name: r.Name, Accept: true, Preconditions: r.preconditions()})
		})
	action(s, automation.Admins, huma.Operation{OperationID: "denyCluster", Path: clusterPath + "/deny", Summary: "Deny a cluster's registration with its hub"},
		func(ctx context.Context, r *decisionRequest) (api.Operation, error) {
			return s.Service.Decide(ctx, callerOf(ctx), automation.HubDecision{Name: r.Name, Accept: false, Preconditions: r.preconditions()})
		})
}
