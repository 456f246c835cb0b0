package lifecycle

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/berth-infra/berth/automation/internal/change"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Change is a request to create or update a cluster.
type Change struct {
	Document         document.Document
	By               string
	AllowDestructive bool
	// Whole is true if the caller sent all of the document, and false if it was made by patching the stored one.
	Whole bool
	// FleetTags are the current ones, which a new cluster takes.
	FleetTags map[string]string
	// Faults are those that the caller found beside the document's own.
	Faults spec.Faults
	Origin
}

// Origin is what the history says of a change, beside who asked for it.
type Origin struct {
	Message string
	// Plan is set if a plan makes the change, and Rollout is the ID of the rollout that does.
	Plan    *Reviewed
	Rollout string
}

// Reviewed is what a plan has fixed of one cluster's change.
type Reviewed struct {
	PlanID string
	// UID is that of a new cluster, since some names in the cloud depend on it. The range in the document then holds too.
	UID string
	// Consents are to the losses that the plan showed.
	Consents change.Consents
}

// Apply accepts a change, and returns the operation that carries it out, or nil if there is nothing to do.
// After an error the record must be discarded.
func (c *Cluster) Apply(m Moment, request Change) (*Operation, error) {
	if t := c.Predecessor; t != nil {
		return nil, Refuse(status.CodeHasOrphans,
			"an earlier cluster %s left %d resources behind; wait for their removal, or give them up with DELETE /v1/orphans/%[1]s", c.Name, len(t.Orphans.Resources))
	}
	next := cloud.Stored(c.Name, request.Document.Spec)
	if c.Spec.Protected() && next.DeletionProtection == nil {
		next.DeletionProtection = new(true)
	}
	if c.DeletionRequestedAt != nil {
		return c.changeRoles(m, request, next)
	}
	fleetTags := c.FleetTags.Tags
	if faults := request.Document.Check(slices.Concat(request.Faults, c.checkUpdate(next), c.takeFleetTags(next, request.FleetTags))...); len(faults) > 0 {
		return nil, Invalid(faults)
	}
	if !c.Exists() {
		c.UID = m.NewID()
		if request.Plan != nil {
			c.UID = cmp.Or(request.Plan.UID, c.UID)
		}
		c.CreatedAt = m.Now
	}
	asked := c.compare(next, request.Document.Labels)
	asked.Consents = request.AllowDestructive && len(c.ReportedLosses) > 0
	scope := change.ScopeOf(asked, c.progress())
	if scope == change.WholeSpec {
		if err := c.guard(request, next, asked.Difference); err != nil {
			return nil, err
		}
	}

	old := c.Spec
	changed := asked.Difference != change.Same
	if changed || asked.Relabels || !reflect.DeepEqual(old, next) {
		c.revise(request)
	}
	c.Spec = next
	c.Labels = request.Document.Labels
	var op *Operation
	if scope == change.NoWork {
		if changed {
			c.carryOver()
		}
		op = c.resume(m, request.By, old, fleetTags)
	} else {
		if changed {
			c.startGeneration()
		}
		op = c.startUp(m, request, scope)
	}
	if op != nil && c.Generation > 1 {
		c.warnOfRoles(m, op, old)
	}
	return op, nil
}

// revise counts a change to the spec or the labels, and has the store keep the result.
func (c *Cluster) revise(request Change) {
	c.Revision++
	c.Outbox.Revised = &spec.Revision{RequestedBy: request.By, Message: request.Message, Rollout: request.Rollout}
	if request.Plan != nil {
		c.Outbox.Revised.Plan = request.Plan.PlanID
	}
}

// changeRoles is Apply during a deletion. Only the roles can change then, since the deletion may be waiting for one.
func (c *Cluster) changeRoles(m Moment, request Change, next spec.Spec) (*Operation, error) {
	if faults := request.Document.Check(request.Faults...); len(faults) > 0 {
		return nil, Invalid(faults)
	}
	if !c.changesOnlyRoles(next, request.Document.Labels) {
		return nil, Refuse(status.ReasonDeleting, "%s is being deleted, and only its roles can change; wait for the deletion or cancel it", c.Name)
	}
	if faults := slices.Concat(c.checkUpdate(next), c.takeFleetTags(next, request.FleetTags)); len(faults) > 0 {
		return nil, Invalid(request.Document.Check(faults...)) // Check gives the faults their lines.
	}
	old := c.Spec
	c.Spec = next
	c.revise(request)
	c.Generation++
	op := c.find((*Operation).destroys)
	op.NotBefore = m.Now
	c.warnOfRoles(m, op, old)
	return op, nil
}

func (c *Cluster) changesOnlyRoles(next spec.Spec, labels map[string]string) bool {
	return maps.Equal(c.Labels, labels) && !cloud.Equivalent(c.Name, c.Spec, next) && cloud.Equivalent(c.Name, c.Spec.WithoutRoles(), next.WithoutRoles())
}

// compare tells how a spec and labels differ from the stored ones. A new cluster's differ in everything.
func (c *Cluster) compare(next spec.Spec, labels map[string]string) change.Request {
	asked := change.Request{Difference: change.InResources, Relabels: !maps.Equal(c.Labels, labels), Paused: next.Paused}
	if c.Generation > 0 {
		asked.Difference = change.Compare(c.Name, c.Spec, next)
	}
	return asked
}

func (c *Cluster) progress() change.Progress {
	return change.Progress{
		Ready:            c.Converged && len(c.Failures) == 0,
		Applying:         c.has(func(op *Operation) bool { return op.Action.runsProviders() }),
		OnlyTagsPending:  c.OnlyTagsPending,
		FleetTagsPending: !c.tagged(c.FleetTags.Tags),
		Outdated:         c.outdated(),
	}
}

// outdated reports whether an up of the applied spec is known to have something to do.
func (c *Cluster) outdated() bool {
	if c.Applied == nil {
		return false
	}
	return slices.ContainsFunc(c.Status.Drift, undoneByUp) || c.awaited() != "" ||
		c.Applied.Resolved.PresetRevision != cloud.Defaulted(c.Name, c.Spec).PresetRevision()
}

// AsksNothing reports whether storing a cluster would change only labels or policies, and start no work.
func (c *Cluster) AsksNothing(next spec.Cluster) bool {
	if !c.Exists() {
		return false
	}
	asked := c.compare(next.Spec, next.Labels)
	return (asked.Relabels || asked.Difference != change.Same) && change.ScopeOf(asked, c.progress()) == change.NoWork
}

// GroundApplied reports whether the last up that began also ran to its end, and the spec asks no more of the cloud
// than that up gave, tags aside.
func (c *Cluster) GroundApplied() bool {
	return c.Applied != nil && change.Compare(c.Name, c.Applied.Spec, c.Spec) != change.InResources &&
		reflect.DeepEqual(c.Resolved.Network, c.Applied.Resolved.Network)
}

// carryOver starts a generation that differs only in how berth treats the cluster, and hands it the work in progress.
func (c *Cluster) carryOver() {
	previous := c.Generation
	c.Generation++
	for _, op := range c.Live {
		if op.Generation == previous {
			op.Generation = c.Generation
		}
	}
	if c.Status.ObservedGeneration == previous {
		c.Status.ObservedGeneration = c.Generation
	}
}

// startGeneration starts a generation that has yet to be applied.
func (c *Cluster) startGeneration() {
	c.Generation++
	c.Converged = false
	c.ConsecutiveFailures = 0
	// A new spec may mend any failure, but it brings back no vanished resource.
	c.Failures = slices.DeleteFunc(c.Failures, func(f cloud.Failure) bool { return f.Code != status.ReasonResourceMissing })
	c.Hub.lapse(cloud.Defaulted(c.Name, c.Spec).HubBinding(c.UID))
}

// resume starts what waited while the cluster was paused, given the spec and the fleet's tags from before the
// request. It returns the operation that carries out the spec, if any.
func (c *Cluster) resume(m Moment, by string, old spec.Spec, oldFleetTags map[string]string) *Operation {
	var retag *Operation
	if !maps.Equal(oldFleetTags, c.FleetTags.Tags) {
		retag = c.enqueue(m, Retag, by)
	}
	unpaused := old.Paused && !c.Spec.Paused
	if retry := c.Retries.Up; unpaused && retry != nil {
		if retry.Action.Kind() == status.Repair {
			by = Berth // Whoever unpauses has not agreed to what a repair removes.
		}
		return c.enqueue(m, retry.Action, by)
	}
	return cmp.Or(c.find(c.carriesOutSpec), retag)
}

// startUp returns the operation that carries out the spec which was just stored.
func (c *Cluster) startUp(m Moment, request Change, scope change.Scope) *Operation {
	// A patch leaves every other field as a backup had it, so only a whole spec ends the wait after a restore.
	if c.Behind && request.Whole {
		c.catchUp()
	}
	c.Cancelled = false
	c.OnlyTagsPending = scope == change.TagsAtMost
	if op := c.find(c.carriesOutSpec); op != nil {
		return op
	}
	op := c.enqueue(m, c.upAction(), request.By)
	op.Background = request.Rollout != ""
	return op
}

func (c *Cluster) warnOfRoles(m Moment, op *Operation, old spec.Spec) {
	before := cloud.Defaulted(c.Name, old).Accesses()
	after := cloud.Defaulted(c.Name, c.Spec).Accesses()
	for _, purpose := range slices.Sorted(maps.Keys(after)) {
		was := before.For(purpose)
		now := after[purpose]
		if roleName(was) != roleName(now) && was.Account == now.Account {
			c.Emit(m.Now, op, status.Event{Type: status.EventWarning, Message: "the " + string(purpose) + " role changes from " + roleName(was) + " to " + roleName(now)})
		}
	}
}

func roleName(access spec.Access) string {
	return cmp.Or(access.RoleARN, access.ClientID, "the server's own credentials")
}
