package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-infra/berth/server/api"
)

func (s *server) confirmRoute() {
	route(s, admins, huma.Operation{
		OperationID: "confirmToken", Method: http.MethodPost, Path: "/v1/tokens/{token}/confirm",
		Summary: "End the suspension of a named token after a restore of the database",
	}, func(ctx context.Context, r *tokenRequest) (*reply[api.Token], error) {
		token, err := s.Service.ConfirmToken(ctx, r.Name)
		return &reply[api.Token]{token}, err
	})
}
