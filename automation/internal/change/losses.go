package change

import (
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/spec"
)

// Baseline is what berth last saw of a cluster. Losses are worked out against it.
type Baseline struct {
	// Existing are the resources in the stack's state.
	Existing []spec.Standing
	// Applied is the resolved spec of the last up that ran to its end, or nil. AppliedResources are the
	// resources as that up left them.
	Applied          *spec.Resolved
	AppliedResources []spec.Standing
	// Unfinished is the resolved spec of a run that has not been seen to end, or nil.
	Unfinished *spec.Resolved
	// Vacating names the resources that berth itself may have deleted ahead of their successors.
	Vacating []string
}

// Losses lists what running next would delete or replace, whether or not the unfinished run does all that it
// set out to do.
func (b Baseline) Losses(next *spec.Resolved) []spec.Loss {
	// Only a repair creates a vanished network or subnet again, so an up replaces nothing on that account.
	resources := b.withVanished(func(resource spec.Standing) bool {
		return spec.Kinds[resource.Type].Anchor && !slices.Contains(b.Vacating, resource.Name)
	})
	losses := slices.DeleteFunc(spec.Losses(resources, next), func(loss spec.Loss) bool { return !b.exists(loss.Name) })
	if b.Unfinished == nil {
		return losses
	}
	later := spec.Losses(b.Unfinished.Finished(resources), next)
	for i, loss := range later {
		if loss.ID == loss.Name {
			later[i].ID = "" // The resource has yet to be created, and its name only stood in for an ID.
		}
	}
	return Join(losses, later)
}

// CausedByDrift picks the losses that running next would not have if the cloud were as the last up left it.
func (b Baseline) CausedByDrift(next *spec.Resolved, losses []spec.Loss) []spec.Loss {
	undrifted := b.withVanished(anyResource)
	for i, resource := range undrifted {
		undrifted[i].Boundary = b.appliedBoundary(resource)
		applied := slices.IndexFunc(b.AppliedResources, func(was spec.Standing) bool {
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
func (b Baseline) CoveredByRepair(next *spec.Resolved, losses, reported []spec.Loss) []spec.Loss {
	known := slices.DeleteFunc(b.CausedByDrift(next, losses), func(loss spec.Loss) bool {
		return !slices.ContainsFunc(reported, consentTo(loss).covers)
	})
	return slices.Concat(known, b.sparedBy(b.withVanished(anyResource), next, losses))
}

// sparedBy picks the losses that running next would not have if other resources existed in place of the real ones.
func (b Baseline) sparedBy(other []spec.Standing, next *spec.Resolved, losses []spec.Loss) []spec.Loss {
	remaining := spec.Losses(other, next)
	foreseen := spec.Losses(b.Existing, next)
	among := func(list []spec.Loss, loss spec.Loss) bool {
		return slices.ContainsFunc(list, func(listed spec.Loss) bool { return listed.Name == loss.Name })
	}
	return slices.DeleteFunc(slices.Clone(losses), func(loss spec.Loss) bool { return among(remaining, loss) || !among(foreseen, loss) })
}

func (b Baseline) exists(name string) bool {
	return slices.ContainsFunc(b.Existing, func(resource spec.Standing) bool { return resource.Name == name })
}

func anyResource(spec.Standing) bool { return true }

// withVanished lists the existing resources, and the chosen ones among those that have vanished since the last up.
func (b Baseline) withVanished(chosen func(spec.Standing) bool) []spec.Standing {
	resources := slices.Clone(b.Existing)
	for _, resource := range b.AppliedResources {
		if chosen(resource) && !b.exists(resource.Name) {
			resources = append(resources, resource)
		}
	}
	return resources
}

// appliedBoundary is the permissions boundary that the last applied spec gave a resource, if any.
func (b Baseline) appliedBoundary(resource spec.Standing) string {
	if b.Applied == nil || b.Applied.Identity == nil || resource.Type != spec.TypeRole || resource.Part != spec.PartIdentity {
		return ""
	}
	return b.Applied.Identity.Boundary
}

// Join returns the losses of both lists, each once.
func Join(losses, more []spec.Loss) []spec.Loss {
	joined := slices.Clone(losses)
	for _, loss := range more {
		if !slices.ContainsFunc(joined, func(known spec.Loss) bool { return consentTo(known) == consentTo(loss) }) {
			joined = append(joined, loss)
		}
	}
	return joined
}

// Describe puts losses into words, with the names of the fittings that go along with them.
func Describe(losses, fittings []spec.Loss) string {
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
