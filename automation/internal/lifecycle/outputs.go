package lifecycle

import (
	"slices"

	"github.com/berth-infra/berth/stacks/spec"
)

// PublishedAfter are the outputs that readers get once an attempt's outcome is recorded: those of the last
// up that made the cluster ready, or nil. A failure in the hub's account does not keep it from that.
func (c *Cluster) PublishedAfter(op *Operation, o Outcome) *spec.Outputs {
	sound := !slices.ContainsFunc(o.Failures, func(f spec.Failure) bool { return f.Part != spec.PartHub })
	stopped := o.Stopped || op.Stop != "" && len(o.Failures) > 0
	if o.Applied == nil || !sound || stopped {
		return c.Published()
	}
	return o.Outputs
}

func (c *Cluster) publish(outputs *spec.Outputs) {
	c.Outputs = outputs
	c.Unproven = false
	c.Proven = nil
}
