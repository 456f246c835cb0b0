package worker

import (
	"context"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
)

// fencedRecord is a record under its lease. It implements run.Record.
type fencedRecord struct {
	pool   *Pool
	lease  *store.Lease
	leased context.Context //nolint:containedctx // The engine's callbacks have no other context.

	current   lifecycle.Record
	operation *lifecycle.Operation
}

func (r *fencedRecord) Current() lifecycle.Record       { return r.current }
func (r *fencedRecord) Operation() *lifecycle.Operation { return r.operation }
func (r *fencedRecord) Context() context.Context        { return r.leased }

// begin starts the attempt that is due. If none is, the operation stays nil.
func (r *fencedRecord) begin() error {
	var op *lifecycle.Operation
	record, err := r.lease.UpdateRecord(r.leased, func(_ *store.Tx, record lifecycle.Record) error {
		op = record.Begin(r.pool.Moment(), r.pool.Policy)
		return nil
	})
	if err != nil {
		return fmt.Errorf("beginning an attempt: %w", err)
	}
	if op != nil {
		r.committed(record, op)
	}
	return nil
}

// Update commits a change, with the server's secrets struck out of its events.
func (r *fencedRecord) Update(change func(lifecycle.Record, *lifecycle.Operation)) error {
	var op *lifecycle.Operation
	record, err := r.lease.UpdateRecord(r.leased, func(_ *store.Tx, record lifecycle.Record) error {
		queue := record.Work()
		op = queue.Operation(r.operation.ID)
		if op == nil {
			return fmt.Errorf("operation %s is no longer live", r.operation.ID)
		}
		change(record, op)
		for i, event := range queue.Outbox.Events {
			queue.Outbox.Events[i].Message = r.pool.Redactor.Replace(event.Message)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("updating the cluster's record: %w", err)
	}
	r.committed(record, op)
	return nil
}

func (r *fencedRecord) committed(record lifecycle.Record, op *lifecycle.Operation) {
	r.current = record
	r.operation = op
	r.pool.Telemetry.Announce(record)
}
