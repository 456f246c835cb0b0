package automation

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// removal is one pass at deleting resources in order, for a teardown or for a part that a change drops.
// A resource that fails is left alone for the rest of the pass, and holds up only what it depends on.
type removal struct {
	*attempt
	// stuck holds, by logical name, why each such resource is still there.
	stuck map[string]spec.Failure
}

// retire deletes the chosen resources and their dependents ahead of an up.
func (a *attempt) retire(ctx context.Context, chosen func(lifecycle.Node) bool) error {
	doomed := lifecycle.WithDependents(a.state.Nodes(), chosen)
	if len(doomed) == 0 {
		return nil
	}
	r := &removal{attempt: a, stuck: map[string]spec.Failure{}}
	for phase := spec.PhaseNames; phase <= spec.PhaseIdentity; phase++ {
		deadline := a.now().Add(a.config.RunTimeout)
		if err := r.sweep(ctx, deadline, func(n lifecycle.Node) bool { return doomed[n.URN] && n.Phase() == phase }); err != nil {
			return err
		}
	}
	return r.failures()
}

// failures has each distinct failure once.
func (r *removal) failures() error {
	var list failures
	for _, name := range slices.Sorted(maps.Keys(r.stuck)) {
		list = list.with(r.stuck[name])
	}
	if len(list) == 0 {
		return nil
	}
	return list
}

// nodes include the creates that could not be looked for. They are stuck, and so keep their parents.
func (r *removal) nodes() []lifecycle.Node {
	nodes := r.state.Nodes()
	for _, create := range r.cluster.Run.Creates {
		if n := r.state.Node(create); r.stuck[n.Name].Code != "" {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// sweep deletes as many of the wanted resources as it can before the deadline.
func (r *removal) sweep(ctx context.Context, deadline time.Time, wanted func(lifecycle.Node) bool) error {
	free := func(n lifecycle.Node) bool { return wanted(n) && r.stuck[n.Name].Code == "" }
	for r.now().Before(deadline) {
		if ctx.Err() != nil {
			return errStopped
		}
		r.state.Forget()
		if err := r.prepare(ctx, lifecycle.Deletable(r.nodes(), free)); err != nil {
			return err
		}
		targets := lifecycle.Deletable(r.nodes(), free)
		if len(targets) == 0 {
			return nil
		}
		if err := r.delete(ctx, deadline, targets); err != nil {
			return err
		}
	}
	return nil
}

// prepare marks as stuck what must not or cannot be deleted now, and frees endpoint services of their connections.
func (r *removal) prepare(ctx context.Context, targets []lifecycle.Node) error {
	bounded, cancel := context.WithTimeout(ctx, cloudTimeout)
	defer cancel()
	for _, n := range targets {
		account, failure := r.accountOf(bounded, n)
		if failure != nil {
			r.stuck[n.Name] = *failure
			continue
		}
		// A borrower may have come since the teardown looked. Only for a VPC would the cloud itself object.
		if inUse, err := r.borrowed(n.Standing); err != nil {
			return err
		} else if len(inUse) > 0 && n.Type != spec.TypeVPC {
			r.stuck[n.Name] = inUse[0]
		}
		if group, ok := account.(inspect.AzureAccount); ok && n.Type == spec.TypeAzureGroup {
			r.checkEmpty(bounded, group, n)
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

// checkEmpty marks a resource group as stuck unless it is empty, since its deletion takes along all that is in it.
func (r *removal) checkEmpty(ctx context.Context, account inspect.AzureAccount, n lifecycle.Node) {
	contents, err := account.Contents(ctx, n.ID)
	if err != nil {
		r.stuck[n.Name] = *inspect.Failed(err, n.Part, n.Name, "list what is in "+n.Name)
		return
	}
	// For a while Azure goes on listing what was just deleted, and the network interfaces that went with it.
	code, ids := status.CodeBlocked, make([]string, len(contents))
	for i, c := range contents {
		if ids[i] = c.ID; c.Tags[tags.KeyUID] != r.in.UID && !strings.Contains(c.ID, ".nic.") {
			code = status.ReasonInUse
		}
	}
	if len(ids) > 0 {
		r.stuck[n.Name] = spec.Failure{Code: code, Part: n.Part, Resource: n.Name, Message: fmt.Sprintf(
			"resource group %s is deleted only once it is empty, and it holds %s", n.ID, strings.Join(abridged(ids), ", "))}
	}
}

// delete runs one destroy. Afterwards each target is gone, or it or another is newly stuck.
func (r *removal) delete(ctx context.Context, deadline time.Time, targets []lifecycle.Node) error {
	r.state.Unchain(targets)
	if err := r.save(); err != nil {
		return err
	}
	result, err := r.pulumi(ctx, r.destroyRequest(deadline, targets))
	if result.Stopped || result.OK() && err != nil && !r.known(err) {
		return err
	}
	var blamed bool
	for _, f := range result.Failures {
		i := slices.IndexFunc(targets, func(n lifecycle.Node) bool { return n.Name == f.Resource })
		switch {
		case i < 0:
			continue
		case slices.Contains(spec.Kinds[targets[i].Type].Gone, f.Code):
			r.state.Forget(targets[i].URN)
		default:
			r.stuck[f.Resource] = f
		}
		blamed = true
	}
	if left := r.state.Nodes(); !blamed {
		cause := append(result.Failures, spec.Failure{Code: status.CodeEngineFailed, Message: "the destroy left a resource that it was to delete"})[0] // The first failure, or this.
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

// destroyRequest bounds each step, since the provider retries a blocked delete for many minutes, and the
// engine's later layers wait for it.
func (r *removal) destroyRequest(deadline time.Time, targets []lifecycle.Node) engine.Request {
	longest := r.config.DeleteTimeout / 4
	patience := longest
	if targets[0].Connectivity() {
		patience = min(longest, r.config.CleanupTimeout/3)
	}
	request := engine.Request{Action: engine.Destroy, Deadline: deadline, Patience: max(patience, time.Second), Slow: map[string]time.Duration{}}
	for _, n := range targets {
		request.Targets = append(request.Targets, n.URN)
		if n.IsEndpoint() {
			// An endpoint takes minutes to go when nothing is wrong. The last fifth is left for the services.
			request.Slow[n.URN] = min(longest, r.config.CleanupTimeout*4/5)
		}
	}
	return request
}

// known reports whether an error is only about resources that are stuck already.
func (r *removal) known(err error) bool {
	return !slices.ContainsFunc(failuresOf(err), func(f spec.Failure) bool { return r.stuck[f.Resource].Code == "" })
}

// borrowed returns a failure if another cluster borrows a resource.
func (a *attempt) borrowed(s spec.Standing) (failures, error) {
	key, claimed := s.Claim()
	if !claimed {
		return nil, nil
	}
	borrowers, err := a.store.Borrowers(a.held, a.in.Name, key)
	if len(borrowers) == 0 {
		return nil, err
	}
	return failures{{Code: status.ReasonInUse, Part: s.Part, Resource: s.Name, Message: fmt.Sprintf(
		"%s %s is borrowed by cluster %s", spec.Kinds[s.Type].Noun, s.ID, strings.Join(borrowers, " and "))}}, nil
}
