package server

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/time/rate"

	"github.com/berth-infra/berth/stacks/spec/status"
)

// writeProbesPerSecond bounds the writes that /readyz causes, since anyone may ask it.
const writeProbesPerSecond = 10

type health struct {
	Status  string `json:"status"`
	Sandbox bool   `json:"sandbox,omitempty"`
}

func (s *server) probeRoutes() {
	ok := func() *reply[health] { return &reply[health]{health{Status: "ok", Sandbox: s.Service.Sandbox()}} }
	writes := &writeProbe{limiter: rate.NewLimiter(writeProbesPerSecond, writeProbesPerSecond)}
	route(s, anyone, huma.Operation{OperationID: "health", Method: http.MethodGet, Path: "/healthz", Summary: "Whether the process answers"},
		func(context.Context, *struct{}) (*reply[health], error) { return ok(), nil })
	route(s, anyone, huma.Operation{OperationID: "ready", Method: http.MethodGet, Path: "/readyz", Summary: "Whether work can run"},
		func(ctx context.Context, _ *struct{}) (*reply[health], error) {
			if s.Service.Ready(ctx) != nil {
				return nil, newProblem(status.CodeUnavailable, "the server is starting or stopping, or its database does not answer")
			}
			if !s.writable(ctx, writes) {
				return nil, newProblem(status.CodeUnavailable, "the server cannot write to its disk or its database; make room there")
			}
			return ok(), nil
		})
}

// writeProbe remembers whether the server could write when it last tried.
type writeProbe struct {
	limiter *rate.Limiter
	running sync.Mutex
	failing atomic.Bool
}

// writable tries to write. While another request is trying, or if too many have just tried, it gives the last result.
func (s *server) writable(ctx context.Context, probe *writeProbe) bool {
	if !probe.limiter.Allow() || !probe.running.TryLock() {
		return !probe.failing.Load()
	}
	defer probe.running.Unlock()
	err := s.Service.Writable(context.WithoutCancel(ctx))
	wasFailing := probe.failing.Swap(err != nil)
	if err != nil && !wasFailing {
		s.Log.Error("the server is not ready, since it cannot write", "error", err)
	}
	return err == nil
}
