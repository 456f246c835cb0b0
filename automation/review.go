package automation

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
)

// reviewPage is how many records a review holds in memory.
const reviewPage = 200

// review is what a server does before it starts work: it looks for a restored database, and brings every record
// into line with its own settings. What fails here is logged, and keeps no other cluster from its work.
func (s *Service) review(ctx context.Context) {
	if err := s.readLedger(); err != nil {
		s.log.Error("named tokens and clusters with a hub must wait until the state backend can be read", "error", err)
	}
	if err := s.reviewClusters(ctx); err != nil && ctx.Err() == nil {
		s.log.Error("could not review every cluster", "error", err)
	}
}

func (s *Service) reviewClusters(ctx context.Context) error {
	var failed error
	for page := (store.Selection{Limit: reviewPage}); ; {
		clusters, err := s.store.Clusters(ctx, page)
		if err != nil || len(clusters) == 0 {
			return errors.Join(failed, err)
		}
		for _, c := range clusters {
			page.After = c.Name
			if err := s.reviewCluster(ctx, c); err != nil && failed == nil {
				failed = fmt.Errorf("reviewing %s: %w", c.Name, err)
			}
		}
	}
}

// reviewCluster takes a copy of a record, and writes only if that needs a change.
func (s *Service) reviewCluster(ctx context.Context, copied *lifecycle.Cluster) error {
	if copied.Hub.Decided {
		if err := s.store.AddUndated(ctx, copied.HubDecision()); err != nil {
			return err
		}
	}
	if !copied.Review(s.moment(), s.policy) {
		return nil
	}
	_, err := s.update(ctx, copied.Name, func(_ *store.Tx, c *lifecycle.Cluster) error {
		c.Review(s.moment(), s.policy)
		return nil
	})
	return err
}
