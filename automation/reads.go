package automation

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/authz"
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

// newestSeen returns a page of the records that the caller sees, from a list that is in the order of its IDs, newest first.
func newestSeen[T any](ctx context.Context, caller Caller, page Page,
	read func(ctx context.Context, before string, limit int) ([]T, error), describe func(T) (id string, labels map[string]string),
) (seen []T, next string, err error) {
	for before := page.Cursor; len(seen) <= page.Limit; {
		batch, err := read(ctx, before, max(page.Limit+1, 100))
		if err != nil {
			return nil, "", err
		}
		if len(batch) == 0 {
			break
		}
		for _, record := range batch {
			id, labels := describe(record)
			before = id
			if caller.Sees(labels) {
				seen = append(seen, record)
			}
		}
	}
	seen, next = cut(seen, page, func(record T) string {
		id, _ := describe(record)
		return id
	})
	return seen, next, nil
}

// record reads a cluster that exists for the caller.
func (s *Service) record(ctx context.Context, caller Caller, name string) (*lifecycle.Cluster, error) {
	if err := Viewers.Admit(caller); err != nil {
		return nil, err
	}
	c, err := s.store.Cluster(ctx, name)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil, lifecycle.NoCluster(name)
	case err != nil:
		return nil, fmt.Errorf("reading cluster %s: %w", name, err)
	case authz.Hidden(caller.Grant, c):
		return nil, authz.NotSeen(name)
	}
	return c, nil
}

// Get returns a cluster.
func (s *Service) Get(ctx context.Context, caller Caller, name string) (Cluster, error) {
	c, err := s.record(ctx, caller, name)
	if err != nil {
		return Cluster{}, err
	}
	return Cluster{authz.ClusterFor(caller.Grant, c), c.ETag()}, nil
}

// List returns the clusters that match all the Kubernetes label selectors, in the order of their names.
func (s *Service) List(ctx context.Context, caller Caller, selectors []string, page Page) (items []spec.StoredCluster, next string, err error) {
	if err := Viewers.Admit(caller); err != nil {
		return nil, "", err
	}
	requirements, err := parseSelectors(selectors)
	if err != nil {
		return nil, "", err
	}
	records, err := s.store.Clusters(ctx, store.Selection{Requirements: append(authz.Visible(caller.Grant), requirements...), After: page.Cursor, Limit: page.Limit + 1})
	if err != nil {
		return nil, "", fmt.Errorf("listing the clusters: %w", err)
	}
	items = make([]spec.StoredCluster, len(records))
	for i, c := range records {
		items[i] = authz.ClusterFor(caller.Grant, c)
	}
	items, next = cut(items, page, func(c spec.StoredCluster) string { return c.Name })
	return items, next, nil
}

// Resources lists what a cluster made and what it borrows.
func (s *Service) Resources(ctx context.Context, caller Caller, name string) ([]status.Resource, error) {
	c, err := s.record(ctx, caller, name)
	if err != nil {
		return nil, err
	}
	return c.Resources(), nil
}
