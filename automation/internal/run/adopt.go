package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// adoption is the resources that one attempt takes over.
type adoption struct {
	// forecast is the spec as it resolves without the cloud, which is enough to name the resources.
	forecast *spec.Resolved
	// named are the IDs in the spec. all has those resources, and the ones that come with them.
	named []spec.AdoptedID
	all   []cloud.Adoption
	// markable are those that take tags, as they are now.
	markable []Described
}

// adopt takes over what spec.adopt lists and the cluster does not have yet. It writes nothing until a rehearsal has shown
// that the up will keep each of them. The resources become the cluster's in the last step, all at once: an attempt that
// dies before it leaves them others', and the next begins again.
func (c *convergence) adopt(ctx context.Context) error {
	pending := c.in.Pending()
	// An earlier attempt's marks stay on what this attempt is to adopt anyway.
	dropped := func(t lifecycle.Takeover) bool { return t.Resource().Kind().TagLimit == 0 || !isNamed(pending, t.ID) }
	if err := c.release(ctx, dropped); err != nil || len(pending) == 0 {
		return err
	}
	found, err := c.findAdoption(ctx)
	if err != nil {
		return err
	}
	if err := c.emit(status.EventInfo, fmt.Sprintf("checking that %d existing resources can be adopted as they are", len(found.all))); err != nil {
		return err
	}
	if err := c.rehearse(ctx, found); err != nil {
		return err
	}
	if err := c.mark(ctx, found); err != nil {
		return err
	}
	if err := c.replacePredecessor(); err != nil {
		return err
	}
	return c.takeIn(ctx, found)
}

func isNamed(named []spec.AdoptedID, id string) bool {
	return slices.ContainsFunc(named, func(one spec.AdoptedID) bool { return one.ID == id })
}

// findAdoption reads the pending resources, and fails unless each exists and is nobody else's.
func (c *convergence) findAdoption(ctx context.Context) (*adoption, error) {
	forecast, err := cloud.Forecast(c.in)
	if err != nil {
		return nil, err
	}
	found := &adoption{forecast: forecast, named: c.in.Pending(), all: cloud.PendingAdoptions(c.in, forecast)}
	if err := c.readAdopted(ctx, found); err != nil {
		return nil, err
	}
	ctx, cancel := forCloud(ctx)
	defer cancel()
	account, failure := c.accounts.Open(ctx, spec.ForCluster, forecast.Access.For(spec.ForCluster))
	if failure != nil {
		return nil, failure
	}
	s := cloud.Defaulted(c.in.Name, c.in.Spec)
	importer, _ := inspect.ImporterOf(s.Cloud) // Validation lets only such a cloud's spec adopt.
	found.all, err = importer.CompleteAdoption(ctx, account, s, forecast, found.all)
	return found, err
}

// rehearse makes the adoption and previews the up after it, on copies of the record and the state.
func (c *convergence) rehearse(ctx context.Context, found *adoption) (err error) {
	var cluster lifecycle.Cluster
	cloud.Reshape(c.cluster(), &cluster)
	defer func() { err = cmp.Or(err, c.returnFromCopy()) }()
	copied, err := c.copyOf(&cluster, c.in, c.state)
	if err != nil {
		return err
	}
	copied.hub = c.hub
	if err := copied.takeIn(ctx, found); err != nil {
		return err
	}
	r, err := copied.resolve(ctx)
	if err != nil {
		return err
	}
	change, err := copied.planUp(ctx, r)
	return cmp.Or(checkKept(found, change.Steps), err)
}

// returnFromCopy has the session work on the stack again, which nothing has changed meanwhile.
func (c *convergence) returnFromCopy() error {
	if err := c.Stack.EndCopy(); err != nil || c.succeeding {
		return err
	}
	_, err := c.Stack.Load()
	return err
}

// replacePredecessor removes the stacks that a retained cluster of the same name has left. Its resources bear this
// cluster's mark by now.
func (c *convergence) replacePredecessor() error {
	if !c.succeeding {
		return nil
	}
	if err := c.Objects.RemoveStack(c.in.Spec.Adopted().From); err != nil {
		return err
	}
	if err := c.Stack.Remove(); err != nil {
		return err
	}
	c.succeeding = false
	return c.emit(status.EventInfo, "removed the stack of the retained cluster of this name")
}

// takeIn puts the resources in the state, has the provider read them, and records that they are the cluster's.
func (c *convergence) takeIn(ctx context.Context, found *adoption) error {
	if err := c.layFoundation(ctx, found.forecast); err != nil {
		return err
	}
	urns, err := c.state.TakeIn(found.all)
	if err != nil {
		return err
	}
	if err := c.save(); err != nil {
		return err
	}
	if err := c.refreshURNs(ctx, urns); err != nil {
		return err
	}
	c.state.OrderTakenIn(urns)
	if err := c.save(); err != nil {
		return err
	}
	steps, err := c.adoptionSteps(found)
	if err != nil {
		return err
	}
	if err := UpdateStack(c.Record, func(stack *lifecycle.Stack, op *lifecycle.Operation) {
		stack.FinishAdoption(found.all, found.named)
		for _, step := range steps {
			stack.Emit(c.now(), op, status.Event{Type: status.EventStepDone, Step: &step})
		}
	}); err != nil {
		return err
	}
	c.in.Adopted = c.owned().Adopted
	return nil
}

// layFoundation gives a stack its stamp and its provider, by an up that declares nothing in the cloud.
func (c *convergence) layFoundation(ctx context.Context, forecast *spec.Resolved) (err error) {
	if _, hasProvider := c.state.Accesses()[spec.ForCluster]; hasProvider && c.state.Stamp().UID == c.in.UID {
		return nil
	}
	bare := *forecast
	bare.Held = []spec.Part{spec.PartNetwork, spec.PartDNS, spec.PartService, spec.PartEndpoint, spec.PartIdentity, spec.PartHub}
	if err := UpdateStack(c.Record, func(stack *lifecycle.Stack, _ *lifecycle.Operation) { stack.Commit(&bare) }); err != nil {
		return err
	}
	if !c.state.Exists {
		c.state, err = c.Stack.Create()
		if err != nil {
			return err
		}
	}
	_, err = c.runPulumi(ctx, engine.Request{Action: engine.Up, Resolved: &bare, Excludes: c.state.Held(bare.Held)})
	return err
}

// adoptionSteps has a step for each resource that has been taken in. It fails if the provider did not find one.
func (c *convergence) adoptionSteps(found *adoption) (steps []status.Step, err error) {
	nodes := c.state.Nodes()
	for _, one := range found.all {
		i := slices.IndexFunc(nodes, func(n lifecycle.Node) bool { return n.Name == one.Name })
		if i < 0 {
			return nil, found.refuse(one, "does not exist; correct the ID, or run berth import again")
		}
		steps = append(steps, status.Step{Op: status.OpAdopt, Type: one.Type, Name: one.Name, ID: nodes[i].ID})
	}
	return steps, nil
}

// checkKept fails if an up would delete or replace one of the resources, send its traffic elsewhere, or change whom
// it lets do what. The cloud may have been tightened since the spec was printed.
func checkKept(found *adoption, steps []status.Step) error {
	const remedy = "and an adoption keeps everything as it is; run berth import again, apply what it prints, and make the change afterwards"
	for _, one := range found.all {
		i := slices.IndexFunc(steps, func(step status.Step) bool { return step.Name == one.Name })
		switch {
		case i < 0:
		case steps[i].Op == status.OpReplace:
			return found.refuse(one, "would be replaced%s, %s", changedIn(steps[i]), remedy)
		case steps[i].Op == status.OpDelete:
			return found.refuse(one, "would be deleted, %s", remedy)
		case one.Resource().Is(cloud.Route) && changedIn(steps[i]) != "":
			return found.refuse(one, "would lead elsewhere%s, %s", changedIn(steps[i]), remedy)
		case one.Part == spec.PartIdentity && changedIn(steps[i]) != "":
			return found.refuse(one, "would change%s, %s", changedIn(steps[i]), remedy)
		}
	}
	return nil
}

// changedIn names the first property of a step that is no tag, for a message.
func changedIn(step status.Step) string {
	for _, property := range step.Properties {
		if !property.IsTag() && !property.Unknown {
			return fmt.Sprintf(", since its %s is %.150s and the spec wants %.150s", property.Path, cloud.Encode(property.Got), cloud.Encode(property.Want))
		}
	}
	return ""
}

// refuse is the failure of a resource that cannot be adopted. It names the field that lists the resource.
func (a *adoption) refuse(one cloud.Adoption, format string, args ...any) *cloud.Failure {
	field := spec.AdoptField
	if i := slices.IndexFunc(a.named, func(named spec.AdoptedID) bool { return named.ID == one.ID }); i >= 0 {
		field = a.named[i].Field
	}
	return cloud.Unresolvable(one.Part, field, "%s %s %s", one.Resource().Kind().Noun, one.ID, fmt.Sprintf(format, args...))
}

// withAdoptions shows the resources as adopted among the steps of the up that follows, with what that up changes in them.
func withAdoptions(steps []status.Step, adopted []status.Step) []status.Step {
	for _, step := range adopted {
		i := slices.IndexFunc(steps, func(other status.Step) bool { return other.Name == step.Name })
		if i < 0 {
			steps = append(steps, step)
		} else if steps[i].Op == status.OpUpdate {
			steps[i].Op = status.OpAdopt
		}
	}
	return steps
}
