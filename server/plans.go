package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server/api"
)

const (
	plansPath = "/v1/plans"
	planPath  = plansPath + "/{id}"
)

type planRequest struct {
	Identified
	Wait string `query:"wait" default:"0s" doc:"How long to wait until berth has stopped working on the plan, such as 30s. 10m at most."`
}

type applyPlanRequest struct {
	Identified
	Wait string `query:"wait" default:"10m" doc:"How long to wait for the check against the cloud. After that the answer is the plan, still checking."`
}

type planReply struct {
	Location string `header:"Location"`
	Body     api.Plan
}

func planned(plan api.Plan, err error) (*planReply, error) {
	return &planReply{Location: plansPath + "/" + plan.ID, Body: plan}, err
}

func (s *server) planRoutes() {
	body := textBody[api.PlanRequest](s, bodyRequired, "application/json")
	delete(body.Content, "application/yaml")
	route(s, automation.Planners, huma.Operation{
		OperationID: "createPlan", Method: http.MethodPost, Path: plansPath, Summary: "Plan the changes that some files ask for",
		RequestBody: body, DefaultStatus: http.StatusAccepted,
	}, func(ctx context.Context, r *Text) (*planReply, error) {
		return planned(s.Service.CreatePlan(ctx, callerOf(ctx), r.data))
	})
	route(s, automation.Viewers, huma.Operation{OperationID: "listPlans", Method: http.MethodGet, Path: plansPath, Summary: "List plans, newest first"},
		func(ctx context.Context, r *Newest) (*reply[api.List[api.PlanSummary]], error) {
			return list(s.Service.Plans(ctx, callerOf(ctx), r.page()))
		})
	route(s, automation.Viewers, huma.Operation{OperationID: "getPlan", Method: http.MethodGet, Path: planPath, Summary: "Get a plan"},
		func(ctx context.Context, r *planRequest) (*reply[api.Plan], error) {
			until, cancel, err := s.waiting(ctx, r.Wait)
			if err != nil {
				return nil, err
			}
			defer cancel()
			plan, err := s.Service.Plan(ctx, until, callerOf(ctx), r.ID)
			return &reply[api.Plan]{plan}, err
		})
	route(s, automation.Operators, huma.Operation{
		OperationID: "applyPlan", Method: http.MethodPost, Path: planPath + "/apply", Summary: "Apply a plan, unless something that it rests on has changed",
		Description: "This is the consent to exactly the losses that the plan shows.", DefaultStatus: http.StatusAccepted,
	}, func(ctx context.Context, r *applyPlanRequest) (*planReply, error) {
		until, cancel, err := s.waiting(ctx, r.Wait)
		if err != nil {
			return nil, err
		}
		defer cancel()
		return planned(s.Service.ApplyPlan(ctx, until, callerOf(ctx), r.ID))
	})
}
