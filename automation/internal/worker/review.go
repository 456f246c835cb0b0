package worker

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
)

// reviewPage is how many records a review holds in memory.
const reviewPage = 200

// review is what a server does before it starts work: it checks for a restored database, and brings every record
// into line with its own settings. What fails here is logged, and keeps no other cluster from its work.
func (p *Pool) review(ctx context.Context) {
	if err := p.Ledger.EnsureCompared(); err != nil {
		p.Log.Error("named tokens and clusters with a hub must wait until the state backend can be read", "error", err)
	}
	if err := p.reviewClusters(ctx); err != nil && ctx.Err() == nil {
		p.Log.Error("could not review every cluster", "error", err)
	}
}

func (p *Pool) reviewClusters(ctx context.Context) error {
	var failed error
	for page := (store.Selection{Limit: reviewPage}); ; {
		clusters, err := p.Store.Clusters(ctx, page)
		if err != nil || len(clusters) == 0 {
			return errors.Join(failed, err)
		}
		for _, c := range clusters {
			page.After = c.Name
			if err := p.reviewCluster(ctx, c); err != nil && failed == nil {
				failed = fmt.Errorf("reviewing %s: %w", c.Name, err)
			}
		}
	}
}

// reviewCluster takes a copy of a record, and writes only if that needs a change.
func (p *Pool) reviewCluster(ctx context.Context, copied *lifecycle.Cluster) error {
	if copied.Hub.Decided {
		if err := p.Store.AddUndated(ctx, copied.HubDecision()); err != nil {
			return err
		}
	}
	if !copied.Review(p.Moment(), p.Policy) {
		return nil
	}
	c, err := p.Store.Update(ctx, copied.Name, func(_ *store.Tx, c *lifecycle.Cluster) error {
		c.Review(p.Moment(), p.Policy)
		return nil
	})
	if err != nil {
		return fmt.Errorf("updating the record: %w", err)
	}
	p.Telemetry.Announce(c)
	return nil
}
