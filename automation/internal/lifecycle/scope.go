package lifecycle

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// scope is how much of the cloud a request to store a spec may touch. An up of the whole spec also undoes
// whatever someone has changed by hand, so a request that asks for less gets less.
type scope int

const (
	// nothingNew starts no work. Whatever the cluster was doing or waiting for goes on.
	nothingNew scope = iota
	// tagsAtMost changes tags, if the request does, and the Kubernetes objects.
	tagsAtMost
	wholeSpec
)

func (c *Cluster) scopeOf(next spec.Spec, relabelled, consenting bool) scope {
	if c.Generation == 0 {
		return wholeSpec
	}
	unchanged := spec.Equivalent(c.Name, c.Spec, next)
	policiesOnly := spec.Equivalent(c.Name, c.Spec.WithoutPolicies(), next.WithoutPolicies())
	converging := c.live(func(op *Operation) bool { return op.converges() && !op.RecordOnly }) != nil
	ready := c.Converged && len(c.Failures) == 0
	switch {
	case unchanged && !relabelled && c.Narrow && !converging:
		return tagsAtMost
	case unchanged && !relabelled && (!ready || c.outdated() && !next.Paused):
		return wholeSpec
	case policiesOnly && consenting && len(c.Shown) > 0:
		return wholeSpec
	case unchanged, policiesOnly && (!ready || converging || !c.tagged(c.Platform.Tags)):
		return nothingNew
	case (ready || c.Narrow) && !converging && spec.Equivalent(c.Name, forCloud(c.Spec), forCloud(next)):
		return tagsAtMost
	}
	return wholeSpec
}

// AsksNothing reports whether storing a cluster would change only labels or policies, and start no work.
func (c *Cluster) AsksNothing(next spec.Cluster) bool {
	relabelled := !maps.Equal(c.Labels, next.Labels)
	return c.Exists() && (relabelled || !spec.Equivalent(c.Name, c.Spec, next.Spec)) && c.scopeOf(next.Spec, relabelled, false) == nothingNew
}

// forCloud leaves out of a spec its tags, and the fields that reach no cloud.
func forCloud(s spec.Spec) spec.Spec {
	s.Tags = nil
	s.Kubernetes = spec.Kubernetes{}
	s.LoadBalancerController = false
	return s.WithoutPolicies()
}

// GroundApplied reports whether the last up that began also ran to its end, and the spec asks no more of the cloud
// than that up gave, tags aside.
func (c *Cluster) GroundApplied() bool {
	return c.Applied != nil && spec.Equivalent(c.Name, forCloud(c.Applied.Spec), forCloud(c.Spec)) &&
		reflect.DeepEqual(c.Resolved.Network, c.Applied.Resolved.Network)
}

// outdated reports whether an up of the applied spec is known to have something to do.
func (c *Cluster) outdated() bool {
	return slices.ContainsFunc(c.Status.Drift, undoneByUp) || c.Applied.Resolved.PresetRevision != c.Spec.Defaulted(c.Name).PresetRevision()
}

// carryOver hands the work in progress on to a new generation that differs only in how berth treats the cluster.
func (c *Cluster) carryOver() {
	for _, op := range c.Live {
		if op.Generation == c.Generation-1 {
			op.Generation = c.Generation
		}
	}
	if c.Status.ObservedGeneration == c.Generation-1 {
		c.Status.ObservedGeneration = c.Generation
	}
}

// resume starts what waited while the cluster was paused. It returns the operation that carries out the spec, if any.
func (c *Cluster) resume(m Moment, by string, unpaused, newPlatformTags bool) *Operation {
	var retag *Operation
	if newPlatformTags {
		retag = c.enqueue(m, status.Up, by, retagging)
	}
	if retry := c.Retry; unpaused && retry != nil {
		if retry.Kind == status.Repair {
			by = Berth // Whoever unpauses has not agreed to what a repair removes.
		}
		return c.enqueue(m, retry.Kind, by, retry.Options)
	}
	return cmp.Or(c.live(c.carriesOutSpec), retag)
}

// startUp returns the operation that carries out the spec which was just stored.
func (c *Cluster) startUp(m Moment, by string, changed bool, scope scope) *Operation {
	if changed {
		c.Converged, c.Setbacks = false, 0
		c.Failures = slices.DeleteFunc(c.Failures, func(f spec.Failure) bool { return f.Code != status.ReasonResourceMissing })
		c.Hub.lapse(c.Spec.Defaulted(c.Name).HubBinding(c.UID))
	}
	c.Cancelled = false
	c.Narrow = scope == tagsAtMost
	if op := c.live(c.carriesOutSpec); op != nil {
		return op
	}
	return c.enqueue(m, status.Up, by, Options{RecordOnly: c.Narrow})
}
