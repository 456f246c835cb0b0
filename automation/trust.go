package automation

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/berth-infra/berth/automation/internal/explain"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Trust lists whom a cluster's roles and private links let in.
func (s *Service) Trust(ctx context.Context, caller Caller, name string) (status.Trust, error) {
	c, err := s.record(ctx, caller, name)
	if err != nil {
		return status.Trust{}, err
	}
	return trustOf(c), nil
}

func trustOf(c *lifecycle.Cluster) status.Trust {
	if c.Applied == nil {
		return explain.Trust(nil, nil)
	}
	trust := explain.Trust(c.Applied.Resolved, c.Status.Drift)
	trust.InboundRules = c.InboundRules
	trust.CheckedAt = c.CheckedAt()
	return trust
}

// TrustQuery narrows the trust of the fleet.
type TrustQuery struct {
	Selectors []string
	// Policy keeps only the roles that have this managed policy or Azure role.
	Policy string
}

// errPageFull ends a walk over the clusters.
var errPageFull = errors.New("the page is full")

// FleetTrust lists whom each cluster lets in, by name. A page's limit counts clusters.
func (s *Service) FleetTrust(ctx context.Context, caller Caller, query TrustQuery, page Page) (items []status.ClusterTrust, next string, err error) {
	if err := Viewers.Admit(caller); err != nil {
		return nil, "", err
	}
	requirements, err := parseSelectors(query.Selectors)
	if err != nil {
		return nil, "", err
	}
	items = []status.ClusterTrust{}
	listed := 0
	err = s.store.EachClusterAfter(ctx, append(visibleTo(caller), requirements...), page.Cursor, func(c *lifecycle.Cluster) error {
		entries := trustEntries(c, query.Policy)
		if len(entries) == 0 {
			return nil
		}
		if listed == page.Limit {
			next = items[len(items)-1].Cluster
			return errPageFull
		}
		listed++
		items = append(items, entries...)
		return nil
	})
	if err != nil && !errors.Is(err, errPageFull) {
		return nil, "", fmt.Errorf("listing the clusters: %w", err)
	}
	return items, next, nil
}

// trustEntries has what the applied spec grants, and what a change that has not finished may have granted beyond that.
func trustEntries(c *lifecycle.Cluster, policy string) (entries []status.ClusterTrust) {
	applied := explain.Reaching(trustOf(c), policy)
	if len(applied.Roles)+len(applied.Links) > 0 {
		entries = append(entries, status.ClusterTrust{Cluster: c.Name, Trust: applied})
	}
	begun := explain.Reaching(explain.Trust(c.Resolved, c.Status.Drift), policy)
	begun.Roles = beyond(begun.Roles, applied.Roles)
	begun.Links = beyond(begun.Links, applied.Links)
	if len(begun.Roles)+len(begun.Links) > 0 {
		entries = append(entries, status.ClusterTrust{Cluster: c.Name, Unfinished: true, Trust: begun})
	}
	return entries
}

func beyond[T any](items, known []T) []T {
	return slices.DeleteFunc(items, func(item T) bool {
		return slices.ContainsFunc(known, func(other T) bool { return reflect.DeepEqual(item, other) })
	})
}
