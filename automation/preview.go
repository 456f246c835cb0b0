package automation

import (
	"bytes"
	"context"
	"errors"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Preview works out what a Put would do, and with no body what an up of the stored spec would. It refuses
// what that Put would refuse, except that a destructive change is shown.
func (s *Service) Preview(ctx context.Context, w Write) (status.Operation, error) {
	var op *lifecycle.Operation
	if _, err := s.update(ctx, lifecycle.PreviewRecord(w.Name, s.moment().NewID()), func(tx *store.Tx, record *lifecycle.Cluster) error {
		c, err := tx.Cluster(ctx, w.Name)
		if err != nil {
			return err
		}
		doc := spec.Document{Cluster: c.Cluster}
		if len(bytes.TrimSpace(w.Body)) > 0 {
			doc = spec.Read(w.Body)
		} else if !c.Exists() || hidden(ctx, c) {
			return noCluster(w.Name)
		}
		if hidden(ctx, c) {
			return nameTaken(c.Name)
		}
		if err := s.rehearse(ctx, tx, c, doc, CallerOf(ctx).Sees); err != nil {
			return err
		}
		op = record.Propose(s.moment(), by(ctx), c)
		record.Proposal.Selector = CallerOf(ctx).Labels
		return nil
	}); err != nil {
		return status.Operation{}, err
	}
	return op.Operation, nil
}

// rehearse applies a document to a copy of a record that is never saved.
func (s *Service) rehearse(ctx context.Context, tx *store.Tx, c *lifecycle.Cluster, doc spec.Document, sees func(map[string]string) bool) error {
	if c.Exists() && c.DeletionRequestedAt != nil {
		return lifecycle.Refuse(status.ReasonDeleting, "%s is being deleted, so there is nothing to preview", c.Name)
	}
	if _, err := s.apply(ctx, tx, c, lifecycle.Change{Document: doc, AllowDestructive: true}); err != nil {
		return err
	}
	return checkClaims(ctx, tx, c, sees)
}

// proposed is the cluster as it is now, with the proposal applied. It may have changed since the request.
// idle is true if the proposal changes only labels or policies, and so would write nothing.
func (a *attempt) proposed() (c *lifecycle.Cluster, idle bool, err error) {
	proposal := a.cluster.Proposal.Cluster
	_, err = a.lease.Update(a.held, func(tx *store.Tx, _ *lifecycle.Cluster) (err error) {
		if c, err = tx.Cluster(a.held, proposal.Name); err != nil {
			return err
		}
		if c.UID != "" && !a.cluster.Proposal.Sees(c) {
			return nameTaken(c.Name)
		}
		idle = c.AsksNothing(proposal)
		return a.rehearse(a.held, tx, c, spec.Document{Cluster: proposal}, func(map[string]string) bool { return false })
	})
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return nil, false, &spec.Failure{Code: refusal.Code, Message: refusal.Message}
	}
	return c, idle, err
}

// noteConditions gives the preview the conditions that its cluster has now.
func (a *attempt) noteConditions() error {
	_, err := a.lease.Update(a.held, func(tx *store.Tx, record *lifecycle.Cluster) error {
		c, err := tx.Cluster(a.held, record.Proposal.Cluster.Name)
		if err == nil && c.Exists() && record.Proposal.Sees(c) {
			record.Proposal.Conditions = c.Status.Conditions
		}
		return err
	})
	return err
}
