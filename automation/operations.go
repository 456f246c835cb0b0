package automation

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Operation returns an operation, live or ended.
func (s *Service) Operation(ctx context.Context, caller Caller, id string) (status.Operation, error) {
	op, err := s.operationRecord(ctx, caller, id)
	if err != nil {
		return status.Operation{}, err
	}
	return authz.OperationFor(caller.Grant, op), nil
}

// operationRecord reads an operation that exists for the caller.
func (s *Service) operationRecord(ctx context.Context, caller Caller, id string) (*lifecycle.Operation, error) {
	if err := Viewers.Admit(caller); err != nil {
		return nil, err
	}
	op, err := s.store.Operation(ctx, id)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("reading operation %s: %w", id, err)
	}
	if err != nil || !caller.Sees(op.Labels) {
		return nil, lifecycle.Refuse(status.CodeNotFound, "there is no operation %q", id)
	}
	return op, nil
}

// Operations lists the operations of one cluster, or of all, newest first.
func (s *Service) Operations(ctx context.Context, caller Caller, cluster string, page Page) (items []status.Operation, next string, err error) {
	if err := Viewers.Admit(caller); err != nil {
		return nil, "", err
	}
	read := func(ctx context.Context, before string, limit int) ([]*lifecycle.Operation, error) {
		return s.store.Operations(ctx, cluster, before, limit)
	}
	records, next, err := newestSeen(ctx, caller, page, read, func(op *lifecycle.Operation) (string, map[string]string) { return op.ID, op.Labels })
	if err != nil {
		return nil, "", fmt.Errorf("listing the operations: %w", err)
	}
	items = make([]status.Operation, len(records))
	for i, op := range records {
		items[i] = authz.OperationFor(caller.Grant, op)
	}
	return items, next, nil
}

// Wait returns an operation when it has ended, or as it is when until ends.
func (s *Service) Wait(ctx, until context.Context, caller Caller, id string) (status.Operation, error) {
	op, err := s.Operation(ctx, caller, id)
	if err != nil {
		return op, err
	}
	err = s.store.Until(until, op.Cluster, func() (done bool, err error) {
		op, err = s.Operation(ctx, caller, id)
		return !op.State.Live(), err
	})
	if err != nil && !errors.Is(err, until.Err()) {
		return op, err
	}
	op.Allowed, err = s.allowedOnOperation(ctx, caller, op)
	return op, err
}

// Follow passes on an operation's events after a given one, until the last or until ctx ends. It calls
// send at least every second, if need be with no events.
func (s *Service) Follow(ctx context.Context, caller Caller, op status.Operation, after int64, send func([]status.Event) error) error {
	if err := Viewers.Admit(caller); err != nil {
		return err
	}
	return s.store.Until(ctx, op.Cluster, func() (bool, error) {
		// The state is read first, so that no event can slip in between it and the events.
		current, err := s.operationRecord(ctx, caller, op.ID)
		if err != nil {
			return false, err
		}
		events, err := s.store.Events(ctx, op.ID, after)
		if err != nil {
			return false, fmt.Errorf("reading the events: %w", err)
		}
		if len(events) > 0 {
			after = events[len(events)-1].ID
		}
		return !current.State.Live(), send(authz.EventsFor(caller.Grant, current, events))
	})
}
