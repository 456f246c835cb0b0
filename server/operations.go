package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const (
	operationPath = "/v1/operations/{id}"
	maxWait       = 10 * time.Minute
	// keepAlive is well within the idle timeouts of common proxies.
	keepAlive = 15 * time.Second
	// recheck is how long a stream outlives its token.
	recheck = 2 * time.Second
)

var errRevoked = errors.New("the token is no longer valid")

// Identified is a route's operation or rollout.
type Identified struct {
	ID string `path:"id"`
}

type operationsRequest struct {
	Newest
	Cluster string `query:"cluster"`
}

type operationRequest struct {
	Identified
	Wait string `query:"wait" default:"0s" doc:"How long to wait for the operation to end, such as 30s. 10m at most."`
}

type eventsRequest struct {
	Identified
	After int64 `header:"Last-Event-ID" minimum:"0"`
}

func (s *server) operationRoutes() {
	route(s, automation.Viewers, huma.Operation{OperationID: "listOperations", Method: http.MethodGet, Path: "/v1/operations", Summary: "List operations, newest first"},
		func(ctx context.Context, r *operationsRequest) (*reply[api.List[api.Operation]], error) {
			return list(s.Service.Operations(ctx, callerOf(ctx), r.Cluster, r.page()))
		})
	route(s, automation.Viewers, huma.Operation{OperationID: "getOperation", Method: http.MethodGet, Path: operationPath, Summary: "Get an operation"},
		func(ctx context.Context, r *operationRequest) (*reply[api.Operation], error) {
			timeout, err := time.ParseDuration(r.Wait)
			if err != nil || timeout < 0 {
				return nil, newProblem(status.CodeBadRequest, fmt.Sprintf("wait is %q; give a duration such as 30s", r.Wait))
			}
			if timeout > 0 {
				if err := s.streams.open(ctx); err != nil {
					return nil, err
				}
			}
			op, err := s.wait(ctx, r.ID, min(timeout, maxWait))
			return &reply[api.Operation]{op}, err
		})
	action(s, automation.Operators, huma.Operation{OperationID: "cancelOperation", Path: operationPath + "/cancel", Summary: "Cancel an operation once its steps in flight are done"},
		func(ctx context.Context, r *Identified) (api.Operation, error) {
			return s.Service.Cancel(ctx, callerOf(ctx), r.ID)
		})

	event := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[api.Event](), true, "")
	route(s, automation.Viewers, huma.Operation{
		OperationID: "streamEvents", Method: http.MethodGet, Path: operationPath + "/events", Summary: "Stream an operation's events until its last",
		Responses: map[string]*huma.Response{"200": {
			Description: "Server-sent events, each with this as its data.", Content: map[string]*huma.MediaType{"text/event-stream": {Schema: event}},
		}},
	}, func(ctx context.Context, r *eventsRequest) (*huma.StreamResponse, error) {
		op, err := s.Service.Operation(ctx, callerOf(ctx), r.ID)
		if err == nil {
			err = s.streams.open(ctx)
		}
		return &huma.StreamResponse{Body: func(stream huma.Context) { s.stream(stream, op, r.After) }}, err
	})
}

func (s *server) wait(ctx context.Context, id string, timeout time.Duration) (api.Operation, error) {
	until, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return s.Service.Wait(ctx, until, callerOf(ctx), id)
}

// stream sends an operation's events until the last, or until the request's token is no longer valid.
func (s *server) stream(ctx huma.Context, op api.Operation, after int64) {
	ctx.SetHeader("Content-Type", "text/event-stream")
	ctx.SetHeader("Cache-Control", "no-store")
	ctx.SetStatus(http.StatusOK)
	out := ctx.BodyWriter()
	var wrote time.Time
	checked := time.Now()
	err := s.Service.Follow(ctx.Context(), callerOf(ctx.Context()), op, after, func(events []api.Event) error {
		if time.Since(checked) > recheck {
			checked = time.Now()
			if !s.stillValid(ctx.Context()) {
				return errRevoked
			}
		}
		if len(events) == 0 && time.Since(wrote) < keepAlive {
			return nil
		}
		wrote = time.Now()
		s.allowWriting(humaecho.UnwrapV4(ctx).Response())
		return writeEvents(out, events)
	})
	if err != nil && ctx.Context().Err() == nil && !errors.Is(err, errRevoked) {
		s.Log.Warn("an event stream broke off", "operation", op.ID, "error", err)
	}
}

// writeEvents writes server-sent events, or with none a comment that keeps the connection open.
func writeEvents(out io.Writer, events []api.Event) error {
	if len(events) == 0 {
		if _, err := io.WriteString(out, ":\n\n"); err != nil {
			return fmt.Errorf("writing a keep-alive: %w", err)
		}
	}
	for _, event := range events {
		data, err := json.Marshal(event) // It has no line break, whatever the message holds.
		if err != nil {
			return fmt.Errorf("encoding event %d: %w", event.ID, err)
		}
		if _, err := fmt.Fprintf(out, "id: %d\nevent: %s\ndata: %s\n\n", event.ID, event.Type, data); err != nil {
			return fmt.Errorf("writing event %d: %w", event.ID, err)
		}
	}
	if flusher, ok := out.(http.Flusher); ok {
		flusher.Flush()
	}
	return nil
}
