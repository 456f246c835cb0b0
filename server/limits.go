package server

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4/middleware"
	"golang.org/x/time/rate"

	"github.com/berth-infra/berth/stacks/spec/status"
)

func newRates(perSecond int) *middleware.RateLimiterMemoryStore {
	return middleware.NewRateLimiterMemoryStoreWithConfig(middleware.RateLimiterMemoryStoreConfig{Rate: rate.Limit(perSecond), Burst: 5 * perSecond})
}

// allowWriting gives a client a while to take what is written next.
func (s *server) allowWriting(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(s.ClientTimeout)) // Not every writer has deadlines.
}

// streams counts each caller's requests that stay open.
type streams struct {
	limit  int
	mu     sync.Mutex
	counts map[string]int
}

// open counts a request until it ends, or refuses it.
func (s *streams) open(ctx context.Context) error {
	name := exchangeOf(ctx).caller.Name
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.counts[name] >= s.limit {
		return newProblem(status.CodeRateLimited, fmt.Sprintf("%s has %d streams and waits open; close some, or poll", name, s.limit))
	}
	if s.counts == nil {
		s.counts = map[string]int{}
	}
	s.counts[name]++
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.counts[name]--
		if s.counts[name] == 0 {
			delete(s.counts, name)
		}
	})
	return nil
}
