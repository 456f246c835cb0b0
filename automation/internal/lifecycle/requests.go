package lifecycle

import (
	"maps"
	"reflect"
	"slices"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Change is a request to create or update a cluster.
type Change struct {
	Document         spec.Document
	By               string
	AllowDestructive bool
	// Whole is true if the caller sent all of the document, and false if it was made by patching the stored one.
	Whole bool
	// PlatformTags are the current ones, which a new cluster takes.
	PlatformTags map[string]string
	// Faults are those that the caller found beside the document's own.
	Faults spec.Faults
}

// Apply accepts a change, and returns the operation that carries it out, or nil if there is nothing to do.
func (c *Cluster) Apply(m Moment, change Change) (*Operation, error) {
	if c.Orphans != nil {
		return nil, Refuse(status.CodeHasOrphans,
			"an earlier cluster %s left %d resources behind; wait for their removal, or give them up with DELETE /v1/orphans/%[1]s", c.Name, len(c.Orphans.Resources))
	}
	next := change.Document.Spec.Stored(c.Name)
	if c.Spec.Protected() && next.DeletionProtection == nil {
		next.DeletionProtection = new(true)
	}
	relabelled := !maps.Equal(c.Labels, change.Document.Labels)
	if c.DeletionRequestedAt != nil && len(change.Document.Check(change.Faults...)) == 0 &&
		(relabelled || !spec.Equivalent(c.Name, c.Spec.WithoutRoles(), next.WithoutRoles()) || spec.Equivalent(c.Name, c.Spec, next)) {
		return nil, Refuse(status.ReasonDeleting, "%s is being deleted, and only its roles can change; wait for the deletion or cancel it", c.Name)
	}
	platform := c.Platform.Tags
	if faults := change.Document.Check(slices.Concat(change.Faults, c.checkUpdate(next), c.adoptPlatform(next, change.PlatformTags))...); len(faults) > 0 {
		return nil, Invalid(faults)
	}
	if !c.Exists() {
		c.UID, c.CreatedAt = m.NewID(), m.Now
	}
	changed := c.Generation == 0 || !spec.Equivalent(c.Name, c.Spec, next)
	scope := c.scopeOf(next, relabelled, change.AllowDestructive)
	if scope == wholeSpec && c.DeletionRequestedAt == nil {
		if err := c.guard(change, next); err != nil {
			return nil, err
		}
	}
	if changed || relabelled || !reflect.DeepEqual(c.Spec, next) {
		c.Revision++
	}
	old := c.Spec
	c.Spec, c.Labels = next, change.Document.Labels
	if changed {
		c.Generation++
	}
	var op *Operation
	switch {
	case c.DeletionRequestedAt != nil:
		op = c.live(func(op *Operation) bool { return op.Kind == status.Destroy })
		op.NotBefore = m.Now // The new role may be all that it waits for.
	case scope == nothingNew:
		if changed {
			c.carryOver()
		}
		op = c.resume(m, change.By, old.Paused && !next.Paused, !maps.Equal(platform, c.Platform.Tags))
	default:
		c.catchUp(change.Whole)
		op = c.startUp(m, change.By, changed, scope)
	}
	if op != nil && c.Generation > 1 {
		c.warnOfRoles(m, op, old)
	}
	return op, nil
}

// Invalid is the refusal of a faulty document.
func Invalid(faults spec.Faults) *Refusal {
	return &Refusal{Code: status.CodeInvalid, Message: faults.Error(), Faults: faults}
}

// Accepted lists the cluster's spec and the last one that was applied. A new cluster has neither.
func (c *Cluster) Accepted() []spec.Spec {
	switch {
	case c.UID == "":
		return nil
	case c.Applied == nil:
		return []spec.Spec{c.Spec}
	}
	return []spec.Spec{c.Spec, c.Applied.Spec}
}

func (c *Cluster) checkUpdate(next spec.Spec) spec.Faults {
	if c.UID == "" {
		return nil
	}
	if c.Applied != nil && spec.Equivalent(c.Name, c.Applied.Spec, next) {
		return nil // Going back is always allowed.
	}
	faults := spec.CheckUpdate(c.Name, c.Spec, next)
	if len(faults) == 0 && c.Applied != nil {
		// A change that never ran must not open the way for one that would have been refused.
		faults = spec.CheckUpdate(c.Name, c.Applied.Spec, next)
	}
	if len(faults) == 0 && (next.AWS == nil) != (next.Azure == nil) {
		return c.checkOwnBorrowing(next)
	}
	return faults
}

func (c *Cluster) warnOfRoles(m Moment, op *Operation, old spec.Spec) {
	before, after := old.Defaulted(c.Name).Accesses(), c.Spec.Defaulted(c.Name).Accesses()
	for _, purpose := range slices.Sorted(maps.Keys(after)) {
		if was, now := before.For(purpose), after[purpose]; was.RoleARN != now.RoleARN && was.Account == now.Account {
			c.Emit(m.Now, op, status.Event{Type: status.EventWarning, Message: "the " + string(purpose) + " role changes from " + roleName(was) + " to " + roleName(now)})
		}
	}
}

func roleName(access spec.Access) string {
	if access.RoleARN == "" {
		return "the server's own credentials"
	}
	return access.RoleARN
}

// Request accepts a refresh or a repair. It joins one that has not begun, since that will see all that this would.
func (c *Cluster) Request(m Moment, kind status.Kind, by string, options Options) (*Operation, error) {
	if c.DeletionRequestedAt != nil {
		return nil, c.deleting()
	}
	if kind == status.Repair {
		c.Cancelled = false
		c.consent(c.repairLosses()) // The condition Drifted names them.
	}
	if op := c.live(func(op *Operation) bool {
		retry := kind == status.Repair && op.RequestedBy == Berth // It would do less.
		return op.Kind == kind && op.State == status.Queued && op.Options == options && op.Generation == c.Generation && !retry
	}); op != nil {
		return op, nil
	}
	return c.enqueue(m, kind, by, options), nil
}

func (c *Cluster) deleting() *Refusal {
	return Refuse(status.ReasonDeleting, "%s is being deleted; wait for the deletion or cancel it", c.Name)
}

// Delete accepts a deletion, or joins the one under way.
func (c *Cluster) Delete(m Moment, by string, options Options) (*Operation, error) {
	if c.Spec.Protected() {
		return nil, Refuse(status.CodeDeletionProtected, "%s is protected; set spec.deletionProtection to false first", c.Name)
	}
	op := c.live(func(op *Operation) bool { return op.Kind == status.Destroy })
	switch {
	case op == nil:
		c.DeletionRequestedAt = &m.Now
		return c.enqueue(m, status.Destroy, by, options), nil
	case op.Stop != "":
		return nil, Refuse(status.CodeConflict, "the deletion of %s is being cancelled; ask again once %s has ended", c.Name, op.ID)
	case op.Retain != options.Retain && (op.Retain || op.Active):
		return nil, Refuse(status.CodeConflict, "%s is being deleted with retain=%t; cancel %s first", c.Name, op.Retain, op.ID)
	case options.Force || options.Retain:
		op.Force, op.Retain, op.NotBefore = op.Force || options.Force, op.Retain || options.Retain, m.Now
	}
	return op, nil
}

// RetryOrphans starts another attempt at what a deleted cluster left, with corrected roles if next is not nil.
func (c *Cluster) RetryOrphans(m Moment, by string, next *spec.Spec) (*Operation, error) {
	if op := c.live(func(op *Operation) bool { return op.Abandon }); op != nil {
		return nil, Refuse(status.CodeConflict, "operation %s is giving up on the orphans of %s, which then stay in the cloud; cancel it first", op.ID, c.Name)
	}
	if next != nil {
		doc := spec.Document{Cluster: spec.Cluster{Name: c.Name, Spec: *next}, Provisioned: true, Accepted: c.Accepted()}
		if faults := doc.Check(c.checkUpdate(*next)...); len(faults) > 0 {
			return nil, Invalid(faults)
		}
		c.Spec = *next
	}
	if op := c.live(func(op *Operation) bool { return op.State == status.Queued }); op != nil {
		return op, nil
	}
	// It queues behind an attempt in progress rather than stopping it.
	running := c.Live
	c.Live = nil
	op := c.enqueue(m, status.Destroy, by, Options{Force: c.Teardown.Force})
	c.Live = slices.Concat(running, []*Operation{op})
	return op, nil
}

// AbandonOrphans gives up on what a deleted cluster left, and frees its name.
func (c *Cluster) AbandonOrphans(m Moment, by string) *Operation {
	if op := c.live(func(op *Operation) bool { return op.Abandon }); op != nil {
		return op
	}
	return c.enqueue(m, status.Destroy, by, Options{Abandon: true})
}
