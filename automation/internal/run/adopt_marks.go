package run

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// maxTags is how many tags a resource takes on each cloud that can adopt.
const maxTags = 50

func nodeOf(adoption cloud.Adoption) lifecycle.Node {
	return lifecycle.Node{Resource: adoption.Resource(), Provider: spec.ForCluster}
}

// marksOf picks the ownership tags from a resource's tags.
func marksOf(all map[string]string) map[string]string {
	marks := maps.Clone(all)
	maps.DeleteFunc(marks, func(key, _ string) bool { return key != tags.KeyUID && key != tags.KeyResource })
	return marks
}

// readAdopted describes the resources that take tags, and checks every resource's owner.
func (c *convergence) readAdopted(ctx context.Context, found *adoption) error {
	var nodes []lifecycle.Node
	for _, one := range found.all {
		if one.Resource().Kind().TagLimit > 0 {
			nodes = append(nodes, nodeOf(one))
		}
	}
	var failed Failures
	found.markable, failed = Describe(ctx, c.accounts, found.forecast.Access, nodes)
	if len(failed) > 0 {
		return failed
	}
	holders, err := c.Fleet.Holders(c.Record.Context(), c.in.Name)
	if err != nil {
		return err
	}
	inherits := slices.ContainsFunc(c.owned().Adopting, func(t lifecycle.Takeover) bool { return t.Former[tags.KeyUID] == c.in.Spec.Adopted().From })
	for _, one := range found.all {
		var seen Described
		if i := slices.IndexFunc(found.markable, func(d Described) bool { return d.Name == one.Name }); i >= 0 {
			seen = found.markable[i]
		} else if one.Resource().Kind().TagLimit > 0 {
			return found.refuse(one, "does not exist in account %s; correct the ID, or run berth import again", found.forecast.Account.ID)
		}
		if err := c.checkAdoptable(found, one, seen, holders); err != nil {
			return err
		}
		inherits = inherits || seen.Tags[tags.KeyUID] == c.in.Spec.Adopted().From
	}
	if c.succeeding && !inherits {
		return c.owned().Mismatch(lifecycle.Stamp{UID: c.in.Spec.Adopted().From}) // That stack tells of other resources, and must stay.
	}
	return nil
}

// checkAdoptable refuses a resource that is another cluster's, or that could not take the cluster's tags. The message
// names no other cluster, since whoever reads it may be confined to this one.
func (c *convergence) checkAdoptable(found *adoption, one cloud.Adoption, seen Described, holders *lifecycle.Holders) error {
	uid := seen.Tags[tags.KeyUID]
	holder, held := holders.OfResource(found.forecast.Account.ID, one.Type, one.ID)
	if !held {
		holder, held = holders.OfMark(uid)
	}
	users, own := cloud.TagsOf(found.forecast, one.Resource())
	count := len(tags.Merge(c.keeper().keptByAdopted(found.forecast, seen), users, own))
	var refusal *cloud.Failure
	switch {
	case held:
		const remedy = "borrow it, or first delete that cluster with retain=true"
		refusal = found.refuse(one, "belongs to another cluster; %s", remedy)
		refusal.Unabridged = found.refuse(one, "belongs to cluster %s; %s", holder.Name, remedy).Message
	case uid != "" && uid != c.in.UID && uid != c.in.Spec.Adopted().From:
		refusal = found.refuse(one, "bears the mark of another cluster, %s; if that cluster is gone for good, give its UID as spec.adopt.from", uid)
	case seen.Health != inspect.Sound:
		return found.refuse(one, "is %s; wait until it works, or take it out of spec.adopt", seen.Health)
	case count > maxTags:
		return found.refuse(one, "would have %d tags with the cluster's, and takes %d; remove %d from it or from spec.tags", count, maxTags, count-maxTags)
	default:
		return nil
	}
	refusal.Code = status.ReasonAlreadyExists
	return refusal
}

// mark gives the resources the cluster's ownership tags, after recording what they had.
func (c *convergence) mark(ctx context.Context, found *adoption) error {
	var takeovers []lifecycle.Takeover
	for _, one := range found.all {
		takeover := lifecycle.Takeover{Adoption: one}
		if i := slices.IndexFunc(found.markable, func(d Described) bool { return d.Name == one.Name }); i >= 0 {
			takeover.Former = marksOf(found.markable[i].Tags)
		}
		takeovers = append(takeovers, takeover)
	}
	if err := UpdateStack(c.Record, func(stack *lifecycle.Stack, _ *lifecycle.Operation) { stack.BeginAdoption(takeovers) }); err != nil {
		return err
	}
	for _, d := range found.markable {
		if err := c.noteStep(status.EventStepStarted, status.Step{Op: status.OpAdopt, Type: d.Type, Name: d.Name, ID: d.ID}); err != nil {
			return err
		}
	}
	return setMarks(ctx, found.markable, func(d Described) map[string]string {
		return map[string]string{tags.KeyUID: c.in.UID, tags.KeyResource: d.Name}
	})
}

// setMarks changes the ownership tags of some resources, and no other tag.
func setMarks(ctx context.Context, seen []Described, wanted func(Described) map[string]string) error {
	errs := concurrently(len(seen), func(i int) error {
		change := inspect.TagsBetween(marksOf(seen[i].Tags), wanted(seen[i]))
		if len(change.Set)+len(change.Remove) == 0 {
			return nil
		}
		return seen[i].retag(ctx, change)
	})
	var failed Failures
	for i, d := range seen {
		if errs[i] != nil {
			failed = append(failed, *inspect.Failed(errs[i], d.Part, d.Name, "tag "+d.kind().Noun+" "+d.ID))
		}
	}
	return failed.asError()
}

// forgetUnadopted takes out of the state what an adoption that did not finish has put there. Whatever the attempt goes
// on to do, it must not delete those resources.
func (a *attempt) forgetUnadopted() {
	var urns []string
	for _, n := range a.state.Nodes() {
		if slices.ContainsFunc(a.owned().Unreleased(), func(takeover lifecycle.Takeover) bool { return takeover.Name == n.Name }) {
			urns = append(urns, n.URN)
		}
	}
	if len(urns) > 0 {
		a.state.Forget(urns...)
	}
}

// release gives the chosen resources of an adoption that did not finish the marks that they had before it. The state
// must have been saved without them.
func (a *attempt) release(ctx context.Context, chosen func(lifecycle.Takeover) bool) error {
	takeovers := slices.DeleteFunc(a.owned().Unreleased(), func(takeover lifecycle.Takeover) bool { return !chosen(takeover) })
	if len(takeovers) == 0 {
		return nil
	}
	var nodes []lifecycle.Node
	former := map[string]map[string]string{}
	for _, takeover := range takeovers {
		if takeover.Resource().Kind().TagLimit > 0 {
			nodes = append(nodes, nodeOf(takeover.Adoption))
			former[takeover.Type+takeover.ID] = takeover.Former
		}
	}
	seen, failed := Describe(ctx, a.accounts, cloud.Defaulted(a.in.Name, a.owned().Spec).Accesses(), nodes)
	if len(failed) > 0 {
		return failed
	}
	seen = slices.DeleteFunc(seen, func(d Described) bool { return d.Tags[tags.KeyUID] != a.in.UID })
	if err := setMarks(ctx, seen, func(d Described) map[string]string { return former[d.Type+d.ID] }); err != nil {
		return err
	}
	return UpdateStack(a.Record, func(stack *lifecycle.Stack, op *lifecycle.Operation) {
		for _, takeover := range takeovers {
			stack.Release(takeover.Adoption)
		}
		if len(seen) > 0 {
			stack.Emit(a.now(), op, status.Event{Type: status.EventInfo, Message: fmt.Sprintf(
				"an adoption did not finish, so %d resources stay others' and lose the cluster's mark", len(seen))})
		}
	})
}

// releaseAll is release for a cluster that is being deleted.
func (a *attempt) releaseAll(ctx context.Context) error {
	if len(a.owned().Unreleased()) == 0 {
		return nil
	}
	if a.state.Stamp().UID == a.in.UID {
		if err := a.recoverCreates(keepUntraced); err != nil {
			return err
		}
	}
	return a.release(ctx, func(lifecycle.Takeover) bool { return true })
}

// checkStackUnclaimed refuses to take over a stack whose resources another cluster has adopted since it was left.
func (a *attempt) checkStackUnclaimed(stamp lifecycle.Stamp) error {
	nodes := slices.DeleteFunc(a.state.Nodes(), func(n lifecycle.Node) bool { return n.Provider != spec.ForCluster || n.Kind().TagLimit == 0 })
	accesses := a.state.Accesses().WithRoles(cloud.Defaulted(a.in.Name, a.in.Spec).Accesses())
	seen, failed := Describe(a.Record.Context(), a.accounts, accesses, nodes)
	if len(failed) > 0 {
		return failed
	}
	for _, d := range seen {
		if uid := d.Tags[tags.KeyUID]; uid != "" && uid != stamp.UID {
			return &cloud.Failure{Code: status.ReasonUnknownStack, Part: d.Part, Resource: d.Name, Message: fmt.Sprintf(
				"the stack named %s holds %s %s, which the cluster %s has adopted since; use another name", a.in.Name, d.kind().Noun, d.ID, uid)}
		}
	}
	return nil
}
