package server

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// exchange is what the server knows of a request beside its content.
type exchange struct {
	id, token string
	// request is the method with the path and the query.
	request string
	// message is what the caller says of the request, and cluster is the name in its path.
	message, cluster string
	// session is the ID of the console's session that the token came from, if any.
	session string
	// caller is nil on a public route.
	caller *access.Caller
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange) // observe has put it there.
	return x
}

// callerOf is who sent the request that ctx belongs to. On a public route it is the zero caller, who may do nothing.
func callerOf(ctx context.Context) automation.Caller {
	x := exchangeOf(ctx)
	if x.caller == nil {
		return automation.Caller{}
	}
	return automation.Caller{Caller: *x.caller, RequestID: x.id, Request: x.request, Message: x.message}
}

// observe gives a request its ID and every answer its common headers, and logs the exchange.
func (s *server) observe(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		began := time.Now()
		x := &exchange{id: uuid.Must(uuid.NewV7()).String(), request: c.Request().Method + " " + c.Request().URL.RequestURI()}
		response := c.Response()
		c.SetRequest(c.Request().WithContext(context.WithValue(c.Request().Context(), exchangeKey{}, x)))
		header := response.Header()
		header.Set("X-Request-Id", x.id)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Content-Security-Policy", contentPolicy)
		if s.Service.Sandbox() {
			header.Set("Berth-Cloud", "sandbox")
		}
		response.Before(func() {
			s.allowWriting(response)
			if response.Status == http.StatusTooManyRequests {
				header.Set("Retry-After", "1")
			}
		})
		if err := next(c); err != nil {
			c.Error(err)
		}
		s.logExchange(c, x, time.Since(began))
		return nil
	}
}

// logExchange names the route and not the path, in which a careless client may have put a secret.
func (s *server) logExchange(c echo.Context, x *exchange, took time.Duration) {
	request := c.Request()
	code := c.Response().Status
	level := slog.LevelInfo
	denied := code == http.StatusUnauthorized || code == http.StatusForbidden
	if code == http.StatusTooManyRequests || request.Method == http.MethodGet && !denied {
		level = slog.LevelDebug
	}
	attrs := []any{"request", x.id, "method", request.Method, "route", c.Path(), "status", code, "took", took.Round(time.Millisecond), "from", request.RemoteAddr}
	if x.caller != nil {
		attrs = append(attrs, "by", x.caller.Name)
		if x.cluster != "" {
			attrs = append(attrs, "cluster", x.cluster)
		}
	}
	if location := c.Response().Header().Get("Operation-Location"); location != "" {
		attrs = append(attrs, "operation", path.Base(location))
	}
	s.Log.Log(request.Context(), level, "request", attrs...)
}

const (
	messageParameter = "message"
	maxMessageBytes  = 4096
)

// takeMessage moves a write's message from its query to its exchange. Every write takes one, so no route declares it.
func takeMessage(request *http.Request) error {
	query := request.URL.Query()
	if request.Method == http.MethodGet || !query.Has(messageParameter) {
		return nil
	}
	x := exchangeOf(request.Context())
	message := strings.TrimSpace(query.Get(messageParameter))
	if len(message) > maxMessageBytes {
		return newProblem(status.CodeBadRequest, fmt.Sprintf("message has %d bytes; shorten it to %d", len(message), maxMessageBytes))
	}
	query.Del(messageParameter)
	request.URL.RawQuery = query.Encode()
	x.message = message
	x.request = request.Method + " " + request.URL.RequestURI()
	return nil
}
