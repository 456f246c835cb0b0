package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// verdict is a condition without its type and times. The zero value is a condition that does not apply.
type verdict struct {
	truth           status.Truth
	reason, message string
}

func failed(truth status.Truth, f spec.Failure) verdict {
	reason, _ := Classify(f)
	return verdict{truth, reason, f.Message}
}

// Conclude derives every condition from the record. It is the only writer of conditions, and ends every change.
func (c *Cluster) Conclude(now time.Time) {
	if c.Proposal != nil {
		for _, op := range c.Outbox.Ended {
			op.Conditions = c.Proposal.Conditions
		}
		return
	}
	if c.Status.Drift == nil {
		c.Status.Drift = []status.Drift{} // Clients get a list, also when it is empty.
	}
	s := c.Spec.Defaulted(c.Name)
	linked := len(s.Services()) > 0
	network := []spec.Part{spec.PartNetwork}
	if !linked {
		network = append(network, spec.PartDNS, spec.PartEndpoint)
	}
	var conditions status.Conditions
	for _, entry := range []struct {
		typ string
		verdict
	}{
		{status.Ready, c.ready()},
		{status.Reconciling, c.reconciling()},
		{status.Stalled, c.stalledVerdict()},
		{status.Drifted, c.drifted()},
		{status.NetworkReady, c.part(true, network...)},
		{status.EndpointServiceAvailable, c.part(s.Publishes(), spec.PartService)},
		{status.EndpointAvailable, c.part(linked, spec.PartEndpoint, spec.PartDNS)},
		{status.IdentityReady, c.identityReady(s)},
		{status.HubRegistered, c.hubRegistered(s)},
		{status.TagsPropagated, c.tagsPropagated()},
		{status.KubernetesSynced, c.kubernetesSynced(s)},
		{status.PrivateConnectivityCleanedUp, c.cleanedUp()},
		{status.DeletionBlocked, c.deletionBlocked()},
	} {
		if entry.truth == "" {
			continue
		}
		condition := status.Condition{
			Type: entry.typ, Status: entry.truth, Reason: entry.reason, Message: entry.message, ObservedGeneration: c.Generation, LastTransitionTime: now,
		}
		if before := c.Status.Conditions.Get(entry.typ); before.Status == entry.truth {
			condition.LastTransitionTime = before.LastTransitionTime
		}
		conditions = append(conditions, condition)
	}
	c.Status.Conditions = conditions
	for _, op := range c.Outbox.Ended {
		op.Conditions = conditions
	}
}

func (c *Cluster) ready() verdict {
	broken := c.brokenByDrift(func(part spec.Part) bool { return part != spec.PartHub })
	switch {
	case c.DeletionRequestedAt != nil:
		return verdict{status.False, status.ReasonDeleting, c.deletionMessage()}
	case c.Converged && broken.truth != "":
		return broken
	case c.Converged && len(c.Status.Drift) > 0:
		return verdict{status.True, status.ReasonReconciled, "the spec was applied, and the cloud has drifted since; status.drift says how"}
	case c.Converged && c.Drift.Failure != nil:
		return verdict{status.True, status.ReasonReconciled, "the spec was applied, but berth cannot tell whether the cloud has drifted since"}
	case c.Converged:
		return verdict{status.True, status.ReasonReconciled, "the cloud is as the spec says"}
	case c.Cancelled && !c.stalled():
		return verdict{status.False, status.ReasonCancelled, "the last change was cancelled; apply the spec again to go on"}
	case len(c.Failures) > 0:
		return failed(status.False, c.Failures[0])
	}
	return verdict{status.False, status.ReasonProgressing, "the spec has not been applied yet"}
}

func (c *Cluster) reconciling() verdict {
	switch {
	case c.DeletionRequestedAt != nil:
		return verdict{status.True, status.ReasonDeleting, c.deletionMessage()}
	case c.live((*Operation).converges) != nil:
		return verdict{status.True, status.ReasonProgressing, "an operation is queued or running"}
	case c.Spec.Paused:
		return verdict{status.False, status.ReasonPaused, "berth starts nothing by itself"}
	case c.Retry != nil && !c.stalled():
		return verdict{status.True, status.ReasonRetrying, "berth will try again"}
	}
	return verdict{status.False, status.ReasonIdle, "nothing is due"}
}

func (c *Cluster) stalled() bool {
	if len(c.Failures) == 0 || c.DeletionRequestedAt != nil || c.live((*Operation).converges) != nil {
		return false
	}
	_, severity := Classify(c.Failures[0])
	return severity == Stalling
}

func (c *Cluster) stalledVerdict() verdict {
	if c.stalled() {
		return failed(status.True, c.Failures[0])
	}
	if failure := c.deletionFailure(); failure != nil {
		return verdict{status.False, status.ReasonNotStalled, "berth goes on trying to delete the cluster, but " + failure.Message}
	}
	if len(c.Failures) > 0 || len(c.Status.Drift) > 0 || c.Drift.Failure != nil {
		return verdict{status.False, status.ReasonNotStalled, "berth is not waiting for anyone, but other conditions report trouble"}
	}
	return verdict{status.False, status.ReasonNotStalled, "nobody needs to act"}
}

func (c *Cluster) drifted() verdict {
	var repair string
	if losses := c.repairLosses(); len(losses) > 0 {
		repair = "; only a person may repair that, since " + describe(losses, nil)
	}
	switch drift := c.Status.Drift; {
	case c.Drift.Failure != nil:
		return failed(status.Unknown, *c.Drift.Failure)
	case len(drift) == 1 && drift[0].Message != "":
		return verdict{status.True, status.ReasonDriftDetected, drift[0].Message + repair}
	case len(drift) == 1:
		return verdict{status.True, status.ReasonDriftDetected, drift[0].Name + " differs from the spec; status.drift says how" + repair}
	case len(drift) > 0:
		return verdict{status.True, status.ReasonDriftDetected, fmt.Sprintf("%d things differ from the spec, among them %s; status.drift lists them%s", len(drift), drift[0].Name, repair)}
	case c.Drift.Checked:
		return verdict{status.False, status.ReasonInSync, "nothing differed from the last applied spec at the last look"}
	case c.Applied != nil:
		return verdict{status.Unknown, status.ReasonNotChecked, "a change did not finish, and the cloud has not been compared since"}
	}
	return verdict{status.Unknown, status.ReasonNotChecked, "no spec has been applied yet"}
}

// brokenByDrift is the verdict on the first resource of some parts that has vanished or failed, if there is one.
func (c *Cluster) brokenByDrift(chosen func(spec.Part) bool) verdict {
	if c.Applied == nil {
		return verdict{}
	}
	for _, d := range c.Status.Drift {
		i := slices.IndexFunc(c.Applied.Standing, func(s spec.Standing) bool { return s.Name == d.Name })
		if i < 0 || !chosen(c.Applied.Standing[i].Part) {
			continue
		}
		subject := fmt.Sprintf("%s %s (%s)", spec.Kinds[d.Type].Noun, d.Name, d.ID)
		if d.Kind == status.DriftMissing {
			return verdict{status.False, status.ReasonResourceMissing, subject + " no longer exists; run repair to make it again"}
		}
		if IsOutOfOrder(d) {
			return verdict{status.False, status.ReasonDriftDetected, cmp.Or(d.Message, subject+" no longer works; run repair to mend it")}
		}
	}
	return verdict{}
}

// part judges the first of some parts, and answers for the failures of them all.
func (c *Cluster) part(applies bool, parts ...spec.Part) verdict {
	i := slices.IndexFunc(c.Failures, func(f spec.Failure) bool { return slices.Contains(parts, f.Part) })
	broken := c.brokenByDrift(func(part spec.Part) bool { return slices.Contains(parts, part) })
	switch {
	case !applies:
		return verdict{}
	case c.Teardown != nil && c.Teardown.Looked:
		return verdict{status.False, status.ReasonDeleting, "the cluster is being deleted"}
	case i >= 0:
		return failed(status.False, c.Failures[i])
	case broken.truth != "":
		return broken
	case c.Converged || c.built(parts[0]):
		return verdict{status.True, status.ReasonReconciled, "its resources exist"}
	}
	return verdict{status.Unknown, status.ReasonProgressing, "its resources have not all been made yet"}
}

// built reports whether all the main resources of a part stand, although the up as a whole has not succeeded.
func (c *Cluster) built(part spec.Part) bool {
	r := c.Resolved
	if part == spec.PartIdentity {
		r = spec.ResolveIdentity(c.Input(nil))
	}
	if r == nil {
		return false
	}
	planned := slices.DeleteFunc(r.Inventory(), func(p spec.Planned) bool { return p.Part != part })
	return (len(planned) > 0 || part == spec.PartNetwork) && !slices.ContainsFunc(planned, func(p spec.Planned) bool {
		return !slices.ContainsFunc(c.Standing, func(s spec.Standing) bool { return s.Name == p.Name })
	})
}

func (c *Cluster) identityReady(s spec.Spec) verdict {
	v := c.part(s.HasIdentity(), spec.PartIdentity)
	if v.truth == "" || v.truth == status.False {
		return v
	}
	if waiting := spec.ResolveIdentity(c.Input(nil)).Identity.Waiting; len(waiting) > 0 {
		return verdict{status.False, status.ReasonAwaitingIssuer, "set spec.identity.issuerUrl; waiting for it: " + strings.Join(waiting, ", ")}
	}
	if v.truth == status.True && !c.Converged && s.Shared() && s.Identity.Preset != "" {
		account := spec.ResolveIdentity(c.Input(nil)).Account
		v.message = fmt.Sprintf("the shared VPC's roles must trust %s and %s",
			account.Role(s.InfraID+"-control-plane-operator"), account.Role(s.InfraID+"-openshift-ingress"))
	}
	return v
}

func (c *Cluster) hubRegistered(s spec.Spec) verdict {
	i := slices.IndexFunc(c.Failures, func(f spec.Failure) bool { return f.Part == spec.PartHub })
	granted := slices.ContainsFunc(c.Standing, func(s spec.Standing) bool { return s.Type == spec.TypeAccessEntry })
	broken := c.brokenByDrift(func(part spec.Part) bool { return part == spec.PartHub })
	switch {
	case s.Hub == nil:
		return verdict{}
	case i >= 0:
		return failed(status.False, c.Failures[i])
	case s.Hub.ManagedBy == spec.ManagedExternally:
		return verdict{status.Unknown, status.ReasonManagedExternally, "the hub's own driver accepts the cluster and makes its access"}
	case c.Hub.Denied:
		return verdict{status.False, status.ReasonDenied, "the cluster was denied; accept it to undo that"}
	case !c.Hub.Accepts(s.HubBinding(c.UID)):
		return verdict{status.False, status.ReasonPendingAcceptance, "accept the cluster to register it"}
	case broken.truth != "":
		return broken
	case !s.Uses(spec.ForHub) || granted:
		return verdict{status.True, status.ReasonAccepted, "the cluster is accepted"}
	case s.Identity.IssuerURL == "":
		return verdict{status.False, status.ReasonAwaitingIssuer, "set spec.identity.issuerUrl, then accept the cluster again"}
	}
	return verdict{status.False, status.ReasonProgressing, "the cluster is accepted, and its access is being made"}
}

func (c *Cluster) tagsPropagated() verdict {
	switch deferred := c.Platform.Deferred; {
	case deferred != nil:
		return verdict{status.False, deferred.Reason, "the cluster keeps its earlier platform tags: " + deferred.Message}
	case c.Applied == nil:
		return verdict{}
	case c.Platform.Failure != nil:
		return failed(status.False, *c.Platform.Failure)
	case !c.tagged(c.Platform.Tags) && c.stalled():
		return verdict{status.False, status.Stalled, c.awaitsUp()}
	case !c.tagged(c.Platform.Tags):
		return verdict{status.Unknown, status.ReasonProgressing, "new platform tags are on their way"}
	}
	r := c.Applied.Resolved
	ownership := map[string]string{tags.KeyUID: "", tags.KeyResource: ""}
	for _, s := range c.Applied.Standing {
		if kind := spec.Kinds[s.Type]; kind.TagLimit > 0 {
			if _, leftOff := tags.FitType(s.Type, ownership, r.Tags); len(leftOff) > 0 {
				return verdict{status.False, status.ReasonTagsLeftOff, fmt.Sprintf(
					"a %s takes %d tags at most, and on Azure only plain keys, so these were left off it: %s", kind.Noun, kind.TagLimit, strings.Join(leftOff, ", "))}
			}
		}
	}
	for _, d := range c.Status.Drift {
		if slices.ContainsFunc(d.Properties, func(p status.Property) bool { return strings.HasPrefix(p.Path, "tags.") && p.Want != nil }) {
			return verdict{status.False, status.ReasonDriftDetected, d.Name + " lacks one of its tags; status.drift says which"}
		}
	}
	return verdict{status.True, status.ReasonReconciled, "every resource that takes tags has all of them"}
}

// deletionFailure is why the last pass of a deletion in progress did not finish, or nil.
func (c *Cluster) deletionFailure() *spec.Failure {
	if c.DeletionRequestedAt == nil || c.Teardown == nil {
		return nil
	}
	return c.Teardown.Failure
}

func (c *Cluster) deletionMessage() string {
	if failure := c.deletionFailure(); failure != nil {
		return "the cluster is being deleted, but " + failure.Message
	}
	return "the cluster is being deleted"
}

func (c *Cluster) deletionBlocked() verdict {
	if failure := c.deletionFailure(); failure != nil {
		return failed(status.True, *failure)
	}
	return verdict{}
}

func (c *Cluster) cleanedUp() verdict {
	switch {
	case c.DeletionRequestedAt == nil:
		return verdict{}
	case c.Teardown == nil || c.Teardown.Cleanup == "":
		return verdict{status.Unknown, status.ReasonDeleting, "endpoints and endpoint services have yet to be removed"}
	case c.Teardown.Cleanup == status.ReasonCleanupTimedOut:
		return verdict{status.False, status.ReasonCleanupTimedOut, "some endpoints or endpoint services could not be removed in time"}
	}
	return verdict{status.True, status.ReasonCleanupComplete, "no endpoint or endpoint service is left"}
}
