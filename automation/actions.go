package automation

import (
	"context"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Refresh reads a cluster from the cloud and reports its drift.
func (s *Service) Refresh(ctx context.Context, caller Caller, name string) (status.Operation, error) {
	return s.start(ctx, caller, Operators, name, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		return c.Request(s.moment(), lifecycle.Refresh, caller.Name)
	})
}

// Repair is a request to refresh a cluster and then apply its spec.
type Repair struct {
	Name string
	// Adopt takes over a stack that berth has no record of. Only an admin may set it.
	Adopt bool
}

// Repair refreshes a cluster and then applies its spec.
func (s *Service) Repair(ctx context.Context, caller Caller, r Repair) (status.Operation, error) {
	action := lifecycle.Repair
	if r.Adopt {
		action = lifecycle.Adopt
		if err := caller.mayUse("adopt"); err != nil {
			return status.Operation{}, err
		}
	}
	return s.start(ctx, caller, Operators, r.Name, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		return c.Request(s.moment(), action, caller.Name)
	})
}

// HubDecision is a request to accept or deny a cluster's registration with its hub.
type HubDecision struct {
	Name string
	// Accept is false for a denial.
	Accept bool
	Preconditions
}

// Decide accepts or denies a cluster's registration with its hub.
func (s *Service) Decide(ctx context.Context, caller Caller, d HubDecision) (status.Operation, error) {
	if err := Admins.Admit(caller); err != nil {
		return status.Operation{}, err
	}
	defer s.ledger.Flush()
	return s.start(ctx, caller, Admins, d.Name, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		if err := d.check(c); err != nil {
			return nil, err
		}
		if d.Accept {
			return c.Accept(s.moment(), caller.Name)
		}
		return c.Deny(s.moment(), caller.Name)
	})
}

// Deletion is a request to delete a cluster.
type Deletion struct {
	Name string
	// Force goes on although others' resources are in the way.
	Force bool
	// Retain forgets the cluster and deletes nothing. Only an admin may set it.
	Retain bool
	Preconditions
}

// Delete tears a cluster down.
func (s *Service) Delete(ctx context.Context, caller Caller, d Deletion) (status.Operation, error) {
	if d.Retain {
		if err := caller.mayUse("retain"); err != nil {
			return status.Operation{}, err
		}
	}
	return s.start(ctx, caller, Operators, d.Name, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		if err := d.check(c); err != nil {
			return nil, err
		}
		return c.Delete(s.moment(), lifecycle.Deletion{By: caller.Name, Force: d.Force, Retain: d.Retain})
	})
}

// Cancel ends an operation, once its steps in flight are done.
func (s *Service) Cancel(ctx context.Context, caller Caller, id string) (status.Operation, error) {
	stored, err := s.Operation(ctx, caller, id)
	if err != nil {
		return stored, err
	}
	return s.operate(ctx, caller, Operators, lifecycle.RecordOf(stored), func(record lifecycle.Record) (*lifecycle.Operation, error) {
		op := record.Work().Operation(id)
		if op == nil {
			return nil, lifecycle.Refuse(status.CodeOperationEnded, "operation %s has already ended", id)
		}
		m := s.moment()
		record.Work().NoteCancel(m.Now, op, caller.Name)
		record.Cancel(m, op)
		return op, nil
	})
}

// decision changes a record, and returns the operation that the request started or joined.
type decision[T lifecycle.Record] func(T) (*lifecycle.Operation, error)

// start is operate for a cluster that must exist.
func (s *Service) start(ctx context.Context, caller Caller, audience Audience, name string, decide decision[*lifecycle.Cluster]) (status.Operation, error) {
	return s.operate(ctx, caller, audience, name, func(record lifecycle.Record) (*lifecycle.Operation, error) {
		c, ok := record.(*lifecycle.Cluster)
		if !ok || !c.Exists() {
			return nil, lifecycle.NoCluster(name)
		}
		return decide(c)
	})
}

// operate commits a decision on a record, if the caller is in the audience and may act on that record.
func (s *Service) operate(ctx context.Context, caller Caller, audience Audience, name string, decide decision[lifecycle.Record]) (status.Operation, error) {
	ctx, err := caller.authorize(ctx, audience)
	if err != nil {
		return status.Operation{}, err
	}
	var op *lifecycle.Operation
	changed, err := s.store.UpdateRecord(ctx, name, func(_ *store.Tx, record lifecycle.Record) (err error) {
		if authz.Hidden(caller.Grant, record) {
			return authz.NotSeen(name)
		}
		if err := authz.CheckAccount(caller.Grant, record); err != nil {
			return err
		}
		op, err = decide(record)
		return err
	})
	if err != nil {
		return status.Operation{}, fmt.Errorf("updating %s: %w", name, err)
	}
	s.telemetry.Announce(changed)
	return op.Operation, nil
}
