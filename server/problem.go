package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const problemType = "application/problem+json"

// statuses maps a code to its HTTP status. Every other code is a conflict.
var statuses = map[string]int{
	status.CodeBadRequest:         http.StatusBadRequest,
	status.CodeUnauthorized:       http.StatusUnauthorized,
	status.CodeForbidden:          http.StatusForbidden,
	status.CodeRateLimited:        http.StatusTooManyRequests,
	status.CodeNotFound:           http.StatusNotFound,
	status.CodeEventsExpired:      http.StatusGone,
	status.CodeMethodNotAllowed:   http.StatusMethodNotAllowed,
	status.CodePreconditionFailed: http.StatusPreconditionFailed,
	status.CodeTooLarge:           http.StatusRequestEntityTooLarge,
	status.CodeInvalid:            http.StatusUnprocessableEntity,
	status.CodeKeyReused:          http.StatusUnprocessableEntity,
	status.ReasonCloudError:       http.StatusBadGateway,
	status.CodeUnavailable:        http.StatusServiceUnavailable,
}

// problem is an api.Problem that huma can send.
type problem api.Problem

func (p *problem) Error() string           { return p.Detail }
func (p *problem) GetStatus() int          { return p.Status }
func (*problem) ContentType(string) string { return problemType }

func newProblem(code, detail string, faults ...spec.Fault) *problem {
	number, ok := statuses[code]
	if !ok {
		number = http.StatusConflict
	}
	// Consent is for all that a refusal lists, so a list of losses stays whole. The cluster's size bounds it.
	if abridged := spec.Faults(faults).Abridged(); code != status.ReasonDestructiveChange && !slices.Equal(abridged, faults) {
		faults = abridged
		detail = abridged.Error()
	}
	return &problem{Type: "about:blank", Title: http.StatusText(number), Status: number, Code: code, Detail: detail, Errors: faults}
}

// init gives huma's own errors, which are about parameters, the same shape as berth's.
func init() {
	huma.NewError = func(number int, message string, causes ...error) huma.StatusError {
		if number >= http.StatusInternalServerError {
			return newProblem(status.CodeUnavailable, message)
		}
		var faults spec.Faults
		for _, cause := range causes {
			if own, ok := errors.AsType[*problem](cause); ok {
				return own
			}
			if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
				faults = append(faults, spec.Fault{Field: detail.Location, Message: detail.Message})
			}
		}
		return newProblem(status.CodeBadRequest, strings.TrimSuffix(message+": "+faults.Error(), ": "), faults...)
	}
}

// problemOf is the one place where an error becomes an answer. An error that is not a refusal is logged, not shown.
func (s *server) problemOf(ctx context.Context, err error) *problem {
	if own, ok := errors.AsType[*problem](err); ok {
		return own
	}
	if refusal, ok := errors.AsType[*automation.Refusal](err); ok {
		s.auditRefusal(ctx, refusal)
		return newProblem(refusal.Code, refusal.Message, refusal.Faults...)
	}
	switch {
	case errors.Is(err, echo.ErrNotFound):
		return newProblem(status.CodeNotFound, "there is no such route; /openapi.json lists them")
	case errors.Is(err, echo.ErrMethodNotAllowed):
		return newProblem(status.CodeMethodNotAllowed, "this route does not take that method; the Allow header lists those it does")
	case !errors.Is(err, context.Canceled):
		s.Log.Error("could not answer a request", "request", exchangeOf(ctx).id, "error", err)
	}
	return newProblem(status.CodeUnavailable, "the request was not carried out, and the server's log says why; try again")
}

// auditRefusal records a request that its caller was not allowed to make.
func (s *server) auditRefusal(ctx context.Context, refusal *automation.Refusal) {
	x := exchangeOf(ctx)
	if refusal.Code != status.CodeForbidden && refusal.Concealed == "" || x.caller == nil {
		return
	}
	if err := s.Service.NoteRefusal(context.WithoutCancel(ctx), callerOf(ctx), x.cluster, cmp.Or(refusal.Concealed, refusal.Message)); err != nil {
		s.Log.Error("could not record a refused request", "request", x.id, "error", err)
	}
}

func (s *server) writeError(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	p := s.problemOf(c.Request().Context(), err)
	c.Response().Header().Set("Content-Type", problemType)
	c.Response().WriteHeader(p.Status)
	_ = json.NewEncoder(c.Response()).Encode(p) // The client has gone.
}
