package automation

import (
	"bytes"
	"context"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/intake"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Preview works out what a Put or an Edit would do, and with no body what an up of the stored spec would. It refuses
// what that request would refuse, except that a destructive change is shown.
func (s *Service) Preview(ctx context.Context, caller Caller, w Write) (status.Operation, error) {
	return s.startPreview(ctx, caller, w.Name, nil, func(tx *store.Tx, c *lifecycle.Cluster) (err error) {
		var doc document.Document
		if w.Form == Whole && len(bytes.TrimSpace(w.Body)) > 0 {
			doc = document.Read(w.Body)
		} else if doc, err = s.edited(ctx, caller, c, w); err != nil {
			return err
		}
		if authz.Hidden(caller.Grant, c) {
			return authz.NameTaken(c.Name)
		}
		return s.intake.Rehearse(ctx, tx, caller.Grant, c, doc)
	})
}

// PreviewDeletion works out what a Delete would do.
func (s *Service) PreviewDeletion(ctx context.Context, caller Caller, d Deletion) (status.Operation, error) {
	return s.startPreview(ctx, caller, d.Name, &lifecycle.Deletion{Force: d.Force, Retain: d.Retain}, func(_ *store.Tx, c *lifecycle.Cluster) error {
		return intake.CheckDeletion(caller.Grant, c)
	})
}

// startPreview queues the preview of a deletion, or else of what propose makes of a copy of a cluster.
func (s *Service) startPreview(ctx context.Context, caller Caller, name string, deletion *lifecycle.Deletion, propose store.Change) (status.Operation, error) {
	audited, err := caller.authorize(ctx, Planners)
	if err != nil {
		return status.Operation{}, err
	}
	id := s.moment().NewID()
	var preview *lifecycle.Preview
	err = s.store.AddPreview(audited, lifecycle.PreviewRecord(name, id), func(tx *store.Tx) (*lifecycle.Preview, error) {
		proposed, err := tx.Cluster(ctx, name)
		if err != nil {
			return nil, err
		}
		if err := propose(tx, proposed); err != nil {
			return nil, err
		}
		preview = lifecycle.NewPreview(s.moment(), id, caller.Name, proposed)
		preview.Selector = caller.Labels
		preview.Deletion = deletion
		return preview, nil
	})
	if err != nil {
		return status.Operation{}, fmt.Errorf("starting a preview of %s: %w", name, err)
	}
	return preview.Operation(id).Operation, nil
}
