package run

import (
	"context"
	"maps"
	"slices"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// retag gives every resource the tags of the last applied spec over the cluster's current platform tags.
// It calls the cloud's tagging APIs and runs no provider, so nothing else can change, whatever the state
// holds. It touches only the keys that berth has set or is to set.
func (a *attempt) retag(ctx context.Context, outcome *lifecycle.Outcome) error {
	applied := a.owned().Applied
	if applied == nil {
		return nil // Its first up will use them.
	}
	r := a.appliedInput(applied)
	r.Tags = tags.Merge(a.in.FleetTags, applied.Spec.Tags)
	if err := (&convergence{attempt: a}).setTags(ctx, r); err != nil {
		return err
	}
	if err := a.save(); err != nil {
		return err
	}
	outcome.Applied = &lifecycle.Applied{Spec: applied.Spec, Resolved: r, Existing: applied.Existing}
	outcome.Outputs = withTags(a.owned().Outputs, r)
	return nil
}

// setTags gives the cloud the tags of r, and notes them in the state, which is then to be saved.
func (c *convergence) setTags(ctx context.Context, r *spec.Resolved) error {
	if err := c.tolerateHub(c.recoverCreates(awaitUntraced)); err != nil {
		return err
	}
	missing, err := c.missingNetwork(ctx)
	if err != nil {
		return err
	}
	if missing != nil {
		return missing
	}
	if err := UpdateStack(c.Record, func(stack *lifecycle.Stack, _ *lifecycle.Operation) { stack.Run.BeginRetag(r.Tags) }); err != nil {
		return err
	}
	seen, err := c.taggable(ctx, r)
	if err != nil {
		return err
	}
	if err := c.writeTags(ctx, seen, func(d Described) map[string]string { return c.retagged(r, d) }); err != nil {
		return err
	}
	for _, d := range seen {
		c.state.SetTags(d.Node, d.Tags)
	}
	c.state.SetOutputTags(r)
	return nil
}

// taggable reads the resources of r that take tags.
func (a *attempt) taggable(ctx context.Context, r *spec.Resolved) ([]Described, error) {
	nodes := slices.DeleteFunc(a.state.Nodes(), func(n lifecycle.Node) bool { return !r.Declares(n.Part) || cloud.KindOf(n.Type).TagLimit == 0 })
	seen, failed := Describe(ctx, a.accounts, a.state.Accesses(), nodes)
	if len(failed) > 0 {
		return nil, failed
	}
	return seen, nil
}

// retagged are a resource's tags with r's tags in place of the tags that berth has set before.
func (a *attempt) retagged(r *spec.Resolved, d Described) map[string]string {
	users, own := cloud.TagsOf(r, d.Resource)
	others := maps.Clone(d.Tags)
	maps.DeleteFunc(others, func(key, _ string) bool {
		_, isOwn := own[key]
		return slices.Contains(a.owned().Run.TagKeys, key) && !isOwn || givesWay(d, key, users)
	})
	return tags.Merge(others, users)
}

func withTags(outputs *spec.Outputs, r *spec.Resolved) *spec.Outputs {
	if outputs == nil {
		return nil
	}
	tagged := *outputs
	tagged.Tags = r.Tags
	tagged.DefaultTags = cloud.DefaultTags(r)
	return &tagged
}

// retagAhead changes tags ahead of an up, for the kinds whose provider would rewrite the whole resource to do so.
func (c *convergence) retagAhead(ctx context.Context, r *spec.Resolved, seen []Described) error {
	keeper := c.keeper()
	return c.writeTags(ctx, seen, func(d Described) map[string]string {
		if kind := d.kind(); kind.Writers == nil || kind.TagLimit == 0 || d.Health == inspect.Broken {
			return d.Tags
		}
		users, own := cloud.TagsOf(r, d.Resource)
		return tags.Merge(keeper.kept(r, d), users, own)
	})
}

// writeTags gives each resource the tags that it should have, as steps of the operation, and notes them in seen.
func (a *attempt) writeTags(ctx context.Context, seen []Described, wanted func(Described) map[string]string) error {
	var due []*Described
	for i, d := range seen {
		if !maps.Equal(d.Tags, wanted(d)) {
			due = append(due, &seen[i])
		}
	}
	if len(due) == 0 {
		return nil
	}
	if err := a.noteUpdates(due, func(int) status.EventType { return status.EventStepStarted }); err != nil {
		return err
	}
	errs := concurrently(len(due), func(i int) error { return due[i].retag(ctx, inspect.TagsBetween(due[i].Tags, wanted(*due[i]))) })
	var failed Failures
	for i, d := range due {
		if errs[i] != nil {
			failed = append(failed, *inspect.Failed(errs[i], d.Part, d.Name, "tag "+d.kind().Noun+" "+d.Name))
		} else {
			d.Tags = wanted(*d)
		}
	}
	if err := a.noteUpdates(due, func(i int) status.EventType {
		if errs[i] != nil {
			return status.EventStepFailed
		}
		return status.EventStepDone
	}); err != nil {
		return err
	}
	return failed.asError()
}

// retag changes one resource's tags, unless the context has ended.
func (d Described) retag(ctx context.Context, change inspect.TagChange) error {
	ctx, cancel := context.WithTimeout(ctx, busyTimeout+CloudTimeout) // On Azure it waits for the write to end.
	defer cancel()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	ctx, end := inspect.WithGrace(ctx)
	defer end()
	return d.account.Retag(ctx, d.Resource, change)
}

func (a *attempt) noteUpdates(resources []*Described, event func(i int) status.EventType) error {
	return UpdateStack(a.Record, func(stack *lifecycle.Stack, op *lifecycle.Operation) {
		for i, d := range resources {
			stack.Emit(a.now(), op, status.Event{Type: event(i), Step: &status.Step{Op: status.OpUpdate, Type: d.Type, Name: d.Name, ID: d.ID}})
		}
	})
}

// appliedInput is an applied program's input, with today's roles.
func (a *attempt) appliedInput(applied *lifecycle.Applied) *spec.Resolved {
	r := *applied.Resolved
	r.Access = r.Access.WithRoles(cloud.Defaulted(a.in.Name, a.owned().Spec).Accesses())
	return &r
}
