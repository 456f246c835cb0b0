package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// obstacle is something of others' that stands in the way of deleting one of the cluster's resources.
type obstacle struct {
	host cloud.Resource
	// text names no other cluster, since whoever reads it may be confined to this cluster. unabridged has the names.
	text, unabridged string
}

// inUse is the failure of work that obstacles stand in the way of.
func inUse(obstacles []obstacle, remedy string) *cloud.Failure {
	var texts, unabridged []string
	for _, o := range obstacles {
		texts = append(texts, o.text)
		unabridged = append(unabridged, o.unabridged)
	}
	failure := &cloud.Failure{Code: status.ReasonInUse, Part: obstacles[0].host.Part, Resource: obstacles[0].host.Name}
	failure.Message = strings.Join(cloud.Abridged(texts), "; ") + "; " + remedy
	if !slices.Equal(texts, unabridged) {
		failure.Unabridged = strings.Join(cloud.Abridged(unabridged), "; ") + "; " + remedy
	}
	return failure
}

func plainObstacle(host cloud.Resource, text string) obstacle {
	return obstacle{host: host, text: text, unabridged: text}
}

// checkUnobstructed fails if others rely on resources that a change is to delete, or have put things in them.
func (a *attempt) checkUnobstructed(ctx context.Context, toDelete []lifecycle.Node) error {
	obstacles, err := a.obstacles(ctx, toDelete, func(attachment) bool { return true })
	if err != nil || len(obstacles) == 0 {
		return err
	}
	return inUse(obstacles, "nothing was deleted, so remove them or keep what they use in the spec")
}

// obstacles lists the borrowers, the occupants and those dependents that matter of some resources.
func (a *attempt) obstacles(ctx context.Context, toDelete []lifecycle.Node, matters func(attachment) bool) ([]obstacle, error) {
	var found []obstacle
	var unborrowed []lifecycle.Node
	for _, n := range toDelete {
		borrowers, err := a.borrowers(n.Resource)
		if err != nil {
			return nil, err
		}
		// What a borrower has attached, such as its roles, may bear a name that the reader must not learn.
		if len(borrowers) == 0 {
			unborrowed = append(unborrowed, n)
		}
		found = append(found, borrowers...)
	}
	occupants, err := a.occupants(ctx, toDelete)
	if err != nil {
		return nil, err
	}
	dependents, failed := a.attachedTo(ctx, unborrowed, inspect.Account.Dependents)
	if len(failed) > 0 {
		return nil, failed
	}
	for _, dependent := range dependents {
		if matters(dependent) && !hasID(toDelete, dependent.ID) {
			found = append(found, dependent.obstacle())
		}
	}
	return append(found, occupants...), nil
}

func (t attachment) obstacle() obstacle {
	verb := "relies on"
	if t.Contained {
		verb = "is in"
	}
	return plainObstacle(t.host.Resource, fmt.Sprintf("%s %s %s", t, verb, t.hostName()))
}

// hasID reports whether an ID, as an occupant or a dependent gives it, is that of one of the nodes.
func hasID(nodes []lifecycle.Node, id string) bool {
	return slices.ContainsFunc(nodes, func(n lifecycle.Node) bool {
		return strings.EqualFold(n.ID, id) || n.Kind().KnownBySuffix && strings.HasSuffix(n.ID, "/"+id)
	})
}

// borrowers has an obstacle if other clusters borrow a resource.
func (a *attempt) borrowers(s cloud.Resource) ([]obstacle, error) {
	clusters, err := a.Fleet.Borrowers(a.Record.Context(), a.in.Name, s.Handles()...)
	if len(clusters) == 0 {
		return nil, err
	}
	text := fmt.Sprintf("%s %s is borrowed by ", cloud.KindOf(s.Type).Noun, s.ID)
	return []obstacle{{host: s, text: text + "another cluster", unabridged: text + "cluster " + strings.Join(clusters, " and ")}}, nil
}

// occupants lists others' resources in the subnets among some resources.
func (a *attempt) occupants(ctx context.Context, toDelete []lifecycle.Node) ([]obstacle, error) {
	subnets := slices.DeleteFunc(slices.Clone(toDelete), func(n lifecycle.Node) bool { return !n.IsSubnet() })
	if len(subnets) == 0 {
		return nil, nil
	}
	ctx, cancel := forCloud(ctx)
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
	var found []obstacle
	ours := slices.Concat(a.state.Nodes(), toDelete)
	for _, o := range occupants {
		if !hasID(ours, o.ID) {
			subnet := subnets[max(slices.Index(ids, o.SubnetID), 0)]
			found = append(found, plainObstacle(subnet.Resource, fmt.Sprintf("%s %s is in %s", o.Noun, o.ID, o.SubnetID)))
		}
	}
	return found, nil
}
