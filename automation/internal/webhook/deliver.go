package webhook

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
)

const (
	// poll is how often a webhook that is up to date looks for events.
	poll = 500 * time.Millisecond
	// batch is how many events a webhook goes through under one lease.
	batch = 200
)

// Deliverer serves the webhooks of one server.
type Deliverer struct {
	Store *store.Store
	Hooks []Hook
	// Lease is how long a dead server holds up a webhook.
	Lease  time.Duration
	Policy lifecycle.Policy
	// Count is told of each try.
	Count func(delivered bool)
	Log   *slog.Logger
}

// Register gives each new webhook its place, so that it gets every event from now on.
func (d Deliverer) Register(ctx context.Context) error {
	for _, hook := range d.Hooks {
		if err := d.Store.NoteWebhook(ctx, hook.name); err != nil {
			return fmt.Errorf("registering the webhook %s: %w", hook.title, err)
		}
	}
	return nil
}

// Run delivers until ctx ends. Each webhook has a goroutine of its own, so a slow receiver holds up only itself.
func (d Deliverer) Run(ctx context.Context) {
	var all sync.WaitGroup
	for _, hook := range d.Hooks {
		all.Go(func() { d.serve(ctx, &hook) })
	}
	all.Wait()
}

func (d Deliverer) serve(ctx context.Context, hook *Hook) {
	for failures := 0; ctx.Err() == nil; {
		wait := poll
		progressed, err := d.deliverBatch(ctx, hook)
		if progressed {
			failures = 0
			wait = 0
		}
		if err != nil && ctx.Err() == nil {
			failures++
			wait = d.Policy.Backoff(failures, rand.Float64()) //nolint:gosec // It only spreads out the retries.
			// Noting it again keeps its events from being pruned.
			d.Log.Warn("could not deliver an event; it will be tried again", "webhook", hook.title, "error", errors.Join(err, d.Store.NoteWebhook(ctx, hook.name)))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

// deliverBatch posts the next events, unless another server is doing so. It reports whether the webhook got any further.
func (d Deliverer) deliverBatch(ctx context.Context, hook *Hook) (progressed bool, err error) {
	waiting, err := d.Store.Undelivered(ctx, hook.name, 1)
	if err != nil || len(waiting) == 0 {
		return false, err
	}
	// No cluster's name has a space. A lease that is lost costs only a repeated event, so nothing is fenced by it.
	lease, err := d.Store.Acquire(ctx, "webhook "+hook.name, d.Lease)
	if err != nil || lease == nil {
		return false, err
	}
	defer func() { err = errors.Join(err, lease.Release(context.WithoutCancel(ctx))) }()
	defer d.renew(ctx, lease)()
	events, err := d.Store.Undelivered(ctx, hook.name, batch)
	if err != nil {
		return false, err
	}
	for i, event := range events {
		wanted := hook.wants(event)
		if wanted {
			err := hook.post(ctx, event)
			d.Count(err == nil)
			if err != nil {
				return progressed, err
			}
		}
		if wanted || i == len(events)-1 {
			if err := d.Store.MarkDelivered(ctx, hook.name, event.ID); err != nil {
				return progressed, err
			}
			progressed = true
		}
	}
	return progressed, nil
}

// renew keeps a lease until stop is called.
func (d Deliverer) renew(ctx context.Context, lease *store.Lease) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for {
			select {
			case <-time.After(d.Lease / 3):
				_ = lease.Renew(ctx) // See deliverBatch.
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		renewing.Wait()
	}
}
