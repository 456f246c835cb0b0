package run

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// removal is one pass at deleting resources in order, for a teardown or for a part that a change drops.
// A resource that fails is left alone for the rest of the pass, and holds up only what it depends on.
type removal struct {
	*attempt
	// stuck holds, by logical name, why each resource that failed is still there.
	stuck map[string]cloud.Failure
	// contents are others' resources that the next delete takes along.
	contents []attachment
}

// deleteAhead deletes the chosen resources and their dependents ahead of an up.
func (a *attempt) deleteAhead(ctx context.Context, chosen func(lifecycle.Node) bool) error {
	toDelete := lifecycle.WithDependents(a.state.Nodes(), chosen)
	if len(toDelete) == 0 {
		return nil
	}
	r := &removal{attempt: a, stuck: map[string]cloud.Failure{}}
	for phase := cloud.PhaseNames; phase <= cloud.PhaseIdentity; phase++ {
		deadline := a.now().Add(a.RunTimeout)
		// A resource may have had to wait for a dependent of a later phase, such as a role assignment on it.
		if err := r.deleteUntil(ctx, deadline, func(n lifecycle.Node) bool { return toDelete[n.URN] && n.Phase() <= phase }); err != nil {
			return err
		}
	}
	return r.failures()
}

// failures has each distinct failure once.
func (r *removal) failures() error {
	var list Failures
	for _, name := range slices.Sorted(maps.Keys(r.stuck)) {
		list = list.with(r.stuck[name])
	}
	return list.asError()
}

// nodes include the creates whose resources could not be searched for. They are stuck, and so keep their parents.
func (r *removal) nodes() []lifecycle.Node {
	nodes := r.state.Nodes()
	for _, create := range r.owned().Run.Creates {
		if n := r.state.Node(create); r.stuck[n.Name].Code != "" {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// deleteUntil deletes as many of the wanted resources as it can before the deadline.
func (r *removal) deleteUntil(ctx context.Context, deadline time.Time, wanted func(lifecycle.Node) bool) error {
	free := func(n lifecycle.Node) bool { return wanted(n) && r.stuck[n.Name].Code == "" }
	for r.now().Before(deadline) {
		if ctx.Err() != nil {
			return ErrStopped
		}
		r.state.Forget()
		if err := r.prepare(ctx, lifecycle.Deletable(r.nodes(), free)); err != nil {
			return err
		}
		targets := lifecycle.Deletable(r.nodes(), free)
		if len(targets) == 0 {
			return nil
		}
		if err := r.detachAll(ctx, targets); err != nil {
			return err
		}
		deleted := r.delete(ctx, deadline, targets)
		if err := cmp.Or(r.noteContents(), deleted); err != nil {
			return err
		}
	}
	return nil
}

// prepare marks as stuck what must not or cannot be deleted now, and frees endpoint services of their connections.
func (r *removal) prepare(ctx context.Context, targets []lifecycle.Node) error {
	bounded, cancel := forCloud(ctx)
	defer cancel()
	for _, n := range targets {
		account, failure := r.accountOf(bounded, n)
		if failure != nil {
			r.stuck[n.Name] = *failure
			continue
		}
		if err := r.checkUnused(bounded, n); err != nil {
			return err
		}
		if failure := r.inspector.CheckDeletable(bounded, account, n.Resource, r.in.UID); failure != nil {
			r.stuck[n.Name] = *failure
		}
		if !n.IsService() {
			continue
		}
		rejected, err := account.RejectConnections(bounded, n.ID)
		if err != nil {
			r.stuck[n.Name] = *inspect.Failed(err, n.Part, n.Name, "reject the connections to "+n.Name)
		} else if len(rejected) > 0 {
			if err := r.warn("rejected the connections of %s to %s", strings.Join(rejected, ", "), n.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkUnused marks a resource as stuck if a borrower has come since the first check, or something that its delete
// would take along. The cloud itself would object to neither.
func (r *removal) checkUnused(ctx context.Context, n lifecycle.Node) error {
	obstacles, err := r.borrowers(n.Resource)
	if err != nil {
		return err
	}
	if cloud.KindOf(n.Type).Contains {
		dependents, failed := r.attachedTo(ctx, []lifecycle.Node{n}, inspect.Account.Dependents)
		if len(failed) > 0 {
			r.stuck[n.Name] = failed[0]
		}
		for _, dependent := range dependents {
			switch {
			case !dependent.Contained:
			case r.op().Force || dependent.Rule && r.op().Kind == status.Destroy:
				r.contents = append(r.contents, dependent)
			default:
				obstacles = append(obstacles, dependent.obstacle())
			}
		}
	}
	if len(obstacles) > 0 {
		failure := *inUse(obstacles, "it is deleted once that has ended")
		r.stuck[n.Name] = failure
		for _, routing := range lifecycle.RoutingOf(r.nodes(), n) {
			r.stuck[routing.Name] = failure
		}
	}
	return nil
}

// noteContents lists among the operation's steps what went with the resources that have been deleted.
func (r *removal) noteContents() error {
	left := r.state.Nodes()
	for _, content := range r.contents {
		if slices.ContainsFunc(left, func(n lifecycle.Node) bool { return n.URN == content.host.URN }) {
			continue
		}
		if err := r.noteStep(status.EventStepDone, content.step()); err != nil {
			return err
		}
	}
	r.contents = nil
	return nil
}

// delete runs one destroy. Afterwards every target is gone, or at least one more resource is stuck.
func (r *removal) delete(ctx context.Context, deadline time.Time, targets []lifecycle.Node) error {
	r.state.Unchain(targets)
	if err := r.save(); err != nil {
		return err
	}
	result, err := r.runPulumi(ctx, r.destroyRequest(deadline, targets))
	if result.Stopped || result.OK() && err != nil && !r.onlyStuck(err) {
		return err
	}
	var blamed bool
	for _, f := range result.Failures {
		i := slices.IndexFunc(targets, func(n lifecycle.Node) bool { return n.Name == f.Resource })
		switch {
		case i < 0:
			continue
		case slices.Contains(cloud.KindOf(targets[i].Type).Gone, f.Code), r.hasEnded(ctx, targets[i]):
			r.state.Forget(targets[i].URN)
		default:
			r.stuck[f.Resource] = f
		}
		blamed = true
	}
	if !blamed {
		left := r.state.Nodes()
		cause := cloud.Failure{Code: status.CodeEngineFailed, Message: "the destroy left a resource that it was to delete"}
		if len(result.Failures) > 0 {
			cause = result.Failures[0]
		}
		for _, n := range targets {
			if slices.ContainsFunc(left, func(l lifecycle.Node) bool { return l.URN == n.URN }) {
				r.stuck[n.Name] = cause
			}
		}
	}
	if err := r.save(); err != nil {
		return err
	}
	return r.noteRecovery(nil, nil)
}

// hasEnded reports whether a resource whose delete failed is over all the same. A cloud may go on listing a resource
// that has failed for good, and refuse to delete it.
func (r *removal) hasEnded(ctx context.Context, n lifecycle.Node) bool {
	if n.Kind().Mend == 0 || n.Replaced {
		return false
	}
	seen, failed := Describe(ctx, r.accounts, r.state.Accesses(), []lifecycle.Node{n})
	return len(seen) == 0 && len(failed) == 0
}

// destroyRequest bounds each step, since the provider retries a blocked delete for many minutes, and the
// engine's later layers wait for it.
func (r *removal) destroyRequest(deadline time.Time, targets []lifecycle.Node) engine.Request {
	longest := r.Policy.DeleteTimeout / 4
	patience := longest
	if targets[0].Connectivity() {
		patience = min(longest, r.Policy.CleanupTimeout/3)
	}
	request := engine.Request{Action: engine.Destroy, Deadline: deadline, Patience: max(patience, time.Second), Slow: map[string]time.Duration{}}
	for _, n := range targets {
		request.Targets = append(request.Targets, n.URN)
		if n.IsEndpoint() {
			// An endpoint takes minutes to go when nothing is wrong. The last fifth is left for the services.
			request.Slow[n.URN] = min(longest, r.Policy.CleanupTimeout*4/5)
		}
	}
	return request
}

// onlyStuck reports whether an error is only about resources that are stuck already.
func (r *removal) onlyStuck(err error) bool {
	return !slices.ContainsFunc(FailuresOf(err), func(f cloud.Failure) bool { return r.stuck[f.Resource].Code == "" })
}
