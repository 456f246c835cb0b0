// Package worker carries out the work that the database holds. It admits a run when there is memory for it, takes
// and renews the cluster's lease, hands the attempt to package run, and records the outcome. Its sweep finds the
// work that no job announces.
package worker

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/intake"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/automation/internal/telemetry"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// Pool is one server's workers.
type Pool struct {
	Store     *store.Store
	Engine    *engine.Engine
	Cloud     inspect.Cloud
	Ledger    *authz.Ledger
	Intake    intake.Intake
	Replicas  *Replicas
	Admission *Admission
	Telemetry *telemetry.Telemetry

	// Workers is how many operations run at once.
	Workers int
	// Lease is how long a dead worker holds up its cluster.
	Lease time.Duration
	// RunTimeout ends a run that hangs.
	RunTimeout time.Duration
	Kubeconfig string
	Policy     lifecycle.Policy
	Clock      clockwork.Clock
	Moment     func() lifecycle.Moment
	Redactor   *strings.Replacer
	Log        *slog.Logger

	running atomic.Bool
	busy    busyness
}

// Running reports whether the workers take jobs.
func (p *Pool) Running() bool { return p.running.Load() }

// Run works until ctx ends. It then lets the steps in flight finish, and returns once they have. Each of the
// loops runs beside the workers, and must return when its context ends.
func (p *Pool) Run(ctx context.Context, loops ...func(context.Context)) error {
	p.review(ctx)
	workers, err := p.Store.Work(ctx, p.Workers, func(_ context.Context, cluster string) { p.reconcile(ctx, cluster) })
	if err != nil {
		return fmt.Errorf("starting the workers: %w", err)
	}
	p.running.Store(true)
	var background sync.WaitGroup
	for _, loop := range append(loops, p.sweep, p.watch, p.prune, p.Ledger.Maintain, p.Replicas.announce) {
		background.Go(func() { loop(ctx) })
	}
	<-ctx.Done()
	p.running.Store(false)
	background.Wait()
	if err := workers.Stop(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("stopping the workers: %w", err)
	}
	return nil
}

// sweep finds the work that no job announces: retries that have come due, and clusters whose worker died.
func (p *Pool) sweep(ctx context.Context) {
	sweep := p.Store.SweepAll
	p.Repeat(ctx, "could not look for due work", func(ctx context.Context) error {
		defer func() { sweep = p.Store.Sweep }()
		return sweep(ctx)
	})
}

// prune deletes the operations that every replica's retention has passed, until ctx ends.
func (p *Pool) prune(ctx context.Context) {
	ticker := time.NewTicker(min(max(p.Replicas.settings.Retention/2, time.Second), 10*time.Minute))
	defer ticker.Stop()
	for {
		err := p.Store.Prune(ctx, p.Clock.Now().UTC().Add(-p.Replicas.retention()))
		if err != nil && ctx.Err() == nil {
			p.Log.Error("could not prune old operations", "error", err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}
