package automation

import (
	"context"
	"errors"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Cluster is a cluster with the version of its spec and labels.
type Cluster struct {
	spec.StoredCluster
	ETag string
}

func view(c *lifecycle.Cluster) Cluster { return Cluster{c.StoredCluster, c.ETag()} }

// Page chooses a part of a list. Cursor is empty for the first.
type Page struct {
	Cursor string
	Limit  int
}

// cut trims a list that was fetched with one item to spare, and returns the cursor of the next page if there is one.
func cut[T any](items []T, page Page, key func(T) string) ([]T, string) {
	if len(items) <= page.Limit {
		return items, ""
	}
	return items[:page.Limit], key(items[page.Limit-1])
}

func (s *Service) record(ctx context.Context, name string) (*lifecycle.Cluster, error) {
	c, err := s.store.Cluster(ctx, name)
	if err == nil && (!c.Exists() || hidden(ctx, c)) {
		err = store.ErrNotFound
	}
	return c, notFound(err, noCluster(name))
}

// Get returns a cluster.
func (s *Service) Get(ctx context.Context, name string) (Cluster, error) {
	c, err := s.record(ctx, name)
	if err != nil {
		return Cluster{}, err
	}
	return Cluster{clusterFor(ctx, c), c.ETag()}, nil
}

// List returns the clusters that match all the Kubernetes label selectors, in the order of their names.
func (s *Service) List(ctx context.Context, selectors []string, page Page) (items []spec.StoredCluster, next string, err error) {
	requirements, err := parseSelectors(selectors)
	if err != nil {
		return nil, "", err
	}
	records, err := s.store.Clusters(ctx, store.Selection{Labels: selector(ctx), Requirements: requirements, After: page.Cursor, Limit: page.Limit + 1})
	items = make([]spec.StoredCluster, len(records))
	for i, c := range records {
		items[i] = clusterFor(ctx, c)
	}
	items, next = cut(items, page, func(c spec.StoredCluster) string { return c.Name })
	return items, next, err
}

// Resources lists what a cluster made and what it borrows.
func (s *Service) Resources(ctx context.Context, name string) ([]status.Resource, error) {
	c, err := s.record(ctx, name)
	if err != nil {
		return nil, err
	}
	return c.Resources(), nil
}

// Operation returns an operation, live or ended.
func (s *Service) Operation(ctx context.Context, id string) (status.Operation, error) {
	op, err := s.operationRecord(ctx, id)
	if err != nil {
		return status.Operation{}, err
	}
	return operationFor(ctx, op), nil
}

func (s *Service) operationRecord(ctx context.Context, id string) (*lifecycle.Operation, error) {
	op, err := s.store.Operation(ctx, id)
	if err == nil && !CallerOf(ctx).Sees(op.Labels) {
		err = store.ErrNotFound
	}
	return op, notFound(err, lifecycle.Refuse(status.CodeNotFound, "there is no operation %q", id))
}

// Operations lists the operations of one cluster, or of all, newest first.
func (s *Service) Operations(ctx context.Context, cluster string, page Page) (items []status.Operation, next string, err error) {
	items = []status.Operation{}
	for before := page.Cursor; len(items) <= page.Limit; {
		batch, err := s.store.Operations(ctx, cluster, before, max(page.Limit+1, 100))
		if err != nil {
			return nil, "", err
		}
		if len(batch) == 0 {
			break
		}
		for _, op := range batch {
			if before = op.ID; CallerOf(ctx).Sees(op.Labels) {
				items = append(items, operationFor(ctx, op))
			}
		}
	}
	items, next = cut(items, page, func(op status.Operation) string { return op.ID })
	return items, next, nil
}

// Wait returns an operation when it has ended, or as it is when until ends.
func (s *Service) Wait(ctx, until context.Context, id string) (status.Operation, error) {
	op, err := s.Operation(ctx, id)
	if err != nil {
		return op, err
	}
	err = s.store.Until(until, op.Cluster, func() (done bool, err error) {
		op, err = s.Operation(ctx, id)
		return !op.State.Live(), err
	})
	if errors.Is(err, until.Err()) {
		return op, nil
	}
	return op, err
}

// Follow passes on an operation's events after a given one, until the last or until ctx ends. It calls
// send at least every second, if need be with no events.
func (s *Service) Follow(ctx context.Context, op status.Operation, after int64, send func([]status.Event) error) error {
	return s.store.Until(ctx, op.Cluster, func() (bool, error) {
		// The state is read first, so that no event can slip in between it and the events.
		current, err := s.operationRecord(ctx, op.ID)
		if err != nil {
			return false, err
		}
		events, err := s.store.Events(ctx, op.ID, after)
		if err != nil {
			return false, err
		}
		if len(events) > 0 {
			after = events[len(events)-1].ID
		}
		return !current.State.Live(), send(eventsFor(ctx, current, events))
	})
}
