package automation

import (
	"context"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Refresh reads a cluster from the cloud and reports its drift.
func (s *Service) Refresh(ctx context.Context, caller Caller, name string) (status.Operation, error) {
	return s.start(ctx, caller, Operators, name, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		return c.Request(s.moment(), status.Refresh, caller.Name, lifecycle.Options{})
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
	if r.Adopt {
		if err := caller.mayUse("adopt"); err != nil {
			return status.Operation{}, err
		}
	}
	return s.start(ctx, caller, Operators, r.Name, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		return c.Request(s.moment(), status.Repair, caller.Name, lifecycle.Options{Adopt: r.Adopt})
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
		return c.Decide(s.moment(), caller.Name, d.Accept)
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
		return c.Delete(s.moment(), caller.Name, lifecycle.Options{Force: d.Force, Retain: d.Retain})
	})
}

// Cancel ends an operation, once its steps in flight are done.
func (s *Service) Cancel(ctx context.Context, caller Caller, id string) (status.Operation, error) {
	stored, err := s.Operation(ctx, caller, id)
	if err != nil {
		return stored, err
	}
	return s.operate(ctx, caller, Operators, lifecycle.RecordOf(stored), func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		op := c.Operation(id)
		if op == nil {
			return nil, lifecycle.Refuse(status.CodeOperationEnded, "operation %s has already ended", id)
		}
		c.Cancel(s.moment(), op)
		return op, nil
	})
}

// decision changes a record, and returns the operation that the request started or joined.
type decision func(*lifecycle.Cluster) (*lifecycle.Operation, error)

// start is operate for a cluster that must exist.
func (s *Service) start(ctx context.Context, caller Caller, audience Audience, name string, decide decision) (status.Operation, error) {
	return s.operate(ctx, caller, audience, name, func(c *lifecycle.Cluster) (*lifecycle.Operation, error) {
		if !c.Exists() {
			return nil, authz.NoCluster(name)
		}
		return decide(c)
	})
}

// operate commits a decision on a record, if the caller is in the audience and may act on that record.
func (s *Service) operate(ctx context.Context, caller Caller, audience Audience, name string, decide decision) (status.Operation, error) {
	ctx, err := caller.authorize(ctx, audience)
	if err != nil {
		return status.Operation{}, err
	}
	var op *lifecycle.Operation
	_, err = s.update(ctx, name, func(_ *store.Tx, c *lifecycle.Cluster) (err error) {
		if authz.Hidden(caller.Grant, c) {
			return authz.NoCluster(name)
		}
		if err := authz.CheckAccount(caller.Grant, c); err != nil {
			return err
		}
		op, err = decide(c)
		return err
	})
	if err != nil {
		return status.Operation{}, err
	}
	return op.Operation, nil
}
