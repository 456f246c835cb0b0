package lifecycle

import (
	"github.com/berth-infra/berth/automation/internal/change"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// HoldsOff says why a rollout must leave the cluster alone although its patch would give it the spec next, or returns "".
// An up of the patched spec would also carry out whatever else the spec asks for.
func (c *Cluster) HoldsOff(next spec.Spec) string {
	switch {
	case change.Compare(c.Name, c.Spec, next) <= change.InPolicies:
		return ""
	case c.Spec.Paused:
		return "the cluster is paused"
	case c.stalled():
		reason, _ := Classify(c.Failures[0])
		return "the cluster is stalled with " + reason
	case c.Cancelled:
		return "the cluster's last change was cancelled"
	}
	return ""
}

// JudgePatch says how a cluster that has taken a rollout's patch is doing. It goes by the cluster and not by the rollout's
// own operation, which an owner's request may have superseded. holds reports whether the spec still has the patch.
func (c *Cluster) JudgePatch(member status.Member, holds func() bool) status.Member {
	switch {
	case !c.Exists() || c.DeletionRequestedAt != nil:
		return inState(member, status.Skipped, "the cluster is deleted")
	case c.converging():
		return member
	case c.Generation != member.Generation && !holds():
		return inState(member, status.Skipped, "another change has undone the patch")
	case c.Converged && len(c.Failures) == 0:
		return inState(member, status.Succeeded, "")
	case c.Cancelled || len(c.Failures) == 0:
		return inState(member, status.Failed, "the change was cancelled")
	}
	// A loss that only the cloud showed is a failure too. The cluster has stalled with the patch, and the next may do the same.
	return inState(member, status.Failed, c.Failures[0].Message)
}
