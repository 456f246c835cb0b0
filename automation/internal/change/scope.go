package change

import (
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Scope is how much of the cloud a request to store a spec may touch. An up of the whole spec also undoes
// whatever someone has changed by hand, so a request that asks for less gets less.
type Scope int

// The scopes, narrowest first.
const (
	// NoWork starts nothing. Whatever the cluster was doing or waiting for goes on.
	NoWork Scope = iota
	// TagsAtMost changes the Kubernetes objects, and the tags if the request does.
	TagsAtMost
	// WholeSpec runs the providers on every resource.
	WholeSpec
)

// Difference is how far two specs of one cluster are apart.
type Difference int

// The differences, smallest first. Each may include the smaller ones.
const (
	// Same specs are equivalent once their defaults are filled in.
	Same Difference = iota
	// InPolicies is a difference in how berth treats the cluster, such as a pause.
	InPolicies
	// InTags is a difference in tags, or in the fields that reach only Kubernetes.
	InTags
	// InResources is any other difference.
	InResources
)

// Compare tells how two specs of the named cluster differ.
func Compare(name string, old, next spec.Spec) Difference {
	switch {
	case cloud.Equivalent(name, old, next):
		return Same
	case cloud.Equivalent(name, old.WithoutPolicies(), next.WithoutPolicies()):
		return InPolicies
	case cloud.Equivalent(name, resourcesOnly(old), resourcesOnly(next)):
		return InTags
	}
	return InResources
}

// resourcesOnly leaves out of a spec its tags, and the fields that reach no cloud.
func resourcesOnly(s spec.Spec) spec.Spec {
	s.Tags = nil
	s.Kubernetes = spec.Kubernetes{}
	s.LoadBalancerController = false
	return s.WithoutPolicies()
}

// Request is what the scope depends on in a request.
type Request struct {
	// Difference is that between the stored spec and the requested one.
	Difference Difference
	// Relabels is true if the request changes the labels.
	Relabels bool
	// Paused is true if the requested spec pauses the cluster.
	Paused bool
	// Consents is true if the request accepts losses for which an earlier up stopped.
	Consents bool
}

// Progress is what the scope depends on in a cluster: how far its stored spec has been carried out.
type Progress struct {
	// Ready is true if the last up of the stored spec succeeded in every part.
	Ready bool
	// Applying is true while an operation that runs the providers is queued or running.
	Applying bool
	// OnlyTagsPending is true if the cluster was ready, and every change since had the scope TagsAtMost.
	OnlyTagsPending bool
	// FleetTagsPending is true if the cloud lacks the fleet's tags that the cluster is to have.
	FleetTagsPending bool
	// Outdated is true if an up of the applied spec is known to have something to do.
	Outdated bool
}

// ScopeOf decides how much a request may do to a cluster.
func ScopeOf(r Request, p Progress) Scope {
	// Sending the stored cluster again is how a person asks berth to finish or to redo its work.
	repeated := r.Difference == Same && !r.Relabels
	policiesAtMost := r.Difference <= InPolicies
	switch {
	case repeated && p.OnlyTagsPending && !p.Applying:
		return TagsAtMost
	case repeated && (!p.Ready || p.Outdated && !r.Paused):
		return WholeSpec
	case policiesAtMost && r.Consents:
		return WholeSpec
	case r.Difference == Same:
		return NoWork
	case policiesAtMost && (!p.Ready || p.Applying || p.FleetTagsPending):
		return NoWork
	case r.Difference <= InTags && (p.Ready || p.OnlyTagsPending) && !p.Applying:
		return TagsAtMost
	}
	return WholeSpec
}
