package automation

import (
	"context"
	"errors"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
)

// errDryRun rolls back a transaction that found nothing to refuse.
var errDryRun = errors.New("only a dry run")

// DryRunPut returns the refusal that Put would, and stores nothing.
func (s *Service) DryRunPut(ctx context.Context, w Write) error {
	doc := spec.Read(w.Body)
	_, err := s.update(ctx, w.Name, func(tx *store.Tx, c *lifecycle.Cluster) error {
		if hidden(ctx, c) {
			return nameTaken(c.Name)
		}
		if err := w.check(c); err != nil {
			return err
		}
		op, err := s.apply(ctx, tx, c, lifecycle.Change{Document: doc, By: by(ctx), AllowDestructive: w.AllowDestructive, Whole: true})
		if err != nil {
			return err
		}
		if op != nil {
			if err := checkClaims(ctx, tx, c, CallerOf(ctx).Sees); err != nil {
				return err
			}
		}
		return errDryRun
	})
	if errors.Is(err, errDryRun) {
		return nil
	}
	return err
}
