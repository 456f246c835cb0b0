package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// stray is a resource that bears the cluster's mark but is not in its stack, such as the outcome of a create
// that showed in the cloud only after recovery had given up on it.
type stray struct {
	inspect.Marked
	provider spec.Purpose
}

// node has a name of its own, since the stack may have another resource under the name in the mark.
func (s stray) node() lifecycle.Node {
	return lifecycle.Node{Resource: cloud.Resource{Type: s.Type, Name: "stray-" + names.Hash(s.Type, s.ID), ID: s.ID}, Provider: s.provider}
}

func (s stray) drift() status.Drift {
	return status.Drift{Type: s.Type, Name: s.Name, ID: s.ID, Kind: status.DriftAdded, Message: fmt.Sprintf(
		"%s %s bears the mark of this cluster's %s, but is not in its stack", cloud.KindOf(s.Type).Noun, s.ID, s.Name)}
}

func strayNodes(strays []stray) (nodes []lifecycle.Node) {
	for _, s := range strays {
		nodes = append(nodes, s.node())
	}
	return nodes
}

// searchStrays searches for the cluster's mark with each set of credentials that the stack has used, but the hub's, and for
// the results of untraced creates.
func (a *attempt) searchStrays(ctx context.Context) (found []stray, failed Failures) {
	ctx, cancel := forCloud(ctx)
	defer cancel()
	accesses := a.state.Accesses()
	own := a.ownedIDs()
	// What an adoption has marked is not the cluster's to delete until that adoption has finished.
	unadopted := func(id string) bool {
		return slices.ContainsFunc(a.owned().Adopting, func(takeover lifecycle.Takeover) bool { return strings.EqualFold(takeover.ID, id) }) ||
			slices.ContainsFunc(a.in.Pending(), func(named spec.AdoptedID) bool { return strings.EqualFold(named.ID, id) })
	}
	add := func(s stray) {
		if !own[strings.ToLower(s.ID)] && !unadopted(s.ID) && !slices.ContainsFunc(found, func(other stray) bool { return other.ID == s.ID }) {
			found = append(found, s)
		}
	}
	for _, purpose := range []spec.Purpose{spec.ForCluster, spec.ForEndpoints, spec.ForDNS, spec.ForServices, spec.ForZones} {
		access, declared := accesses[purpose]
		if !declared {
			continue
		}
		account, failure := a.accounts.Open(ctx, purpose, access)
		if failure != nil {
			// The owner of another account may end berth's access once the cluster has nothing there.
			if purpose == spec.ForCluster || slices.ContainsFunc(a.state.Nodes(), func(n lifecycle.Node) bool { return n.Provider == purpose }) {
				failed = failed.with(*failure)
			}
			continue
		}
		marked, err := account.Marked(ctx, a.inspector.MarkFor(a.in.UID, cloud.Defaulted(a.in.Name, a.in.Spec), access))
		if err != nil {
			failed = failed.with(*inspect.Failed(err, spec.PartNetwork, "", "look for resources with the cluster's mark in "+access.Account))
		}
		for _, m := range marked {
			add(stray{Marked: m, provider: purpose})
		}
	}
	for _, create := range a.owned().Run.Untraced {
		late, failure := a.lateResults(ctx, create)
		if failure != nil {
			failed = failed.with(*failure)
		}
		for _, s := range late {
			add(s)
		}
	}
	return found, failed
}

// lateResults searches again for what an untraced create made. That finds what the search for the mark cannot: kinds
// that take no mark, resources in the hub's account, and names that the spec no longer has.
func (a *attempt) lateResults(ctx context.Context, create lifecycle.Create) (late []stray, _ *cloud.Failure) {
	n := a.state.Node(create)
	if _, declared := a.state.Accesses()[n.Provider]; !declared {
		return nil, nil // The stack no longer has a way into that account.
	}
	account, failure := a.accountOf(ctx, n)
	if failure != nil {
		return nil, nil //nolint:nilerr // Wherever the cluster still has resources, other reads report that.
	}
	ids, _, err := inspect.Find(ctx, account, a.queryFor(create), nil)
	if err != nil {
		return nil, inspect.Failed(err, n.Part, n.Name, "look for "+cloud.KindOf(n.Type).Noun+" "+n.Name)
	}
	for _, id := range ids {
		late = append(late, stray{Marked: inspect.Marked{Type: n.Type, Name: n.Name, ID: id}, provider: n.Provider})
	}
	return late, nil
}

// adoptStrays takes strays into the state, from where they can be deleted in order. It returns their URNs.
func (a *attempt) adoptStrays(ctx context.Context, strays []stray) (urns []string, err error) {
	if len(strays) == 0 {
		return nil, nil
	}
	for _, s := range strays {
		if err := a.warn("%s; it is deleted as %s", s.drift().Message, s.node().Name); err != nil {
			return nil, err
		}
		urns = append(urns, a.state.AdoptStray(s.node()))
	}
	if err := a.save(); err != nil {
		return urns, err
	}
	if err := a.refreshURNs(ctx, urns); err != nil {
		return urns, err
	}
	a.state.OrderStrays(urns)
	return urns, a.save()
}

// removeStrays deletes strays for a repair. The strays that it cannot delete leave the state again, since the next up
// would take them for resources that the spec drops.
func (a *attempt) removeStrays(ctx context.Context, strays []stray) error {
	if err := a.checkUnobstructed(ctx, strayNodes(strays)); err != nil {
		return err
	}
	urns, err := a.adoptStrays(ctx, strays)
	if err == nil {
		err = a.deleteAhead(ctx, func(n lifecycle.Node) bool { return slices.Contains(urns, n.URN) })
	}
	if err == nil {
		return nil
	}
	a.state.Forget(urns...)
	if err := a.save(); err != nil {
		return err
	}
	if err := a.noteRecovery(nil, nil); err != nil {
		return err
	}
	return err
}
