package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server/api"
)

type tokenRequest struct {
	Name string `path:"token"`
}

func (s *server) tokenRoutes() {
	route(s, automation.Viewers, huma.Operation{OperationID: "whoami", Method: http.MethodGet, Path: "/v1/whoami", Summary: "Get the caller's name, role and limits"},
		func(ctx context.Context, _ *struct{}) (*reply[api.Caller], error) {
			return &reply[api.Caller]{callerOf(ctx).Caller}, nil
		})
	route(s, automation.Admins, huma.Operation{OperationID: "listTokens", Method: http.MethodGet, Path: "/v1/tokens", Summary: "List the named tokens"},
		func(ctx context.Context, r *Paged) (*reply[api.List[api.Token]], error) {
			return list(s.Service.Tokens(ctx, callerOf(ctx), r.page()))
		})
	route(s, automation.Admins, huma.Operation{
		OperationID: "createToken", Method: http.MethodPost, Path: "/v1/tokens", Summary: "Make a named token, and show its secret once",
		RequestBody: textBody[api.TokenRequest](s, bodyRequired, "application/json"), DefaultStatus: http.StatusCreated,
	}, func(ctx context.Context, r *struct{ Text }) (*reply[api.Token], error) {
		token, err := s.Service.CreateToken(ctx, callerOf(ctx), r.data)
		return &reply[api.Token]{token}, err
	})
	route(s, automation.Admins, huma.Operation{OperationID: "revokeToken", Method: http.MethodDelete, Path: "/v1/tokens/{token}", Summary: "Revoke a named token"},
		func(ctx context.Context, r *tokenRequest) (*struct{}, error) {
			return &struct{}{}, s.Service.RevokeToken(ctx, callerOf(ctx), r.Name)
		})
	route(s, automation.Admins, huma.Operation{
		OperationID: "confirmToken", Method: http.MethodPost, Path: "/v1/tokens/{token}/confirm",
		Summary: "End the suspension of a named token after a restore of the database",
	}, func(ctx context.Context, r *tokenRequest) (*reply[api.Token], error) {
		token, err := s.Service.ConfirmToken(ctx, callerOf(ctx), r.Name)
		return &reply[api.Token]{token}, err
	})
}
