package lifecycle

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Change is a request to create or update a cluster.
type Change struct {
	Document         spec.Document
	By               string
	AllowDestructive bool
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
	if faults := change.Document.Check(slices.Concat(change.Faults, c.checkUpdate(next), c.adoptPlatform(next, change.PlatformTags))...); len(faults) > 0 {
		return nil, Invalid(faults)
	}
	if !c.Exists() {
		c.UID, c.CreatedAt = m.NewID(), m.Now
	}
	changed := c.Generation == 0 || !spec.Equivalent(c.Name, c.Spec, next)
	if c.DeletionRequestedAt == nil && (changed || change.AllowDestructive) {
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
	op := c.operationFor(m, change, changed)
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
	faults := spec.CheckUpdate(c.Name, c.Spec, next)
	if len(faults) == 0 && c.Applied != nil {
		// A change that never ran must not open the way for one that would have been refused.
		return spec.CheckUpdate(c.Name, c.Applied.Spec, next)
	}
	return faults
}

func (c *Cluster) operationFor(m Moment, change Change, changed bool) *Operation {
	if c.DeletionRequestedAt != nil {
		destroy := c.live(func(op *Operation) bool { return op.Kind == status.Destroy })
		destroy.NotBefore = m.Now // The new role may be all that it waits for.
		return destroy
	}
	recordOnly := changed && c.concernsOnlyBerth()
	if changed {
		c.Converged, c.Setbacks = false, 0
		c.Failures = slices.DeleteFunc(c.Failures, func(f spec.Failure) bool { return f.Code != status.ReasonResourceMissing })
		c.Hub.lapse(c.Spec.Defaulted(c.Name).HubBinding(c.UID))
	} else if c.Converged && len(c.Failures) == 0 {
		return nil
	}
	c.Cancelled = false
	op := c.live(c.carriesOutSpec)
	if op == nil {
		op = c.enqueue(m, status.Up, change.By, Options{RecordOnly: recordOnly})
	}
	op.AllowDestructive = op.AllowDestructive || change.AllowDestructive
	return op
}

// concernsOnlyBerth reports whether a spec that was just stored asks nothing new of the cloud, and no earlier
// request still does.
func (c *Cluster) concernsOnlyBerth() bool {
	noting := c.live(func(op *Operation) bool { return op.RecordOnly && op.Stop == "" }) != nil
	changing := c.live(func(op *Operation) bool { return op.TagsOnly || op.converges() && !op.RecordOnly }) != nil
	return (c.Converged || noting) && !changing && c.asksNothingNew()
}

// asksNothingNew reports whether the last up gave the cloud all that the spec and the platform tags ask of it.
func (c *Cluster) asksNothingNew() bool {
	if c.Applied == nil || len(c.Failures) > 0 {
		return false
	}
	return c.tagged(c.Platform.Tags) && spec.Equivalent(c.Name, c.Applied.Spec.WithoutPolicies(), c.Spec.WithoutPolicies())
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

// guard refuses a change that cannot be laid out, or that would destroy something without leave. It goes
// by what berth last saw; the worker checks again against the cloud.
func (c *Cluster) guard(change Change, next spec.Spec) error {
	in := c.Input(nil)
	in.Spec, in.HubAccepted = next, c.Hub.Accepts(next.Defaulted(c.Name).HubBinding(c.UID))
	forecast, err := spec.Forecast(in)
	if failure, ok := errors.AsType[*spec.Failure](err); ok {
		if next.Network.ID != "" && c.Resolved == nil || failure.Code != status.ReasonUnresolvable {
			return nil // Nothing is known of a borrowed network until the cloud has been asked.
		}
		return Invalid(change.Document.Check(failure.AsFault()))
	}
	// Leave that was given for an earlier change does not outlast the losses that it was for.
	pending := spec.Losses(c.Standing, forecast)
	c.Allowed = slices.DeleteFunc(c.Allowed, func(name string) bool {
		return !slices.ContainsFunc(pending, func(l spec.Loss) bool { return l.Name == name }) && c.live(func(op *Operation) bool { return op.Active }) == nil
	})
	losses := c.Unallowed(forecast, c.live(func(op *Operation) bool { return op.Active && op.converges() }) != nil)
	if len(losses) == 0 {
		return nil
	}
	if change.AllowDestructive {
		c.Allow(losses)
		return nil
	}
	refusal := Refuse(status.ReasonDestructiveChange, "%s; repeat the request with allowDestructive=true to accept that", describe(losses))
	for _, loss := range losses {
		refusal.Faults = append(refusal.Faults, spec.Fault{Field: loss.Name, Message: loss.String()})
	}
	return refusal
}

// Unallowed lists the losses of running next that nobody has allowed. With rising, it counts on the run
// in progress to finish.
func (c *Cluster) Unallowed(next *spec.Resolved, rising bool) []spec.Loss {
	standing, present := slices.Clone(c.Standing), map[string]bool{}
	for _, s := range standing {
		present[s.Name] = true
	}
	// What has vanished counts as present: putting it back may replace its dependents, but that is no
	// doing of the spec's.
	if c.Applied != nil {
		standing = append(standing, slices.DeleteFunc(slices.Clone(c.Applied.Standing), func(s spec.Standing) bool { return present[s.Name] })...)
	}
	if c.Resolved != nil {
		for _, p := range c.Resolved.Inventory() {
			switch i := slices.IndexFunc(standing, func(s spec.Standing) bool { return s.Name == p.Name }); {
			case i < 0 && rising:
				standing, present[p.Name] = append(standing, spec.Standing{Type: p.Type, Name: p.Name, Part: p.Part, Fixed: p.Values, Subnets: p.Subnets}), true
			case i >= 0 && (rising || len(standing[i].Subnets) == 0): // A stored record may lack them.
				standing[i].Subnets = slices.Concat(standing[i].Subnets, p.Subnets)
			}
		}
	}
	return slices.DeleteFunc(spec.Losses(standing, next), func(l spec.Loss) bool {
		return !present[l.Name] || slices.Contains(c.Allowed, l.Name) || l.Part == spec.PartHub && c.Hub.Denied
	})
}

// Allow gives leave for losses until an up has succeeded.
func (c *Cluster) Allow(losses []spec.Loss) {
	for _, loss := range losses {
		if !slices.Contains(c.Allowed, loss.Name) {
			c.Allowed = append(c.Allowed, loss.Name)
		}
	}
}

// Destructive is the failure of an up that found losses nobody allowed.
func Destructive(losses []spec.Loss) *spec.Failure {
	return &spec.Failure{
		Code: status.ReasonDestructiveChange, Part: losses[0].Part, Resource: losses[0].Name,
		Message: describe(losses) + "; apply the spec again with allowDestructive=true to accept that, or change it",
	}
}

func describe(losses []spec.Loss) string {
	lines := make([]string, len(losses))
	for i, loss := range losses {
		lines[i] = loss.String()
	}
	return strings.Join(lines, "; ")
}

// Request accepts a refresh or a repair. It joins one that has not begun, since that will see all that this would.
func (c *Cluster) Request(m Moment, kind status.Kind, by string, options Options) (*Operation, error) {
	if c.DeletionRequestedAt != nil {
		return nil, c.deleting()
	}
	if kind == status.Repair {
		c.Cancelled = false
	}
	if op := c.live(func(op *Operation) bool {
		return op.Kind == kind && op.State == status.Queued && op.Options == options && op.Generation == c.Generation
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
