package automation

import (
	"context"
	"fmt"
	"strings"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/picture"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// maxSearchWords keeps a query within what both databases take. A pasted error message fits.
const maxSearchWords = 100

// FleetQuery narrows the list of the fleet.
type FleetQuery struct {
	Selectors []string
	// Search holds words, each of which must be in what the list shows of a cluster.
	Search string
	// Health is empty for any.
	Health status.Health
}

// Fleet counts the clusters by health, and lists a page of them, the gravest first.
func (s *Service) Fleet(ctx context.Context, caller Caller, query FleetQuery, page Page) (fleet status.Fleet, err error) {
	if err := Viewers.Admit(caller); err != nil {
		return fleet, err
	}
	selection, err := query.selection(caller, page)
	if err != nil {
		return fleet, err
	}
	fleet.Total, fleet.Unlisted, err = s.store.CountClusters(ctx, selection.Requirements)
	if err != nil {
		return fleet, fmt.Errorf("counting the clusters: %w", err)
	}
	fleet.Counts, err = s.store.CountHealths(ctx, selection)
	if err != nil {
		return fleet, fmt.Errorf("counting the clusters by health: %w", err)
	}
	items, err := s.store.Healths(ctx, selection)
	if err != nil {
		return fleet, fmt.Errorf("listing the clusters by health: %w", err)
	}
	items, next := cut(items, page, func(c status.ClusterHealth) string { return string(c.Health) + "." + c.Name })
	fleet.Items = items
	if next != "" {
		fleet.NextCursor = &next
	}
	return fleet, nil
}

func (q FleetQuery) selection(caller Caller, page Page) (store.HealthSelection, error) {
	requirements, err := parseSelectors(q.Selectors)
	health, name, _ := strings.Cut(page.Cursor, ".")
	selection := store.HealthSelection{
		Requirements: append(authz.Visible(caller.Grant), requirements...), Words: store.SearchWords(q.Search), Health: q.Health,
		AfterHealth: status.Health(health), AfterName: name, Limit: page.Limit + 1,
	}
	switch {
	case page.Cursor != "" && selection.AfterHealth.Rank() < 0:
		return selection, lifecycle.Refuse(status.CodeBadRequest, "the cursor is not of this list; give the nextCursor of the page before")
	case len(selection.Words) > maxSearchWords:
		return selection, lifecycle.Refuse(status.CodeBadRequest, "search has %d words; give %d at most", len(selection.Words), maxSearchWords)
	}
	return selection, err
}

// Picture describes the cloud under a cluster as berth last saw it.
func (s *Service) Picture(ctx context.Context, caller Caller, name string) (status.Picture, error) {
	c, err := s.record(ctx, caller, name)
	if err != nil {
		return status.Picture{}, err
	}
	c.StoredCluster = authz.ClusterFor(caller.Grant, c)
	drawn := picture.Of(c)
	drawn.Allowed = caller.allowedOnCluster(c)
	return drawn, nil
}
