package run

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// busyTimeout is how long one attempt waits for the cloud to finish a write that berth did not see end.
const busyTimeout = 5 * time.Minute

// refreshURNs has the providers refresh some resources, or with nil all of them.
func (a *attempt) refreshURNs(ctx context.Context, urns []string) error {
	if len(a.state.Nodes()) == 0 {
		return nil
	}
	_, err := a.runPulumi(ctx, engine.Request{Action: engine.Refresh, Targets: urns})
	return err
}

// accessible returns the resources whose accounts berth can access, and why it cannot access the other accounts.
// A provider would fail too, but with a message that names neither the role nor the code.
func (a *attempt) accessible(ctx context.Context) (nodes []lifecycle.Node, denied Failures) {
	ctx, cancel := forCloud(ctx)
	defer cancel()
	for _, n := range a.state.Nodes() {
		if _, failure := a.accountOf(ctx, n); failure != nil {
			denied = denied.with(*failure)
		} else {
			nodes = append(nodes, n)
		}
	}
	return nodes, denied
}

// refreshAccessible refreshes every resource that berth can access. It fails for the other resources.
func (a *attempt) refreshAccessible(ctx context.Context) error {
	nodes, denied := a.accessible(ctx)
	if len(denied) == 0 {
		return a.refreshURNs(ctx, nil)
	}
	var urns []string
	for _, n := range nodes {
		urns = append(urns, n.URN)
	}
	if len(urns) > 0 {
		if err := a.refreshURNs(ctx, urns); err != nil {
			return err
		}
	}
	return denied
}

// describeCached reads, past the providers, the resources of which a refresh does not tell enough: those that
// can be in a failed state, and those whose updates must carry others' values. The result holds until the
// engine next runs.
func (a *attempt) describeCached(ctx context.Context) ([]Described, error) {
	if a.described != nil {
		return a.described, nil
	}
	nodes := slices.DeleteFunc(a.state.Nodes(), func(n lifecycle.Node) bool {
		kind := cloud.KindOf(n.Type)
		return n.Replaced || kind.Writers == nil && kind.Mend == 0
	})
	seen, failed := Describe(ctx, a.accounts, a.state.Accesses(), nodes)
	if len(failed) > 0 {
		return nil, failed
	}
	// A delete has ended since the refresh. The next attempt's refresh takes the resource out of the state.
	for _, n := range nodes {
		if !slices.ContainsFunc(seen, func(d Described) bool { return d.URN == n.URN }) {
			return nil, &cloud.Failure{Code: status.ReasonInterrupted, Part: n.Part, Resource: n.Name, Message: fmt.Sprintf(
				"%s %s (%s) went away while berth read the cloud", cloud.KindOf(n.Type).Noun, n.Name, n.ID)}
		}
	}
	a.described = seen
	return seen, nil
}

// storeDescriptions puts what direct reads found into the state, for the kinds whose provider compares with the old inputs.
func (a *attempt) storeDescriptions(seen []Described) error {
	for _, d := range seen {
		if d.kind().Writers == nil {
			continue
		}
		a.state.SetProperties(d.Node, d.Properties)
		if d.kind().TagLimit > 0 {
			a.state.SetTags(d.Node, d.Tags)
		}
	}
	return a.save()
}

func isBusy(d Described) bool { return d.Health == inspect.Busy }

// awaitIdle returns once the cloud is at work on none of the cluster's resources, and reports whether it
// had to wait. A write that outlived its run may yet fail, and a delete may yet take the resource away.
func (a *attempt) awaitIdle(ctx context.Context) (waited bool, err error) {
	for deadline := a.now().Add(busyTimeout); ; waited = true {
		seen, err := a.describeCached(ctx)
		i := slices.IndexFunc(seen, isBusy)
		if err != nil || i < 0 {
			return waited, err
		}
		busy := seen[i]
		message := fmt.Sprintf("the cloud is still at work on %s %s (%s)", busy.kind().Noun, busy.Name, busy.ID)
		if a.now().After(deadline) {
			return waited, &cloud.Failure{Code: "IncorrectState", Part: busy.Part, Resource: busy.Name, Message: message}
		}
		if !waited {
			if err := a.warn("%s; waiting for it", message); err != nil {
				return waited, err
			}
		}
		select {
		case <-time.After(a.accounts.ConsistencyDelay()):
			a.described = nil
		case <-ctx.Done():
			return waited, ErrStopped
		}
	}
}

// endVacating ends the record's wait for displaced resources to go. It goes by the state, which must have been refreshed.
func (a *attempt) endVacating() error {
	if len(a.owned().Vacating) == 0 {
		return nil
	}
	if err := UpdateStack(a.Record, func(stack *lifecycle.Stack, _ *lifecycle.Operation) { stack.EndVacating() }); err != nil {
		return err
	}
	a.in.Recorded = maps.Clone(a.owned().Recorded)
	a.in.Vacating = nil
	return nil
}
