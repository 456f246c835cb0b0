// Package server is berth's HTTP API. The routes and the OpenAPI document come from the same
// declarations, so neither can drift from the other.
package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// admin is who the admin token's requests are recorded as coming from.
const admin = "admin"

// public are the routes that need no token.
var public = []string{"/healthz", "/readyz", "/openapi.json"}

// Config sets up the API.
type Config struct {
	Service    *automation.Service
	AdminToken string
	Log        *slog.Logger
}

type server struct {
	Config
	api huma.API
}

// New returns the API's handler.
func New(config Config) http.Handler {
	e := echo.New()
	s := &server{Config: config}
	e.HTTPErrorHandler = s.writeError
	e.Use(middleware.RecoverWithConfig(middleware.RecoverConfig{DisablePrintStack: true}), s.guard)

	description := huma.DefaultConfig("berth", "1")
	description.Info.Description = "Provisions, keeps and tears down the cloud ground under Kubernetes clusters."
	description.CreateHooks, description.DocsPath, description.SchemasPath = nil, "", ""
	description.RejectUnknownQueryParameters = true
	description.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	description.Security = []map[string][]string{{"token": {}}}
	s.api = humaecho.NewV4(e, description)

	s.clusterRoutes()
	s.actionRoutes()
	s.operationRoutes()
	s.orphanRoutes()
	s.platformRoutes()
	s.probeRoutes()
	describeStrings(s.api.OpenAPI().Components.Schemas)
	e.GET("/metrics", echo.WrapHandler(promhttp.HandlerFor(config.Service.Metrics(), promhttp.HandlerOpts{})))
	return e
}

// guard checks the token, and that the path and query are text, before any route sees a request.
func (s *server) guard(next echo.HandlerFunc) echo.HandlerFunc {
	want := sha256.Sum256([]byte(s.AdminToken))
	return func(c echo.Context) error {
		request := c.Request()
		if s.Service.Sandbox() {
			c.Response().Header().Set("Berth-Cloud", "sandbox")
		}
		if slices.Contains(public, request.URL.Path) {
			return next(c)
		}
		scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(strings.TrimSpace(token)))
		if !strings.EqualFold(scheme, "Bearer") || s.AdminToken == "" || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			c.Response().Header().Set("WWW-Authenticate", "Bearer")
			return newProblem(status.CodeUnauthorized, "send a valid token as Authorization: Bearer TOKEN")
		}
		text := request.URL.Path
		for _, values := range request.URL.Query() {
			text += strings.Join(values, "")
		}
		if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return newProblem(status.CodeBadRequest, "the path and the query must be UTF-8 text")
		}
		return next(c)
	}
}

// route declares one route. Its handler's errors become problem documents.
func route[In, Out any](s *server, op huma.Operation, handle func(context.Context, *In) (*Out, error)) {
	// huma would consume a body that it knew of, and Text needs it as it was typed.
	body := op.RequestBody
	op.RequestBody = nil
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handle(ctx, in)
		if err != nil {
			return nil, s.problemOf(err)
		}
		return out, nil
	})
	item := s.api.OpenAPI().Paths[op.Path]
	for _, documented := range []*huma.Operation{item.Put, item.Post, item.Patch} {
		if documented != nil && documented.OperationID == op.OperationID {
			documented.RequestBody = body
		}
	}
}

// reply is a plain answer.
type reply[T any] struct {
	Body T
}

type health struct {
	Status  string `json:"status"`
	Sandbox bool   `json:"sandbox,omitempty"`
}

func (s *server) probeRoutes() {
	open := []map[string][]string{{}}
	ok := &reply[health]{health{Status: "ok", Sandbox: s.Service.Sandbox()}}
	route(s, huma.Operation{OperationID: "health", Method: http.MethodGet, Path: "/healthz", Summary: "Whether the process answers", Security: open},
		func(context.Context, *struct{}) (*reply[health], error) { return ok, nil })
	route(s, huma.Operation{OperationID: "ready", Method: http.MethodGet, Path: "/readyz", Summary: "Whether work can run", Security: open},
		func(ctx context.Context, _ *struct{}) (*reply[health], error) {
			if s.Service.Ready(ctx) != nil {
				return nil, newProblem(status.CodeUnavailable, "the server is starting or stopping, or its database does not answer")
			}
			return ok, nil
		})
}
