package worker

import (
	"context"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
)

// fencedRecord is a cluster's record under its lease. It implements run.Record.
type fencedRecord struct {
	pool   *Pool
	lease  *store.Lease
	leased context.Context //nolint:containedctx // The engine's callbacks have no other context.

	cluster   *lifecycle.Cluster
	operation *lifecycle.Operation
}

func (r *fencedRecord) Cluster() *lifecycle.Cluster     { return r.cluster }
func (r *fencedRecord) Operation() *lifecycle.Operation { return r.operation }
func (r *fencedRecord) Context() context.Context        { return r.leased }

// begin starts the attempt that is due. If none is, the operation stays nil.
func (r *fencedRecord) begin() error {
	var op *lifecycle.Operation
	c, err := r.lease.Update(r.leased, func(_ *store.Tx, c *lifecycle.Cluster) error {
		op = c.Begin(r.pool.Moment(), r.pool.Policy)
		return nil
	})
	if err != nil {
		return fmt.Errorf("beginning an attempt: %w", err)
	}
	if op != nil {
		r.committed(c, op)
	}
	return nil
}

// Update commits a change, with the server's secrets struck out of its events.
func (r *fencedRecord) Update(change func(*lifecycle.Cluster, *lifecycle.Operation)) error {
	var op *lifecycle.Operation
	c, err := r.lease.Update(r.leased, func(_ *store.Tx, c *lifecycle.Cluster) error {
		op = c.Operation(r.operation.ID)
		if op == nil {
			return fmt.Errorf("operation %s is no longer live", r.operation.ID)
		}
		change(c, op)
		for i, event := range c.Outbox.Events {
			c.Outbox.Events[i].Message = r.pool.Redactor.Replace(event.Message)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("updating the cluster's record: %w", err)
	}
	r.committed(c, op)
	return nil
}

func (r *fencedRecord) committed(c *lifecycle.Cluster, op *lifecycle.Operation) {
	r.cluster = c
	r.operation = op
	r.pool.Telemetry.Announce(c)
}
