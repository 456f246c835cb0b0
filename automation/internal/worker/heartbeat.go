package worker

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/store"
)

// A lease is renewed five times within its duration, and the run's processes may live for four fifths
// of it, so they are dead before another worker can have the cluster.
const leaseParts = 5

// Heartbeat renews a lease, and lets the processes of some sessions live only as long as the lease is sure to.
type Heartbeat struct {
	Lease    *store.Lease
	Duration time.Duration
	// Requested is when the lease was asked for. The database starts the lease's time no earlier.
	Requested time.Time
	Sessions  []*engine.Session
	// OnLost is called if the lease cannot be renewed in time.
	OnLost func()
	Log    *slog.Logger
}

// Start lets the sessions start processes. It must come before their first use, and Run must follow.
func (h *Heartbeat) Start() { h.extend(h.Requested) }

// Run renews the lease until ctx ends. If it cannot in time, it calls OnLost and kills the sessions' processes.
func (h *Heartbeat) Run(ctx context.Context) {
	ticker := time.NewTicker(h.Duration / leaseParts)
	defer ticker.Stop()
	renewed := h.Requested
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		requested := time.Now()
		limit := h.safeUntil(renewed)
		bounded, cancel := context.WithDeadline(ctx, limit)
		err := h.Lease.Renew(bounded)
		cancel()
		switch {
		case err == nil:
			renewed = requested
			h.extend(renewed)
		case ctx.Err() != nil:
		case errors.Is(err, store.ErrLeaseLost) || !time.Now().Before(limit):
			h.OnLost()
			h.Log.Error("stopping a run whose lease could not be renewed", "error", errors.Join(err, each(h.Sessions, (*engine.Session).Abort)))
			return
		}
	}
}

// safeUntil is how long processes may live under a lease that was requested at a time.
func (h *Heartbeat) safeUntil(requested time.Time) time.Time {
	return requested.Add(h.Duration * (leaseParts - 1) / leaseParts)
}

func (h *Heartbeat) extend(requested time.Time) {
	for _, session := range h.Sessions {
		session.Extend(h.safeUntil(requested))
	}
}
