// Package server is berth's HTTP API. The routes and the OpenAPI document come from the same
// declarations, so neither can drift from the other.
package server

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/berth-infra/berth/automation"
)

// Config sets up the API. A limit that is zero has its default.
type Config struct {
	Service    *automation.Service
	AdminToken string
	// OIDC is nil unless an issuer's tokens are accepted too.
	OIDC *OIDC
	// RateLimit is each caller's requests per second. Five seconds' worth may come at once.
	RateLimit int
	// MaxStreams is how many event streams and waits one caller may have open.
	MaxStreams int
	// ClientTimeout is how long a client may take to send a request, or to take a part of the answer.
	ClientTimeout time.Duration
	Log           *slog.Logger
}

// The defaults of Config.
const (
	DefaultRateLimit     = 200
	DefaultMaxStreams    = 256
	DefaultClientTimeout = 30 * time.Second
)

type server struct {
	Config
	api     huma.API
	rates   *middleware.RateLimiterMemoryStore
	streams *streams
	bodies  bodyBudget
}

// New returns a server that is yet to be given a listener.
func New(config Config) *http.Server {
	config.RateLimit = cmp.Or(config.RateLimit, DefaultRateLimit)
	config.MaxStreams = cmp.Or(config.MaxStreams, DefaultMaxStreams)
	config.ClientTimeout = cmp.Or(config.ClientTimeout, DefaultClientTimeout)
	e := echo.New()
	s := &server{Config: config, rates: newRates(config.RateLimit), streams: &streams{limit: config.MaxStreams}, bodies: newBodyBudget()}
	e.HTTPErrorHandler = s.writeError
	recoverPanics := middleware.RecoverWithConfig(middleware.RecoverConfig{
		DisablePrintStack: true,
		LogErrorFunc:      func(_ echo.Context, err error, _ []byte) error { return err }, // writeError logs the error.
	})
	e.Use(s.observe, decodeParams, recoverPanics, s.guard)

	s.declareRoutes(e)
	s.consoleRoutes(e)
	metrics := echo.WrapHandler(promhttp.HandlerFor(config.Service.Metrics(), promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}))
	e.GET("/metrics", func(c echo.Context) error {
		if err := automation.FleetViewers.Admit(callerOf(c.Request().Context())); err != nil {
			return err
		}
		return metrics(c)
	})
	return &http.Server{
		Handler: e, ReadHeaderTimeout: min(config.ClientTimeout, 10*time.Second), ReadTimeout: config.ClientTimeout,
		IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10, ErrorLog: slog.NewLogLogger(config.Log.Handler(), slog.LevelDebug),
	}
}

// OpenAPI is the document that a server gives at /openapi.json.
func OpenAPI() *huma.OpenAPI {
	s := &server{}
	s.declareRoutes(echo.New())
	return s.api.OpenAPI()
}

// declareRoutes declares the routes of the API. It must not use the service, which only their handlers have.
func (s *server) declareRoutes(e *echo.Echo) {
	description := huma.DefaultConfig("berth", "1")
	description.Info.Description = "Provisions, keeps and tears down the cloud ground under Kubernetes clusters."
	description.CreateHooks = nil
	description.DocsPath = ""
	description.SchemasPath = ""
	description.RejectUnknownQueryParameters = true
	description.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	description.Security = []map[string][]string{{"token": {}}}
	s.api = humaecho.NewV4(e, description)

	s.clusterRoutes()
	s.resultRoutes()
	s.fleetRoutes()
	s.actionRoutes()
	s.operationRoutes()
	s.orphanRoutes()
	s.tagRoutes()
	s.rolloutRoutes()
	s.planRoutes()
	s.historyRoutes()
	s.poolRoutes()
	s.importRoutes()
	s.tokenRoutes()
	s.probeRoutes()
	describeStrings(s.api.OpenAPI().Components.Schemas)
}

// route declares one route and who may call it. Its handler's errors become problem documents.
func route[In, Out any](s *server, who automation.Audience, op huma.Operation, handle func(context.Context, *In) (*Out, error)) {
	// huma would consume a body that it knew of, and Text needs it as it was typed.
	body := op.RequestBody
	op.RequestBody = nil
	if who == anyone {
		op.Security = []map[string][]string{{}}
	} else {
		op.Extensions = map[string]any{"x-role": who.Role()}
	}
	if who != anyone && op.Method != http.MethodGet {
		op.Parameters = append(op.Parameters, &huma.Param{
			Name: messageParameter, In: "query", Description: "Why, for the audit record and the history.", Schema: &huma.Schema{Type: huma.TypeString},
		})
	}
	op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		c := humaecho.UnwrapV4(ctx)
		release, err := s.admit(c.Request(), who, ctx.Operation(), body)
		if err != nil {
			s.writeError(err, c)
			return
		}
		defer release()
		next(ctx)
	}}
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*Out, error) {
		release, err := s.bodies.decode(ctx, in)
		if err != nil {
			return nil, s.problemOf(ctx, err)
		}
		defer release()
		out, err := handle(ctx, in)
		if err != nil {
			return nil, s.problemOf(ctx, err)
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

// admit checks a request against its route's declaration, and waits until there is room for its body.
// body is nil if the route takes none.
func (s *server) admit(request *http.Request, who automation.Audience, op *huma.Operation, body *huma.RequestBody) (release func(), err error) {
	if who != anyone {
		if err := who.Admit(callerOf(request.Context())); err != nil {
			return nil, err
		}
	}
	if err := checkPreconditions(request, op); err != nil {
		return nil, err
	}
	if body == nil {
		return func() {}, checkNoBody(request)
	}
	return s.bodies.hold(request, op)
}

// reply is a plain answer.
type reply[T any] struct {
	Body T
}

// eitherReply is an answer whose body has one of several types, which its route documents with response.
type eitherReply struct {
	Status   int
	Location string `header:"Location"`
	Body     any
}

// response documents an answer whose body has one of some types.
func (s *server) response(description string, types ...reflect.Type) *huma.Response {
	schema := &huma.Schema{}
	for _, t := range types {
		schema.AnyOf = append(schema.AnyOf, s.api.OpenAPI().Components.Schemas.Schema(t, true, ""))
	}
	return &huma.Response{Description: description, Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}
}
