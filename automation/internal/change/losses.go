package change

import (
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Baseline is what berth last saw of a cluster. Losses are worked out against it.
type Baseline struct {
	// Existing are the resources in the stack's state.
	Existing []cloud.Resource
	// Applied is the resolved spec of the last up that ran to its end, or nil. AppliedResources are the
	// resources as that up left them.
	Applied          *spec.Resolved
	AppliedResources []cloud.Resource
	// Unfinished is the resolved spec of a run that has not been seen to end, or nil.
	Unfinished *spec.Resolved
	// Vacating names the resources that berth itself may have deleted ahead of their successors.
	Vacating []string
}

// Losses lists what running next would delete or replace, whether or not the unfinished run does all that it
// set out to do.
func (b Baseline) Losses(next *spec.Resolved) []cloud.Loss {
	// Only a repair creates a vanished network or subnet again, so an up replaces nothing on that account.
	resources := b.withVanished(func(resource cloud.Resource) bool {
		return cloud.KindOf(resource.Type).Anchor && !slices.Contains(b.Vacating, resource.Name)
	})
	losses := slices.DeleteFunc(cloud.Losses(resources, next), func(loss cloud.Loss) bool { return !b.exists(loss.Name) })
	if b.Unfinished == nil {
		return losses
	}
	later := cloud.Losses(cloud.Finished(b.Unfinished, resources), next)
	for i, loss := range later {
		if loss.ID == loss.Name {
			later[i].ID = "" // The resource has yet to be created, and its name only stood in for an ID.
		}
	}
	return Join(losses, later)
}

// CausedByDrift picks the losses that running next would not have if the cloud were as the last up left it.
func (b Baseline) CausedByDrift(next *spec.Resolved, losses []cloud.Loss) []cloud.Loss {
	undrifted := b.withVanished(anyResource)
	for i, resource := range undrifted {
		undrifted[i].Boundary = b.appliedBoundary(resource)
		applied := slices.IndexFunc(b.AppliedResources, func(was cloud.Resource) bool {
			return was.Name == resource.Name && was.ID == resource.ID
		})
		if applied >= 0 {
			undrifted[i].Fixed = b.AppliedResources[applied].Fixed
		}
	}
	return b.sparedBy(undrifted, next, losses)
}

// CoveredByRepair picks the losses to which a person consents by asking for a repair. A resource that relied on
// a vanished one no longer works, so it may always be replaced. Any other loss that drift causes is covered only
// once berth has reported it.
func (b Baseline) CoveredByRepair(next *spec.Resolved, losses, reported []cloud.Loss) []cloud.Loss {
	known := slices.DeleteFunc(b.CausedByDrift(next, losses), func(loss cloud.Loss) bool {
		return !slices.ContainsFunc(reported, consentTo(loss).covers)
	})
	return slices.Concat(known, b.sparedBy(b.withVanished(anyResource), next, losses))
}

// sparedBy picks the losses that running next would not have if other resources existed in place of the real ones.
func (b Baseline) sparedBy(other []cloud.Resource, next *spec.Resolved, losses []cloud.Loss) []cloud.Loss {
	remaining := cloud.Losses(other, next)
	foreseen := cloud.Losses(b.Existing, next)
	among := func(list []cloud.Loss, loss cloud.Loss) bool {
		return slices.ContainsFunc(list, func(listed cloud.Loss) bool { return listed.Name == loss.Name })
	}
	return slices.DeleteFunc(slices.Clone(losses), func(loss cloud.Loss) bool { return among(remaining, loss) || !among(foreseen, loss) })
}

func (b Baseline) exists(name string) bool {
	return slices.ContainsFunc(b.Existing, func(resource cloud.Resource) bool { return resource.Name == name })
}

func anyResource(cloud.Resource) bool { return true }

// withVanished lists the existing resources, and the chosen ones among those that have vanished since the last up.
func (b Baseline) withVanished(chosen func(cloud.Resource) bool) []cloud.Resource {
	resources := slices.Clone(b.Existing)
	for _, resource := range b.AppliedResources {
		if chosen(resource) && !b.exists(resource.Name) {
			resources = append(resources, resource)
		}
	}
	return resources
}

// appliedBoundary is the permissions boundary that the last applied spec gave a resource, if any.
func (b Baseline) appliedBoundary(resource cloud.Resource) string {
	if b.Applied == nil || b.Applied.Identity == nil || !resource.Is(cloud.WorkloadRole) || resource.Part != spec.PartIdentity {
		return ""
	}
	return b.Applied.Identity.Boundary
}

// Join returns the losses of both lists, each once.
func Join(losses, more []cloud.Loss) []cloud.Loss {
	joined := slices.Clone(losses)
	for _, loss := range more {
		if !slices.ContainsFunc(joined, func(known cloud.Loss) bool { return consentTo(known) == consentTo(loss) }) {
			joined = append(joined, loss)
		}
	}
	return joined
}

// Describe puts losses into words, with the names of the fittings that go along with them.
func Describe(losses, fittings []cloud.Loss) string {
	var lines, along []string
	for _, loss := range losses {
		lines = append(lines, loss.String())
	}
	for _, fitting := range fittings {
		along = append(along, fitting.Name)
	}
	if len(along) > 0 {
		lines = append(lines, "these go too: "+strings.Join(along, ", "))
	}
	return strings.Join(lines, "; ")
}
