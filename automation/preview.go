package automation

import (
	"bytes"
	"context"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Preview works out what a Put would do, and with no body what an up of the stored spec would. It refuses
// what that Put would refuse, except that a destructive change is shown.
func (s *Service) Preview(ctx context.Context, caller Caller, w Write) (status.Operation, error) {
	ctx, err := caller.authorize(ctx, Operators)
	if err != nil {
		return status.Operation{}, err
	}
	id := s.moment().NewID()
	var preview *lifecycle.Preview
	err = s.store.AddPreview(ctx, lifecycle.PreviewRecord(w.Name, id), func(tx *store.Tx) (*lifecycle.Preview, error) {
		proposed, err := s.rehearse(ctx, tx, caller, w)
		if err != nil {
			return nil, err
		}
		preview = lifecycle.NewPreview(s.moment(), id, caller.Name, proposed)
		preview.Selector = caller.Labels
		return preview, nil
	})
	if err != nil {
		return status.Operation{}, fmt.Errorf("starting a preview of %s: %w", w.Name, err)
	}
	return preview.Operation(id).Operation, nil
}

// rehearse returns a copy of a cluster with a write applied. With no body it applies the stored spec again.
func (s *Service) rehearse(ctx context.Context, tx *store.Tx, caller Caller, w Write) (*lifecycle.Cluster, error) {
	c, err := tx.Cluster(ctx, w.Name)
	if err != nil {
		return nil, err
	}
	doc := document.Document{Cluster: c.Cluster}
	if len(bytes.TrimSpace(w.Body)) > 0 {
		doc = document.Read(w.Body)
	} else if !c.Exists() || authz.Hidden(caller.Grant, c) {
		return nil, lifecycle.NoCluster(w.Name)
	}
	if authz.Hidden(caller.Grant, c) {
		return nil, authz.NameTaken(c.Name)
	}
	return c, s.intake.Rehearse(ctx, tx, caller.Grant, c, doc)
}
