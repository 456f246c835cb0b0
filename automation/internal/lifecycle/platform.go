package lifecycle

import (
	"maps"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Platform is where a cluster stands with the platform's tags.
type Platform struct {
	// Tags are those that its ups use. They change only when a rollout reaches it.
	Tags map[string]string `json:"tags,omitempty"`
	// Deferred are newer ones that it could not take, and will with the first spec that allows it.
	Deferred *Deferred `json:"deferred,omitempty"`
	// Failure is why the last attempt to retag it failed.
	Failure *spec.Failure `json:"failure,omitempty"`
	// Retry is when that is tried again.
	Retry *Retry `json:"retry,omitempty"`
}

// Deferred is platform tags that wait, with the reason.
type Deferred struct {
	Tags    map[string]string `json:"tags"`
	Reason  string            `json:"reason"`
	Message string            `json:"message"`
}

// refuses says why the cluster cannot have some platform tags, under its spec or the one that a retag would use.
func (c *Cluster) refuses(platform map[string]string) string {
	faults := c.Spec.CheckMerged(platform)
	if len(faults) == 0 && c.Applied != nil {
		faults = c.Applied.Spec.CheckMerged(platform)
	}
	return faults.Error()
}

// adoptPlatform gives a new or changed spec the platform tags that it is due, and returns the faults of the two together.
func (c *Cluster) adoptPlatform(next spec.Spec, current map[string]string) spec.Faults {
	switch {
	case c.UID == "" && len(spec.Spec{Azure: next.Azure}.CheckMerged(current)) > 0:
		// An Infrastructure object can hold tags that no cluster can take, which is no fault of this one's.
		c.Platform.Deferred = &Deferred{Tags: current, Reason: status.ReasonTagsInvalid, Message: next.CheckMerged(current).Error()}
	case c.UID == "":
		c.Platform.Tags = current
	case c.Platform.Deferred != nil && !next.Paused && !spec.Equivalent(c.Name, c.Spec, next) && len(next.CheckMerged(c.Platform.Deferred.Tags)) == 0:
		c.Platform = Platform{Tags: c.Platform.Deferred.Tags}
	}
	if len(next.CheckMerged(nil)) > 0 {
		return nil // Validation reports the spec's own faults.
	}
	return next.CheckMerged(c.Platform.Tags)
}

// tagged reports whether the cloud has the cluster's tags over the given platform tags, as far as it has any.
func (c *Cluster) tagged(platform map[string]string) bool {
	return c.Applied == nil || c.Platform.Failure == nil && maps.Equal(c.Applied.Resolved.Tags, tags.Merge(platform, c.Applied.Spec.Tags))
}

// Enlist decides a cluster's part in a rollout of some platform tags. If they change nothing for it, it
// takes them at once and has no part.
func (c *Cluster) Enlist(platform map[string]string) (status.Member, bool) {
	member := status.Member{Cluster: c.Name, State: status.Pending}
	if !c.Exists() || c.DeletionRequestedAt != nil {
		return member, false
	}
	c.Platform.Deferred = nil
	if member.Message = c.refuses(platform); member.Message != "" {
		member.State, c.Platform.Deferred = status.Refused, &Deferred{Tags: platform, Reason: status.ReasonTagsInvalid, Message: member.Message}
		return member, true
	}
	if c.tagged(platform) && maps.Equal(tags.Merge(platform, c.Spec.Tags), tags.Merge(c.Platform.Tags, c.Spec.Tags)) {
		c.Platform.Tags = platform
		return member, false
	}
	return member, true
}

// Reach starts a cluster's part in a rollout. Much may have changed since it was enlisted.
func (c *Cluster) Reach(m Moment, platform map[string]string, member status.Member) status.Member {
	switch {
	case !c.Exists() || c.DeletionRequestedAt != nil:
		member.State, member.Message = status.Skipped, "the cluster is deleted"
		if c.Exists() {
			c.Platform.Deferred = &Deferred{Tags: platform, Reason: status.ReasonDeleting, Message: "the cluster was being deleted when a rollout reached it"}
		}
	case c.refuses(platform) != "":
		member.State, member.Message = status.Refused, c.refuses(platform)
		c.Platform.Deferred = &Deferred{Tags: platform, Reason: status.ReasonTagsInvalid, Message: member.Message}
	case c.Spec.Paused:
		member.State, member.Message = status.Skipped, "the cluster is paused, and takes the tags when it no longer is"
		c.Platform.Deferred = &Deferred{Tags: platform, Reason: status.ReasonPaused, Message: member.Message}
	case c.awaitsUp() != "":
		c.Platform = Platform{Tags: platform, Failure: c.Platform.Failure}
		member.State, member.Message = status.Skipped, c.awaitsUp()
	default:
		member.Message = ""
		c.Platform.Tags, c.Platform.Deferred, c.Platform.Retry = platform, nil, nil
		member.State, member.Operation = status.Running, c.enqueue(m, status.Up, Berth, retagging).ID
	}
	return member
}

// awaitsUp says why only an up can give the cluster its tags, or returns "" if a retag can. A first up that is
// under way is worth waiting for.
func (c *Cluster) awaitsUp() string {
	switch {
	case c.stalled():
		reason, _ := Classify(c.Failures[0])
		return "the cluster is stalled with " + reason + ", and takes the tags with its next up"
	case c.Applied == nil && c.live((*Operation).converges) == nil:
		return "no spec of the cluster has been applied, and it takes the tags with its first up"
	}
	return ""
}

var retagging = Options{FromApplied: true, TagsOnly: true}

// Judge says how a cluster's part in a rollout is going. It goes by the cluster and not by the rollout's
// own operation, which an owner's request may have superseded.
func (c *Cluster) Judge(m Moment, member status.Member) status.Member {
	switch {
	case !c.Exists() || c.DeletionRequestedAt != nil:
		member.State, member.Message = status.Skipped, "the cluster is deleted"
	case c.live(func(op *Operation) bool { return op.TagsOnly }) != nil:
	case c.Applied != nil && c.tagged(c.Platform.Tags):
		member.State, member.Message = status.Succeeded, ""
	case c.Platform.Failure != nil:
		member.State, member.Message = status.Failed, c.Platform.Failure.Message
	case c.live((*Operation).converges) == nil:
		return c.Reach(m, c.Platform.Tags, member) // The operation that took its place did not succeed.
	}
	return member
}

func (c *Cluster) finishRetag(m Moment, p Policy, op *Operation, o Outcome) {
	if len(o.Failures) > 0 {
		if c.again(m, p, op, o.Failures[0]) || op.State != status.Failed {
			return
		}
		setbacks := 1
		if c.Platform.Retry != nil {
			setbacks += c.Platform.Retry.Setbacks
		}
		c.Platform.Failure, c.Platform.Retry = &o.Failures[0], nil
		if _, severity := Classify(o.Failures[0]); severity != Stalling {
			c.Platform.Retry = &Retry{Kind: status.Up, Options: retagging, Setbacks: setbacks, At: m.Now.Add(p.Backoff(setbacks, m.Chance()))}
		} else if c.Converged {
			c.stall(o.Failures[0])
		}
		return
	}
	c.Platform.Failure, c.Platform.Retry = nil, nil
	if o.Applied != nil {
		c.Applied = o.Applied
		c.publish(o.Outputs)
		c.Run.tagged(o.Applied.Resolved)
		op.Summary.Same = max(len(c.Standing)-len(op.Steps), 0)
	}
	c.end(m, op, status.Succeeded)
}
