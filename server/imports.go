package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec"
)

type scanRequest struct {
	Account          string `query:"account" doc:"With region, in place of subscription."`
	Region           string `query:"region"`
	RoleARN          string `query:"roleArn"`
	ExternalID       string `query:"externalId"`
	Subscription     string `query:"subscription"`
	Environment      string `query:"environment"`
	Tenant           string `query:"tenant"`
	ClientID         string `query:"clientId"`
	TrustedProfileID string `query:"trustedProfileId"`
	Paged
}

func (r *scanRequest) place() spec.Place {
	return spec.Place{
		Account: r.Account, Region: r.Region, RoleARN: r.RoleARN, ExternalID: r.ExternalID,
		Subscription: r.Subscription, Environment: r.Environment, Tenant: r.Tenant, ClientID: r.ClientID,
		TrustedProfileID: r.TrustedProfileID,
	}
}

func (s *server) importRoutes() {
	route(s, automation.Admins, huma.Operation{
		OperationID: "importNetwork", Method: http.MethodPost, Path: "/v1/imports", Summary: "Describe an existing network as a cluster that adopts it",
		Description: "It reads the cloud, and neither changes nor stores anything.",
		RequestBody: textBody[api.ImportRequest](s, bodyRequired, "application/json"),
	}, func(ctx context.Context, r *Text) (*reply[api.Import], error) {
		found, err := s.Service.Import(ctx, callerOf(ctx), r.data)
		return &reply[api.Import]{found}, err
	})
	route(s, automation.Admins, huma.Operation{
		OperationID: "scan", Method: http.MethodGet, Path: "/v1/scan", Summary: "List what bears a cluster's mark in an account, and belongs to no live cluster",
	}, func(ctx context.Context, r *scanRequest) (*reply[api.List[api.Unowned]], error) {
		return list(s.Service.Scan(ctx, callerOf(ctx), r.place(), r.page()))
	})
}
