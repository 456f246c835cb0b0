package lifecycle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// teardownPoll caps the wait between the passes of a destroy, since what it waits for is usually brief.
const teardownPoll = 30 * time.Second

// Teardown is the progress of a deletion. It survives restarts, and with it both deadlines.
type Teardown struct {
	StartedAt time.Time `json:"startedAt"`
	// Looked is true once nothing of others' was found in the way. Until then nothing is touched.
	Looked bool `json:"looked,omitempty"`
	Force  bool `json:"force,omitempty"`
	// Cleanup is the reason of the condition PrivateConnectivityCleanedUp, once it has one that lasts.
	Cleanup string `json:"cleanup,omitempty"`
	// Codes holds, by logical name, the code of each resource's last failure.
	Codes map[string]string `json:"codes,omitempty"`
	// Failure is the main one of the last pass that had any.
	Failure *spec.Failure `json:"failure,omitempty"`
}

// Deadlines are the times by which the steps of a teardown end.
type Deadlines struct {
	Cleanup, Delete time.Time
	// Identity is when roles stop waiting for everything else, so that they can still go in time.
	Identity time.Time
}

// Deadlines counts from the first attempt. A pass at orphans gets the whole time anew.
func (c *Cluster) Deadlines(now time.Time, p Policy) Deadlines {
	start := c.Teardown.StartedAt
	if c.Orphans != nil {
		// A timeout that was set short to give up early must not keep the retries from ever finishing.
		limit := now.Add(max(p.DeleteTimeout, 10*time.Minute))
		return Deadlines{Cleanup: limit, Delete: limit, Identity: now}
	}
	return Deadlines{
		Cleanup: start.Add(min(p.CleanupTimeout, p.DeleteTimeout)), Delete: start.Add(p.DeleteTimeout), Identity: start.Add(p.DeleteTimeout * 3 / 4),
	}
}

// Node is a resource with its place in the stack's graph.
type Node struct {
	spec.Standing
	URN      string
	Provider spec.Purpose
	// Dependencies are URNs. They leave out those that only put the writes of a chained kind in order.
	Dependencies []string
}

// Phase is the node's place in a teardown.
func (n Node) Phase() spec.Phase { return spec.PhaseOf(n.Type, n.Part) }

// Connectivity reports whether the node is part of private connectivity.
func (n Node) Connectivity() bool {
	return n.Phase() >= spec.PhaseNames && n.Phase() <= spec.PhaseServices
}

// Deletable returns the wanted nodes that nothing which stays depends on, however indirectly.
func Deletable(nodes []Node, wanted func(Node) bool) []Node {
	staying := map[string]bool{}
	for _, n := range nodes {
		staying[n.URN] = staying[n.URN] || !wanted(n)
	}
	for grew := true; grew; {
		grew = false
		for _, n := range nodes {
			for _, urn := range n.Dependencies {
				if staying[n.URN] && !staying[urn] {
					staying[urn], grew = true, true
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(n Node) bool { return staying[n.URN] })
}

// WithDependents returns the URNs of the chosen nodes and of all that depend on them.
func WithDependents(nodes []Node, chosen func(Node) bool) map[string]bool {
	urns := map[string]bool{}
	for grew := true; grew; {
		grew = false
		for _, n := range nodes {
			if !urns[n.URN] && (chosen(n) || slices.ContainsFunc(n.Dependencies, func(urn string) bool { return urns[urn] })) {
				urns[n.URN], grew = true, true
			}
		}
	}
	return urns
}

// RoutingOf lists the associations and routes that give a subnet on AWS its way out, through the subnets of its
// NAT gateways too. They depend on the subnet and the gateways, so Deletable would not keep them.
func RoutingOf(nodes []Node, subnet Node) (routing []Node) {
	linked := func(from []Node, typ string, edge func(from, to Node) bool) (found []Node) {
		for _, n := range nodes {
			if n.Type == typ && slices.ContainsFunc(from, func(f Node) bool { return edge(f, n) }) {
				found = append(found, n)
			}
		}
		return found
	}
	uses := func(from, to Node) bool { return slices.Contains(from.Dependencies, to.URN) }
	usedBy := func(from, to Node) bool { return uses(to, from) }
	subnets := []Node{subnet}
	for range 2 { // First the subnet itself, then the public ones.
		associations := linked(subnets, spec.TypeRouteAssociation, usedBy)
		routes := linked(linked(associations, spec.TypeRouteTable, uses), spec.TypeRoute, usedBy)
		routing = slices.Concat(routing, associations, routes)
		subnets = linked(linked(routes, spec.TypeNAT, uses), spec.TypeSubnet, uses)
	}
	return routing
}

// Remains is what is left after one pass of a teardown.
type Remains struct {
	Resources []Node
	// Codes holds, by logical name, why each resource that was tried in this pass is still there.
	Codes map[string]string
	// Left is what the operation leaves in place on purpose.
	Left []status.Resource
}

// NoteCleanup settles the condition PrivateConnectivityCleanedUp if it can be.
func (c *Cluster) NoteCleanup(now time.Time, p Policy, op *Operation, clean bool) {
	switch t := c.Teardown; {
	case clean:
		t.Cleanup = status.ReasonCleanupComplete
	case t.Cleanup == "" && !now.Before(c.Deadlines(now, p).Cleanup):
		t.Cleanup, c.Outbox.CleanupTimedOut = status.ReasonCleanupTimedOut, true
		c.Emit(now, op, status.Event{Type: status.EventWarning, Message: fmt.Sprintf(
			"%s: private connectivity was not removed within %s; going on with the rest", status.ReasonCleanupTimedOut, p.CleanupTimeout)})
	}
}

func (c *Cluster) finishDestroy(m Moment, p Policy, op *Operation, o Outcome) {
	if o.Remains != nil && len(o.Remains.Resources) == 0 {
		op.Left = slices.Concat(o.Remains.Left, c.leftObjects())
		for _, live := range slices.Clone(c.Live) {
			live.Left = op.Left // A retry that was queued behind it has nothing left to do.
			c.end(m, live, status.Succeeded)
		}
		c.Outbox.Removed = true
		return
	}
	if c.Orphans == nil && len(o.Failures) > 0 && c.refuseTeardown(m, p, op, o.Failures[0]) {
		return
	}
	if len(o.Failures) > 0 {
		c.Teardown.Failure = &o.Failures[0]
	}
	if c.Orphans != nil && len(o.Failures) > 0 && o.Failures[0].Code == status.ReasonStateUnreadable {
		c.stallOrphans(m, op, o.Failures[0])
		return
	}
	remains := c.remains(o)
	deadlines := c.Deadlines(m.Now, p)
	c.NoteCleanup(m.Now, p, op, !slices.ContainsFunc(remains, Node.Connectivity) && o.Remains != nil)
	// What only the leftovers of a timed-out cleanup hold up is not worth waiting for.
	workable := Deletable(remains, func(n Node) bool { return !n.Connectivity() })
	switch {
	case c.onlyBindings(remains):
		c.orphan(m, p, op, c.Teardown.Codes[remains[0].Name], remains)
	case c.Orphans != nil:
		c.orphan(m, p, op, status.ReasonDeleteTimedOut, remains)
	case c.Teardown.Cleanup == status.ReasonCleanupTimedOut && len(workable) == 0:
		c.orphan(m, p, op, status.ReasonCleanupTimedOut, remains)
	case len(remains) == 1 && remains[0].Phase() == spec.PhaseGroup && c.Teardown.Codes[remains[0].Name] == status.ReasonInUse:
		c.orphan(m, p, op, status.ReasonInUse, remains) // Others' things in a resource group do not go by waiting.
	case !m.Now.Before(deadlines.Delete):
		c.orphan(m, p, op, status.ReasonDeleteTimedOut, remains)
	default:
		op.NotBefore = m.Now.Add(min(p.Backoff(op.Attempt, m.Chance()), teardownPoll))
		for _, deadline := range []time.Time{deadlines.Cleanup, deadlines.Identity, deadlines.Delete} {
			if deadline.After(m.Now) && deadline.Before(op.NotBefore) {
				op.NotBefore = deadline
			}
		}
		for _, f := range o.Failures {
			if asked := m.Now.Add(f.RetryAfter); asked.After(op.NotBefore) {
				op.NotBefore = slices.MinFunc([]time.Time{asked, deadlines.Delete}, time.Time.Compare)
			}
		}
	}
}

// stallOrphans ends a retry, or a request to give up, that could not tell what is left. Only a person can mend that.
func (c *Cluster) stallOrphans(m Moment, op *Operation, f spec.Failure) {
	for i := range c.Orphans.Resources {
		c.Orphans.Resources[i].Code = f.Code
	}
	f.Message += " (for orphans, retry or abandon them in place of applying)"
	c.Retry = nil
	c.fail(m, op, f)
}

// refuseTeardown ends a deletion that must not go on, and leaves the cluster as it was.
func (c *Cluster) refuseTeardown(m Moment, p Policy, op *Operation, f spec.Failure) bool {
	stalls := slices.Contains([]string{
		status.ReasonStateMissing, status.ReasonStateUnreadable, status.ReasonDatabaseBehind, status.ReasonUnknownStack, status.ReasonDuplicateResources,
	}, f.Code)
	if !stalls && (f.Code != status.ReasonInUse || c.Teardown.Looked) {
		return false
	}
	c.fail(m, op, f)
	c.DeletionRequestedAt, c.Teardown = nil, nil
	switch {
	case stalls:
		c.stall(f)
	case !c.Cancelled && !c.stalled() && (!c.Converged || len(c.Failures) > 0):
		c.retryLater(m, p, status.Up, Options{RecordOnly: c.Narrow}) // The deletion had superseded that work.
	}
	return true
}

// remains records the codes of a pass. One that failed before it could read the state leaves all as it was.
func (c *Cluster) remains(o Outcome) []Node {
	t := c.Teardown
	if t.Codes == nil {
		t.Codes = map[string]string{}
	}
	if o.Remains != nil {
		maps.Copy(t.Codes, o.Remains.Codes)
		return o.Remains.Resources
	}
	nodes := make([]Node, len(c.Standing))
	for i, s := range c.Standing {
		nodes[i], t.Codes[s.Name] = Node{Standing: s, URN: s.Name}, o.Failures[0].Code
	}
	if len(nodes) == 0 {
		// Nothing is known to stand, but neither is the stack known to be empty.
		nodes, t.Codes[c.Name] = []Node{{Standing: spec.Standing{Type: "pulumi:pulumi:Stack", Name: c.Name, ID: c.Name}}}, o.Failures[0].Code
	}
	return nodes
}

func (c *Cluster) orphan(m Moment, p Policy, op *Operation, code string, remains []Node) {
	if c.Orphans == nil {
		c.Orphans, c.Setbacks, c.Teardown.Force = &status.Orphans{Cluster: c.Name, UID: c.UID, Since: m.Now}, 0, op.Force
		op.Left = slices.DeleteFunc(c.Resources(), func(r status.Resource) bool { return r.Owned })
		op.Left = append(op.Left, c.leftObjects()...)
	}
	c.Orphans.Resources = nil
	for _, n := range remains {
		c.Orphans.Resources = append(c.Orphans.Resources, status.Orphan{Type: n.Type, Name: n.Name, ID: n.ID, Code: cmp.Or(c.Teardown.Codes[n.Name], status.CodeBlocked)})
	}
	c.fail(m, op, spec.Failure{Code: code, Message: fmt.Sprintf(
		"%d resources of %s could not be deleted; /v1/orphans lists them, and berth goes on trying", len(remains), c.Name)})
	if len(c.Live) == 0 {
		c.retryLater(m, p, status.Destroy, Options{Force: c.Teardown.Force})
	}
}

// OrphanReport is the cluster's orphans as users see them.
func (c *Cluster) OrphanReport() status.Orphans {
	report := *c.Orphans
	if at, _, due := c.Due(); due {
		report.NextAttempt = &at
	}
	for _, access := range c.Spec.Defaulted(c.Name).Accesses() {
		if access.RoleARN != "" && !slices.Contains(report.Roles, access.RoleARN) {
			report.Roles = append(report.Roles, access.RoleARN)
		}
	}
	slices.Sort(report.Roles)
	return report
}
