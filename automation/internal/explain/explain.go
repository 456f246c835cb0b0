// Package explain says in plain words what a change to a cluster would mean. It is pure.
package explain

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Change leads from one resolved spec to another. Before is nil for a cluster that has never been applied.
type Change struct {
	Before, After *spec.Resolved
	// Unfinished are the ups that have begun since Before, and may have granted what After takes back.
	Unfinished []*spec.Resolved
	Steps      []status.Step
	Losses     []cloud.Loss
	// Rejected are the connections that the change ends. Additions are others' grants and the strays that it leaves.
	Rejected  []Connection
	Additions []status.Drift
	// Drift is what the last drift check found.
	Drift []status.Drift
}

// Connection is someone else's endpoint to one of the cluster's services.
type Connection struct {
	Endpoint, Account, Service string
}

// Effects lists what the change means, the gravest first.
func (c Change) Effects() []status.Effect {
	return slices.Concat(c.cuts(), c.losses(), c.adoptions(), c.access(), c.restored(), c.surveyed(), c.costs())
}

func (c Change) surveyed() (effects []status.Effect) {
	for _, connection := range c.Rejected {
		effects = append(effects, effect(status.EffectAccessLost,
			"endpoint %s is cut off from %s, since %s is not allowed there", connection.Endpoint, connection.Service, connection.Account))
	}
	for _, addition := range c.Additions {
		effects = append(effects, effect(status.EffectAdded, "%s; this change leaves that, and a repair removes it", addition.Message))
	}
	return effects
}

func effect(kind, format string, args ...any) status.Effect {
	return status.Effect{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

func (c Change) cuts() (effects []status.Effect) {
	if c.Before == nil {
		return nil
	}
	for _, service := range c.Before.Services {
		link, subject := cloud.LinkName(service.Name), "the private link "+service.Name
		if slices.Contains(service.Records, "api") {
			subject = "the API server's private link (" + service.Name + ")"
		}
		lost := slices.IndexFunc(c.Losses, func(l cloud.Loss) bool {
			return l.Name == link.Endpoint() || l.Name == link.Service() || l.Name == link.LoadBalancer()
		})
		switch {
		case !slices.ContainsFunc(c.After.Services, func(s spec.ResolvedService) bool { return s.Name == service.Name }):
			effects = append(effects, effect(status.EffectLinkCut, "%s is removed, and whoever uses it is cut off", subject))
		case lost >= 0:
			effects = append(effects, effect(status.EffectLinkCut, "%s is cut until its %s has been replaced", subject, cloud.KindOf(c.Losses[lost].Type).Noun))
		case slices.ContainsFunc(c.Losses, func(l cloud.Loss) bool {
			return l.Is(cloud.TargetGroup) && l.Name == link.Of("targets", strconv.Itoa(service.Port))
		}):
			effects = append(effects, effect(status.EffectLinkCut, "%s is cut until the cluster has registered its targets in a new target group", subject))
		}
	}
	return effects
}

func (c Change) losses() []status.Effect {
	var subnets, others []status.Effect
	for _, loss := range c.Losses {
		if loss.IsSubnet() && loss.Goes() {
			subnets = append(subnets, effect(status.EffectSubnetRemoved, "%s", loss))
		} else {
			others = append(others, effect(status.EffectLoss, "%s", loss))
		}
	}
	if c.Before == nil {
		return append(subnets, others...)
	}
	for _, was := range c.Before.Network.Subnets {
		if !was.Owned() && !usesSubnet(c.After, was.ID) {
			subnets = append(subnets, effect(status.EffectSubnetRemoved, "the borrowed subnet %s is no longer the cluster's, and stays in place", was.ID))
		}
	}
	return append(subnets, others...)
}

func usesSubnet(r *spec.Resolved, id string) bool {
	for _, subnet := range r.Network.Subnets {
		if strings.EqualFold(subnet.ID, id) {
			return true
		}
	}
	return false
}

func (c Change) costs() (effects []status.Effect) {
	free := map[string]bool{}
	for _, planned := range cloud.Inventory(c.After) {
		free[planned.Name] = planned.Free
	}
	added := map[string][]string{}
	for _, step := range c.Steps {
		if step.Op == status.OpCreate && cloud.KindOf(step.Type).Hourly && !free[step.Name] {
			added[step.Type] = append(added[step.Type], step.Name)
		}
	}
	for _, typ := range slices.Sorted(maps.Keys(added)) {
		effects = append(effects, effect(status.EffectCost, "billed by the hour: %d more × %s (%s)", len(added[typ]), cloud.KindOf(typ).Noun, strings.Join(added[typ], ", ")))
	}
	return effects
}
