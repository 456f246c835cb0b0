package server

import (
	"bytes"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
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
	AllowDestructive bool   `query:"allowDestructive" doc:"Makes no difference: a preview shows destructive changes too."`
	Of               string `query:"of" enum:"put,patch,rollback,delete" default:"put" doc:"The request to preview. The parameters below are that request's."`
	MergeLists       bool   `query:"mergeLists" doc:"Of a patch."`
	To               int64  `query:"to" minimum:"1" doc:"Of a rollback."`
	Force            bool   `query:"force" doc:"Of a deletion."`
	Retain           bool   `query:"retain" doc:"Of a deletion."`
}

func (s *server) preview(ctx context.Context, r *previewRequest) (api.Operation, error) {
	hasBody := len(bytes.TrimSpace(r.data)) > 0
	write := automation.Write{Name: r.Name, Body: r.data, Generation: r.To}
	switch {
	case r.MergeLists && r.Of != "patch", (r.To > 0) != (r.Of == "rollback"), (r.Force || r.Retain) && r.Of != "delete":
		return api.Operation{}, newProblem(status.CodeBadRequest, "mergeLists goes with of=patch, to with of=rollback, and force and retain with of=delete")
	case hasBody && (r.Of == "rollback" || r.Of == "delete"):
		return api.Operation{}, newProblem(status.CodeBadRequest, "a preview of="+r.Of+" takes no body; leave it out")
	case r.Of == "delete":
		return s.Service.PreviewDeletion(ctx, callerOf(ctx), automation.Deletion{Name: r.Name, Force: r.Force, Retain: r.Retain})
	case r.Of == "patch":
		write.Form = patchForm(r.MergeLists)
	case r.Of == "rollback":
		write.Form = automation.Earlier
	}
	return s.Service.Preview(ctx, callerOf(ctx), write)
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
	action(s, automation.Planners, huma.Operation{
		OperationID: "previewCluster", Path: clusterPath + "/preview", Summary: "Show what a spec would change, and change nothing",
		Description: "The cluster need not exist. Without a body, the stored spec is previewed.",
		RequestBody: textBody[spec.Cluster](s, bodyOptional, "application/json"),
	}, s.preview)
	action(s, automation.Admins, huma.Operation{OperationID: "acceptCluster", Path: clusterPath + "/accept", Summary: "Accept a cluster's registration with its hub"},
		func(ctx context.Context, r *decisionRequest) (api.Operation, error) {
			return s.Service.Decide(ctx, callerOf(ctx), automation.HubDecision{Name: r.Name, Accept: true, Preconditions: r.preconditions()})
		})
	action(s, automation.Admins, huma.Operation{OperationID: "denyCluster", Path: clusterPath + "/deny", Summary: "Deny a cluster's registration with its hub"},
		func(ctx context.Context, r *decisionRequest) (api.Operation, error) {
			return s.Service.Decide(ctx, callerOf(ctx), automation.HubDecision{Name: r.Name, Accept: false, Preconditions: r.preconditions()})
		})
}
