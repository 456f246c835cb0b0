package automation

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth-infra/berth/automation/internal/authz"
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
		return explain.WithUnfinished(explain.Trust(nil, nil), c.Unfinished(), c.Status.Drift)
	}
	trust := explain.Trust(c.Applied.Resolved, c.Status.Drift)
	trust.InboundRules = c.InboundRules
	trust.CheckedAt = c.CheckedAt()
	return explain.WithUnfinished(trust, c.Unfinished(), c.Status.Drift)
}

// TrustQuery narrows the trust of the fleet.
type TrustQuery struct {
	Selectors []string
	// Policy keeps only the roles that have this managed policy or Azure role.
	Policy string
}

// errPageFull ends a walk over the clusters.
var errPageFull = errors.New("the page is full")

// FleetTrust lists whom each cluster lets in, by name.
func (s *Service) FleetTrust(ctx context.Context, caller Caller, query TrustQuery, page Page) (items []status.ClusterTrust, next string, err error) {
	if err := Viewers.Admit(caller); err != nil {
		return nil, "", err
	}
	requirements, err := parseSelectors(query.Selectors)
	if err != nil {
		return nil, "", err
	}
	items = []status.ClusterTrust{}
	err = s.store.EachClusterAfter(ctx, append(authz.Visible(caller.Grant), requirements...), page.Cursor, func(c *lifecycle.Cluster) error {
		trust := explain.Reaching(trustOf(c), query.Policy)
		if len(trust.Roles)+len(trust.Links)+len(trust.UnfinishedRoles)+len(trust.UnfinishedLinks) == 0 {
			return nil
		}
		if len(items) == page.Limit {
			next = items[len(items)-1].Cluster
			return errPageFull
		}
		items = append(items, status.ClusterTrust{Cluster: c.Name, Trust: trust})
		return nil
	})
	if err != nil && !errors.Is(err, errPageFull) {
		return nil, "", fmt.Errorf("listing the clusters: %w", err)
	}
	return items, next, nil
}
