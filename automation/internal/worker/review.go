package worker

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
)

// review is what a server does before it starts work: it checks for a restored database, migrates the records of
// earlier releases, and fits the drift checks to its own interval. What fails here is logged, and keeps no other
// cluster from its work.
func (p *Pool) review(ctx context.Context) {
	if err := p.Ledger.EnsureCompared(); err != nil {
		p.Log.Error("named tokens and clusters with a hub must wait until the state backend can be read", "error", err)
	}
	if err := p.Store.MigrateRecords(ctx); err != nil && ctx.Err() == nil {
		p.Log.Error("could not migrate every record", "error", err)
	}
	if err := p.Store.IndexHealths(ctx); err != nil && ctx.Err() == nil {
		p.Log.Error("could not list every cluster by its health", "error", err)
	}
	if err := p.rescheduleDriftChecks(ctx); err != nil && ctx.Err() == nil {
		p.Log.Error("could not reschedule every drift check", "error", err)
	}
}

func (p *Pool) rescheduleDriftChecks(ctx context.Context) error {
	var failed error
	err := p.Store.EachCluster(ctx, nil, func(copied *lifecycle.Cluster) error {
		if !copied.RescheduleDriftCheck(p.Moment(), p.Policy) {
			return nil // Trying it on a copy first spares a write for most clusters.
		}
		_, err := p.Store.Update(ctx, copied.Name, func(_ *store.Tx, c *lifecycle.Cluster) error {
			c.RescheduleDriftCheck(p.Moment(), p.Policy)
			return nil
		})
		if err != nil && failed == nil {
			failed = fmt.Errorf("rescheduling %s: %w", copied.Name, err)
		}
		return nil
	})
	return errors.Join(failed, err)
}
