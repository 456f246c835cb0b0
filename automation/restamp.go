package automation

import "github.com/berth-infra/berth/automation/internal/lifecycle"

// restamp carries out a change that concerns only berth, such as pausing. An up would undo whatever someone
// has changed by hand, so this only notes the new generation in the state.
func (a *attempt) restamp(outcome *lifecycle.Outcome) error {
	applied := a.cluster.Applied
	r := a.replay(applied)
	r.Generation = a.in.Generation
	if err := a.update(func(c *lifecycle.Cluster, _ *lifecycle.Operation) { c.Commit(r) }); err != nil {
		return err
	}
	a.state.SetGeneration(r.Generation)
	if err := a.save(); err != nil {
		return err
	}
	outcome.Applied = &lifecycle.Applied{Spec: a.in.Spec, Resolved: r, Standing: applied.Standing}
	outcome.Outputs = a.cluster.Outputs
	return nil
}
