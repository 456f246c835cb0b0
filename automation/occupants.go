package automation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
)

// occupants describes others' things in some of the cluster's subnets.
func (a *attempt) occupants(ctx context.Context, subnets []lifecycle.Node) (found []string, failure *spec.Failure) {
	if len(subnets) == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, cloudTimeout)
	defer cancel()
	account, failure := a.accountOf(ctx, subnets[0])
	if failure != nil {
		return nil, failure
	}
	ids := make([]string, len(subnets))
	for i, n := range subnets {
		ids[i] = n.ID
	}
	occupants, err := account.Occupants(ctx, ids)
	if err != nil {
		return nil, inspect.Failed(err, spec.PartNetwork, "", "list what is in the subnets")
	}
	nodes := a.state.Nodes()
	for _, o := range occupants {
		if !slices.ContainsFunc(nodes, func(n lifecycle.Node) bool { return strings.HasSuffix(strings.ToLower(n.ID), strings.ToLower(o.ID)) }) {
			found = append(found, fmt.Sprintf("%s %s is in %s", o.Noun, o.ID, o.SubnetID))
		}
	}
	return found, nil
}

// abridged keeps a message readable when a whole cluster's nodes are in the way.
func abridged(items []string) []string {
	const most = 20
	items = slices.Compact(slices.Sorted(slices.Values(items)))
	if len(items) <= most {
		return items
	}
	return append(items[:most], fmt.Sprintf("and %d more", len(items)-most))
}
