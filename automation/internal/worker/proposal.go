package worker

import (
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/explain"
	"github.com/berth-infra/berth/automation/internal/intake"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// proposal implements run.Proposal for the record of a preview.
type proposal struct {
	record *fencedRecord
	// preview is as the attempt began. The fields that are read from it never change.
	preview *lifecycle.Preview
	// addresses is filled by Apply.
	addresses *addressEffects
}

// Apply reads the cluster again, because it may have changed since the request.
func (p proposal) Apply() (c *lifecycle.Cluster, idle bool, err error) {
	ctx := p.record.leased
	proposed := p.preview.Proposed
	var isNew bool
	_, err = p.record.lease.UpdateRecord(ctx, func(tx *store.Tx, _ lifecycle.Record) error {
		var err error
		c, err = tx.Cluster(ctx, proposed.Name)
		if err != nil {
			return fmt.Errorf("reading the cluster to preview: %w", err)
		}
		if authz.Hidden(p.preview.Grant(), c) {
			return authz.NameTaken(c.Name)
		}
		if p.preview.Deletion != nil {
			return intake.CheckDeletion(p.preview.Grant(), c)
		}
		isNew = !c.Exists()
		idle = c.AsksNothing(proposed)
		return p.record.pool.Intake.RehearseAgain(ctx, tx, c, p.preview)
	})
	if refusal, ok := errors.AsType[*lifecycle.Refusal](err); ok {
		return nil, false, &cloud.Failure{Code: refusal.Code, Message: refusal.Message}
	}
	if err != nil || idle || p.preview.Deletion != nil {
		return c, idle, err
	}
	*p.addresses = addressEffects{}
	if network := c.Spec.Network; isNew && network.Pool != "" {
		p.addresses.allocation = []status.Effect{explain.Allocation(network.Pool, network.CIDR)}
	}
	return c, false, p.addresses.findOverlaps(ctx, p.record.pool.Store, c, p.preview.Grant())
}

// NoteConditions copies the cluster's conditions, unless the cluster is hidden from whoever asked for the preview.
func (p proposal) NoteConditions() error {
	ctx := p.record.leased
	_, err := p.record.lease.UpdateRecord(ctx, func(tx *store.Tx, record lifecycle.Record) error {
		c, err := tx.Cluster(ctx, p.preview.Proposed.Name)
		if err != nil {
			return err
		}
		preview, ok := record.(*lifecycle.Preview)
		if ok && c.Exists() && !authz.Hidden(preview.Grant(), c) {
			preview.Conditions = c.Status.Conditions
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("giving the preview its cluster's conditions: %w", err)
	}
	return nil
}
