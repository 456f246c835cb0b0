package lifecycle

import (
	"maps"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// FleetTags is a cluster's share in the tags that go on every cluster. The API calls them platform tags.
type FleetTags struct {
	// Tags are the fleet's tags that the cluster's ups use. They change only when a rollout comes to the cluster.
	Tags map[string]string `json:"tags,omitempty"`
	// Deferred are newer tags that the cluster could not take. It takes them with the first spec that allows them.
	Deferred *Deferred `json:"deferred,omitempty"`
	// Failure is why the last Retag failed.
	Failure *cloud.Failure `json:"failure,omitempty"`
}

// Deferred holds fleet tags that wait, with the reason.
type Deferred struct {
	Tags    map[string]string `json:"tags"`
	Reason  string            `json:"reason"`
	Message string            `json:"message"`
}

// tagConflict says why the cluster cannot have some fleet tags, under its spec or under the applied spec that a Retag
// would use. It returns "" if the cluster can have them.
func (c *Cluster) tagConflict(fleet map[string]string) string {
	faults := cloud.CheckMerged(c.Spec, fleet)
	if len(faults) == 0 && c.Applied != nil {
		faults = cloud.CheckMerged(c.Applied.Spec, fleet)
	}
	return faults.Error()
}

// takeFleetTags gives a new or changed spec the fleet tags that it is due, and returns the faults of the two together.
func (c *Cluster) takeFleetTags(next spec.Spec, current map[string]string) spec.Faults {
	deferred := c.FleetTags.Deferred
	switch {
	case !c.Exists() && len(cloud.CheckMerged(spec.Spec{}.On(next.Platform()), current)) > 0:
		// An Infrastructure object can hold tags that no cluster can take, which is no fault of this cluster's.
		c.FleetTags.Deferred = &Deferred{Tags: current, Reason: status.ReasonTagsInvalid, Message: cloud.CheckMerged(next, current).Error()}
	case !c.Exists():
		c.FleetTags.Tags = current
	case deferred != nil && !next.Paused && !cloud.Equivalent(c.Name, c.Spec, next) && len(cloud.CheckMerged(next, deferred.Tags)) == 0:
		c.setFleetTags(deferred.Tags)
		c.FleetTags.Failure = nil
	}
	if len(cloud.CheckMerged(next, nil)) > 0 {
		return nil // Validation reports the spec's own faults.
	}
	return cloud.CheckMerged(next, c.FleetTags.Tags)
}

// setFleetTags replaces the fleet's tags, and drops the work that was waiting on other tags.
func (c *Cluster) setFleetTags(fleet map[string]string) {
	c.FleetTags.Tags = fleet
	c.FleetTags.Deferred = nil
	c.Retries.Tags = nil
}

// tagged reports whether the cloud has the cluster's tags over the given fleet tags, as far as it has any resources.
func (c *Cluster) tagged(fleet map[string]string) bool {
	if c.Applied == nil {
		return true
	}
	return c.FleetTags.Failure == nil && maps.Equal(c.Applied.Resolved.Tags, tags.Merge(fleet, c.Applied.Spec.Tags))
}

// Enlist decides a cluster's part in a rollout of some fleet tags. If they change nothing for the cluster, it takes
// them at once and has no part.
func (c *Cluster) Enlist(fleet map[string]string) (member status.Member, takesPart bool) {
	member = status.Member{Cluster: c.Name, State: status.Pending}
	if !c.Exists() || c.DeletionRequestedAt != nil {
		return member, false
	}
	c.FleetTags.Deferred = nil
	if conflict := c.tagConflict(fleet); conflict != "" {
		c.FleetTags.Deferred = &Deferred{Tags: fleet, Reason: status.ReasonTagsInvalid, Message: conflict}
		return inState(member, status.Refused, conflict), true
	}
	if c.tagged(fleet) && maps.Equal(tags.Merge(fleet, c.Spec.Tags), tags.Merge(c.FleetTags.Tags, c.Spec.Tags)) {
		c.FleetTags.Tags = fleet
		return member, false
	}
	return member, true
}

func inState(member status.Member, state status.State, message string) status.Member {
	member.State = state
	member.Message = message
	return member
}

// JoinWave starts a cluster's part in a rollout. Much may have changed since the cluster was enlisted.
func (c *Cluster) JoinWave(m Moment, fleet map[string]string, member status.Member) status.Member {
	if !c.Exists() {
		return inState(member, status.Skipped, "the cluster is deleted")
	}
	if c.DeletionRequestedAt != nil {
		c.FleetTags.Deferred = &Deferred{Tags: fleet, Reason: status.ReasonDeleting, Message: "the cluster was being deleted when a rollout reached it"}
		return inState(member, status.Skipped, "the cluster is deleted")
	}
	if conflict := c.tagConflict(fleet); conflict != "" {
		c.FleetTags.Deferred = &Deferred{Tags: fleet, Reason: status.ReasonTagsInvalid, Message: conflict}
		return inState(member, status.Refused, conflict)
	}
	if c.Spec.Paused {
		const paused = "the cluster is paused, and takes the tags when it no longer is"
		c.FleetTags.Deferred = &Deferred{Tags: fleet, Reason: status.ReasonPaused, Message: paused}
		return inState(member, status.Skipped, paused)
	}
	c.setFleetTags(fleet)
	if why := c.awaitsUp(); why != "" {
		return inState(member, status.Skipped, why)
	}
	member.Operation = c.enqueue(m, Retag, Berth).ID
	return inState(member, status.Running, "")
}

// awaitsUp says why only an up can give the cluster its tags, or returns "" if a Retag can. A first up that is
// under way is worth waiting for.
func (c *Cluster) awaitsUp() string {
	switch {
	case c.stalled():
		reason, _ := Classify(c.Failures[0])
		return "the cluster is stalled with " + reason + ", and takes the tags with its next up"
	case c.Applied == nil && !c.converging():
		return "no spec of the cluster has been applied, and it takes the tags with its first up"
	}
	return ""
}

// Judge says how a cluster's part in a rollout is going, and starts that part again if it was dropped. It goes by
// the cluster and not by the rollout's own operation, which an owner's request may have superseded.
func (c *Cluster) Judge(m Moment, member status.Member) status.Member {
	switch {
	case !c.Exists() || c.DeletionRequestedAt != nil:
		return inState(member, status.Skipped, "the cluster is deleted")
	case c.has(doing(Retag)):
		return member
	case c.Applied != nil && c.tagged(c.FleetTags.Tags):
		return inState(member, status.Succeeded, "")
	case c.FleetTags.Failure != nil:
		return inState(member, status.Failed, c.FleetTags.Failure.Message)
	case c.converging():
		return member
	}
	return c.JoinWave(m, c.FleetTags.Tags, member) // The operation that took the Retag's place did not succeed.
}

func (c *Cluster) finishRetag(m Moment, p Policy, op *Operation, o Outcome) {
	if len(o.Failures) > 0 {
		c.failRetag(m, p, op, o.Failures[0])
		return
	}
	c.FleetTags.Failure = nil
	c.Retries.Tags = nil
	if o.Applied != nil {
		c.Applied = o.Applied
		c.Outputs = o.Outputs
		c.Run.tagged(o.Applied.Resolved)
		op.Summary.Same = max(len(c.Existing)-len(op.Steps), 0)
	}
	c.end(m, op, status.Succeeded)
}

func (c *Cluster) failRetag(m Moment, p Policy, op *Operation, f cloud.Failure) {
	c.retryOrEnd(m, p, op, f)
	if op.State != status.Failed {
		return
	}
	c.FleetTags.Failure = &f
	if severityOf(f) != Stalling {
		c.Retries.Tags = p.retryAfter(m, Retag, c.Retries.Tags)
		return
	}
	c.Retries.Tags = nil
	if c.Converged {
		c.stall(f)
	}
}
