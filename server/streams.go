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

	"github.com/berth-infra/berth/stacks/spec/status"
)

const (
	maxWait = 10 * time.Minute
	// keepAlive is well within the idle timeouts of common proxies.
	keepAlive = 15 * time.Second
	// recheck is how long a stream outlives its token.
	recheck = 2 * time.Second
)

var errRevoked = errors.New("the token is no longer valid")

// waiting returns a context that ends when a request's parameter wait has passed.
func (s *server) waiting(ctx context.Context, wait string) (context.Context, context.CancelFunc, error) {
	timeout, err := time.ParseDuration(wait)
	if err != nil || timeout < 0 {
		return nil, nil, newProblem(status.CodeBadRequest, fmt.Sprintf("wait is %q; give a duration such as 30s", wait))
	}
	if timeout > 0 {
		if err := s.streams.open(ctx); err != nil {
			return nil, nil, err
		}
	}
	until, cancel := context.WithTimeout(ctx, min(timeout, maxWait))
	return until, cancel, nil
}

// streamOf documents a response that is a stream of Event.
func streamOf[Event any](s *server) map[string]*huma.Response {
	schema := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Event](), true, "")
	return map[string]*huma.Response{"200": {
		Description: "Server-sent events, each with this as its data.", Content: map[string]*huma.MediaType{"text/event-stream": {Schema: schema}},
	}}
}

// stream answers with a feed's events until it ends, or until the request's token is no longer valid. head gives an
// event's type, and its ID or 0.
func stream[Event any](s *server, head func(Event) (int64, string), feed func(context.Context, func([]Event) error) error) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		ctx.SetHeader("Content-Type", "text/event-stream")
		ctx.SetStatus(http.StatusOK)
		var wrote time.Time
		checked := time.Now()
		err := feed(ctx.Context(), func(events []Event) error {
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
			return writeEvents(ctx.BodyWriter(), head, events)
		})
		if err != nil && ctx.Context().Err() == nil && !errors.Is(err, errRevoked) {
			s.Log.Warn("an event stream broke off", "request", exchangeOf(ctx.Context()).id, "error", err)
			panic(http.ErrAbortHandler) // An orderly end would tell the client that it has every event.
		}
	}}
}

// writeEvents writes server-sent events, or with none a comment that keeps the connection open.
func writeEvents[Event any](out io.Writer, head func(Event) (int64, string), events []Event) error {
	if len(events) == 0 {
		if _, err := io.WriteString(out, ":\n\n"); err != nil {
			return fmt.Errorf("writing a keep-alive: %w", err)
		}
	}
	for _, event := range events {
		id, typ := head(event)
		data, err := json.Marshal(event) // It has no line break, whatever the message holds.
		if err != nil {
			return fmt.Errorf("encoding event %d: %w", id, err)
		}
		var idLine string
		if id != 0 {
			idLine = fmt.Sprintf("id: %d\n", id)
		}
		if _, err := fmt.Fprintf(out, "%sevent: %s\ndata: %s\n\n", idLine, typ, data); err != nil {
			return fmt.Errorf("writing event %d: %w", id, err)
		}
	}
	if flusher, ok := out.(http.Flusher); ok {
		flusher.Flush()
	}
	return nil
}
