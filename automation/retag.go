package automation

import (
	"context"
	"slices"

	"github.com/berth-infra/berth/automation/internal/engine"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/spec"
)

// retag runs the last applied program with the cluster's current platform tags. It is aimed only at the
// resources that take tags and exist, and ignores all their other inputs, so nothing else can change.
func (a *attempt) retag(ctx context.Context, outcome *lifecycle.Outcome) error {
	applied := a.cluster.Applied
	if applied == nil {
		return nil // Its first up will use them.
	}
	c := &convergence{attempt: a}
	if err := c.catchUp(ctx); err != nil {
		return err
	}
	if missing, err := a.vanished(ctx); err != nil {
		return err
	} else if missing != nil {
		return missing
	}
	r := a.replay(applied)
	r.Tags, r.TagsOnly = tags.Merge(a.in.PlatformTags, applied.Spec.Tags), true
	var targets, vanished []string
	for _, n := range a.state.Nodes() {
		declared := r.Declares(n.Part) && slices.ContainsFunc(applied.Standing, func(s spec.Standing) bool { return s.Name == n.Name })
		if declared && spec.Kinds[n.Type].TagLimit > 0 {
			targets = append(targets, n.URN)
		}
	}
	for _, s := range applied.Standing {
		if !slices.ContainsFunc(a.state.Nodes(), func(n lifecycle.Node) bool { return n.Name == s.Name }) {
			vanished = append(vanished, "**::"+s.Name)
		}
	}
	// Pulumi refuses to aim at a resource while something that the program does not declare depends on it,
	// as what a later, unfinished change made may. So everything else is excluded instead.
	request := engine.Request{Action: engine.Up, Resolved: r, Excludes: append(a.state.AllBut(targets), vanished...)}
	if len(targets) > 0 {
		if err := a.update(func(c *lifecycle.Cluster, _ *lifecycle.Operation) { c.Run.NoteTags(r.Tags) }); err != nil {
			return err
		}
		if _, err := a.pulumi(ctx, request); err != nil {
			return err
		}
	}
	r.TagsOnly = false
	outputs := *a.cluster.Outputs
	outputs.Tags, outputs.DefaultTags = r.Tags, r.DefaultTags()
	outcome.Applied, outcome.Outputs = &lifecycle.Applied{Spec: applied.Spec, Resolved: r, Standing: applied.Standing}, &outputs
	return nil
}

// replay is an applied program's input, with today's roles and the tags that others have added since.
func (a *attempt) replay(applied *lifecycle.Applied) *spec.Resolved {
	r := *applied.Resolved
	r.Access, r.ForeignTags = r.Access.WithRoles(a.cluster.Spec.Defaulted(a.in.Name).Accesses()), a.foreignTags(a.cluster, a.state)
	return &r
}
