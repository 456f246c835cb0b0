package automation

import (
	"bytes"
	"context"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Preview works out what a Put would do, and with no body what an up of the stored spec would. It refuses
// what that Put would refuse, except that a destructive change is shown.
func (s *Service) Preview(ctx context.Context, caller Caller, w Write) (status.Operation, error) {
	ctx, err := caller.authorize(ctx, Operators)
	if err != nil {
		return status.Operation{}, err
	}
	var op *lifecycle.Operation
	if _, err := s.update(ctx, lifecycle.PreviewRecord(w.Name, s.moment().NewID()), func(tx *store.Tx, record *lifecycle.Cluster) error {
		c, err := tx.Cluster(ctx, w.Name)
		if err != nil {
			return err
		}
		doc := spec.Document{Cluster: c.Cluster}
		if len(bytes.TrimSpace(w.Body)) > 0 {
			doc = spec.Read(w.Body)
		} else if !c.Exists() || authz.Hidden(caller.Grant, c) {
			return authz.NoCluster(w.Name)
		}
		if authz.Hidden(caller.Grant, c) {
			return authz.NameTaken(c.Name)
		}
		if err := s.intake.Rehearse(ctx, tx, caller.Grant, c, doc); err != nil {
			return err
		}
		op = record.Propose(s.moment(), caller.Name, c)
		record.Proposal.Selector = caller.Labels
		return nil
	}); err != nil {
		return status.Operation{}, err
	}
	return op.Operation, nil
}
