package rollout

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
)

// selection matches the clusters that a rollout is for, and that its requester sees.
func selection(r *lifecycle.Rollout) (labels.Requirements, error) {
	requirements, err := labels.ParseToRequirements(r.Selector)
	if err != nil {
		return nil, fmt.Errorf("reading the rollout's selector: %w", err)
	}
	return append(authz.Visible(r.Grant), requirements...), nil
}

// enlistBatch decides the parts of the next clusters by name. It reads them outside any transaction, since that takes longest.
func (d Driver) enlistBatch(ctx context.Context, r *lifecycle.Rollout) error {
	requirements, err := selection(r)
	if err != nil {
		return err
	}
	clusters, err := d.Store.Clusters(ctx, store.Selection{Requirements: requirements, After: r.LastSeen, Limit: store.BatchSize})
	if err != nil {
		return fmt.Errorf("listing the clusters: %w", err)
	}
	last := len(clusters) < store.BatchSize
	for {
		reached := r.LastSeen
		err := d.update(ctx, r, func(tx *store.Tx, current *lifecycle.Rollout) (err error) {
			if !current.Enlisting || current.LastSeen != reached {
				clusters = nil // Someone else has moved the rollout on.
				return nil
			}
			clusters, err = forAStint(clusters, func(c *lifecycle.Cluster) error { return d.enlist(ctx, tx, current, c) })
			current.Enlisting = !last || len(clusters) > 0
			return err
		})
		if err != nil || len(clusters) == 0 {
			return err
		}
	}
}

// lateTurns puts a cluster behind every healthy one, so that a canary's failure says something about the change.
const lateTurns = 1 << 30

func (d Driver) enlist(ctx context.Context, tx *store.Tx, r *lifecycle.Rollout, c *lifecycle.Cluster) error {
	turn := r.Enlisted
	if !c.Converged {
		turn += lateTurns
	}
	r.LastSeen = c.Name
	member, takesPart, err := d.cargoOf(r).enlist(ctx, tx, c)
	if err == nil && takesPart {
		r.Enlisted++
		err = tx.AddMember(ctx, r.ID, turn, member)
	}
	if err != nil {
		return fmt.Errorf("adding %s to the rollout: %w", r.LastSeen, err)
	}
	return nil
}
