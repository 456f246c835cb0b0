package lifecycle

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth-infra/berth/automation/internal/change"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// verdict is a condition without its type and times. The zero value is a condition that does not apply.
type verdict struct {
	truth           status.Truth
	reason, message string
}

func failed(truth status.Truth, f cloud.Failure) verdict {
	reason, _ := Classify(f)
	return verdict{truth, reason, f.Message}
}

// conditionOrder is the order in which a status lists its conditions.
var conditionOrder = []string{
	status.Ready, status.Reconciling, status.Stalled, status.Drifted,
	status.NetworkReady, status.EndpointServiceAvailable, status.EndpointAvailable, status.IdentityReady, status.HubRegistered,
	status.TagsPropagated, status.KubernetesSynced, status.PrivateConnectivityCleanedUp, status.DeletionBlocked,
}

// setConditions is the only writer of conditions. It takes the verdicts by the conditions' types.
func (s *Stack) setConditions(now time.Time, verdicts map[string]verdict) {
	var conditions status.Conditions
	for _, typ := range conditionOrder {
		v := verdicts[typ]
		if v.truth == "" {
			continue
		}
		condition := status.Condition{
			Type: typ, Status: v.truth, Reason: v.reason, Message: v.message, ObservedGeneration: s.Generation, LastTransitionTime: now,
		}
		if before := s.Status.Conditions.Get(typ); before.Status == v.truth {
			condition.LastTransitionTime = before.LastTransitionTime
		}
		conditions = append(conditions, condition)
	}
	s.Status.Conditions = conditions
	s.giveEnded(conditions)
}

// Conclude implements Record.
func (c *Cluster) Conclude(now time.Time) Record {
	if c.Status.Drift == nil {
		c.Status.Drift = []status.Drift{} // Clients get a list, also when it is empty.
	}
	c.setConditions(now, c.verdicts())
	switch {
	case c.Outbox.Removed:
		return nil
	case c.Outbox.Leftovers != nil:
		t := &Tombstone{Stack: c.Stack, Leftovers: *c.Outbox.Leftovers}
		t.Status.Drift = nil
		t.Outbox = Outbox{}
		return t
	}
	return c
}

func (c *Cluster) verdicts() map[string]verdict {
	s := cloud.Defaulted(c.Name, c.Spec)
	verdicts := map[string]verdict{
		status.Ready:                        c.ready(),
		status.Reconciling:                  c.reconciling(),
		status.Stalled:                      c.stalledVerdict(),
		status.Drifted:                      c.drifted(),
		status.HubRegistered:                c.hubRegistered(s),
		status.TagsPropagated:               c.tagsPropagated(),
		status.KubernetesSynced:             c.kubernetesSynced(s),
		status.PrivateConnectivityCleanedUp: c.cleanedUp(),
		status.DeletionBlocked:              c.deletionBlocked(),
	}
	if len(s.Services()) > 0 {
		verdicts[status.NetworkReady] = c.part(spec.PartNetwork)
		verdicts[status.EndpointAvailable] = c.part(spec.PartEndpoint, spec.PartDNS)
	} else {
		verdicts[status.NetworkReady] = c.part(spec.PartNetwork, spec.PartDNS, spec.PartEndpoint)
	}
	if s.Publishes() {
		verdicts[status.EndpointServiceAvailable] = c.part(spec.PartService)
	}
	if s.HasIdentity() {
		verdicts[status.IdentityReady] = c.identityReady(s)
	}
	return verdicts
}

// Conclude implements Record. Only a tombstone's operations show its conditions. The conditions that a teardown has
// no bearing on stay as the cluster left them.
func (t *Tombstone) Conclude(now time.Time) Record {
	verdicts := map[string]verdict{}
	for _, condition := range t.Status.Conditions {
		verdicts[condition.Type] = verdict{condition.Status, condition.Reason, condition.Message}
	}
	verdicts[status.Ready] = t.beingTornDown(status.False)
	verdicts[status.Reconciling] = t.beingTornDown(status.True)
	verdicts[status.PrivateConnectivityCleanedUp] = t.cleanedUp()
	verdicts[status.DeletionBlocked] = t.deletionBlocked()
	if failure := t.deletionFailure(); failure != nil {
		verdicts[status.Stalled] = stillDeleting(failure)
	}
	if failure := t.Sync.Failure; failure != nil {
		verdicts[status.KubernetesSynced] = verdict{status.False, failure.Code, failure.Message}
	}
	for _, typ := range []string{status.NetworkReady, status.EndpointServiceAvailable, status.EndpointAvailable, status.IdentityReady} {
		if _, applies := verdicts[typ]; applies && t.Teardown.deleting() {
			verdicts[typ] = partDeleting
		}
	}
	t.setConditions(now, verdicts)
	if t.Outbox.Removed {
		return nil
	}
	return t
}

func (c *Cluster) ready() verdict {
	broken := c.brokenByDrift(func(part spec.Part) bool { return part != spec.PartHub })
	switch {
	case c.DeletionRequestedAt != nil:
		return c.beingTornDown(status.False)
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
		return c.beingTornDown(status.True)
	case c.converging():
		return verdict{status.True, status.ReasonProgressing, "an operation is queued or running"}
	case c.Spec.Paused:
		return verdict{status.False, status.ReasonPaused, "berth starts nothing by itself"}
	case c.Retries.Up != nil && !c.stalled():
		return verdict{status.True, status.ReasonRetrying, "berth will try again"}
	}
	return verdict{status.False, status.ReasonIdle, "nothing is due"}
}

func (c *Cluster) stalledVerdict() verdict {
	if c.stalled() {
		return failed(status.True, c.Failures[0])
	}
	if failure := c.deletionFailure(); failure != nil {
		return stillDeleting(failure)
	}
	if len(c.Failures) > 0 || len(c.Status.Drift) > 0 || c.Drift.Failure != nil {
		return verdict{status.False, status.ReasonNotStalled, "berth is not waiting for anyone, but other conditions report trouble"}
	}
	return verdict{status.False, status.ReasonNotStalled, "nobody needs to act"}
}

func (c *Cluster) drifted() verdict {
	var repair string
	if losses := c.repairLosses(); len(losses) > 0 {
		repair = "; only a person may repair that, since " + change.Describe(losses, nil)
	} else if c.lacksAdopted() {
		repair = "; only a person may repair that, since an adopted resource comes back without the rules and the policy that it had"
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
		return verdict{status.False, status.ReasonInSync, "nothing differed from the last applied spec at the last drift check"}
	case c.Applied != nil:
		return verdict{status.Unknown, status.ReasonNotChecked, "a change did not finish, and the cloud has not been compared since"}
	}
	return verdict{status.Unknown, status.ReasonNotChecked, "no spec has been applied yet"}
}

// brokenByDrift is the verdict on the first resource of some parts that has vanished, or else on the first that has
// failed. A vanished resource goes first because it may be the cause: the cloud rejects the endpoints of a deleted service.
func (c *Cluster) brokenByDrift(chosen func(spec.Part) bool) verdict {
	if c.Applied == nil {
		return verdict{}
	}
	var outOfOrder verdict
	for _, d := range c.Status.Drift {
		i := slices.IndexFunc(c.Applied.Existing, func(s cloud.Resource) bool { return s.Name == d.Name })
		if i < 0 || !chosen(c.Applied.Existing[i].Part) {
			continue
		}
		subject := fmt.Sprintf("%s %s (%s)", cloud.KindOf(d.Type).Noun, d.Name, d.ID)
		if d.Kind == status.DriftMissing {
			return verdict{status.False, status.ReasonResourceMissing, subject + " no longer exists; run repair to make it again"}
		}
		if IsOutOfOrder(d) && outOfOrder.truth == "" {
			outOfOrder = verdict{status.False, status.ReasonDriftDetected, cmp.Or(d.Message, subject+" no longer works; run repair to mend it")}
		}
	}
	return outOfOrder
}

// part judges the first of some parts, and answers for the failures of them all.
func (c *Cluster) part(parts ...spec.Part) verdict {
	i := slices.IndexFunc(c.Failures, func(f cloud.Failure) bool { return slices.Contains(parts, f.Part) })
	broken := c.brokenByDrift(func(part spec.Part) bool { return slices.Contains(parts, part) })
	switch {
	case c.Teardown.deleting():
		return partDeleting
	case i >= 0:
		return failed(status.False, c.Failures[i])
	case broken.truth != "":
		return broken
	case c.Converged || c.built(parts[0]):
		return verdict{status.True, status.ReasonReconciled, "its resources exist"}
	}
	return verdict{status.Unknown, status.ReasonProgressing, "its resources have not all been made yet"}
}

// built reports whether all the main resources of a part exist, although the up as a whole has not succeeded.
func (c *Cluster) built(part spec.Part) bool {
	r := c.Resolved
	if part == spec.PartIdentity {
		r = cloud.ResolveIdentity(c.Input(nil))
	}
	if r == nil {
		return false
	}
	planned := slices.DeleteFunc(cloud.Inventory(r), func(p cloud.Planned) bool { return p.Part != part })
	if len(planned) == 0 {
		return part == spec.PartNetwork // A borrowed network may need no resource.
	}
	return !slices.ContainsFunc(planned, func(p cloud.Planned) bool { return !c.exists(p.Name) })
}

func (c *Cluster) identityReady(s cloud.Spec) verdict {
	v := c.part(spec.PartIdentity)
	if v.truth == status.False {
		return v
	}
	if waiting := cloud.ResolveIdentity(c.Input(nil)).Identity.Waiting; len(waiting) > 0 {
		return verdict{status.False, status.ReasonAwaitingIssuer, "set spec.identity.issuerUrl; waiting for it: " + strings.Join(waiting, ", ")}
	}
	if c.awaited() != "" && c.Converged {
		return c.awaitingCluster()
	}
	if v.truth == status.True && !c.Converged && s.Shared() && s.Identity.Preset == spec.PresetHyperShift {
		account := cloud.ResolveIdentity(c.Input(nil)).Account
		v.message = fmt.Sprintf("the shared VPC's roles must trust %s and %s",
			account.RoleAt(s.Identity.Path, s.InfraID+"-control-plane-operator"), account.RoleAt(s.Identity.Path, s.InfraID+"-openshift-ingress"))
	}
	return v
}

func (c *Cluster) hubRegistered(s cloud.Spec) verdict {
	i := slices.IndexFunc(c.Failures, func(f cloud.Failure) bool { return f.Part == spec.PartHub })
	granted := slices.ContainsFunc(c.Existing, func(s cloud.Resource) bool { return s.Is(cloud.HubEntry) })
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
	switch deferred := c.FleetTags.Deferred; {
	case deferred != nil:
		return verdict{status.False, deferred.Reason, "the cluster keeps its earlier platform tags: " + deferred.Message}
	case c.Applied == nil:
		return verdict{}
	case c.FleetTags.Failure != nil:
		return failed(status.False, *c.FleetTags.Failure)
	case !c.tagged(c.FleetTags.Tags) && c.stalled():
		return verdict{status.False, status.Stalled, c.awaitsUp()}
	case !c.tagged(c.FleetTags.Tags):
		return verdict{status.Unknown, status.ReasonProgressing, "new platform tags are on their way"}
	}
	r := c.Applied.Resolved
	ownership := map[string]string{tags.KeyUID: "", tags.KeyResource: ""}
	placed := cloud.PlacedTags(r)
	for _, s := range c.Applied.Existing {
		if kind := cloud.KindOf(s.Type); kind.TagLimit > 0 {
			if _, leftOff := tags.FitType(s.Type, tags.Merge(placed[s.Name], ownership), r.Tags); len(leftOff) > 0 {
				return verdict{status.False, status.ReasonTagsLeftOff, leftOffMessage(kind, leftOff)}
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

// leftOffMessage says why a kind of resource lacks the tags with some keys.
func leftOffMessage(kind cloud.Kind, keys []string) string {
	rule := fmt.Sprintf("%d tags at most", kind.TagLimit)
	if kind.PlainTagKeys {
		rule += ", and only plain keys"
	}
	return fmt.Sprintf("a %s takes %s, so these were left off it: %s", kind.Noun, rule, strings.Join(keys, ", "))
}
