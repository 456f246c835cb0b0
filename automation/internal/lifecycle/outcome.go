package lifecycle

import (
	"slices"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Outcome is how an attempt went.
type Outcome struct {
	Failures []cloud.Failure
	// Stopped is true if the attempt was cut short on purpose.
	Stopped bool
	// Applied and Outputs are set by an up that ran to its end, which it may have done although some part failed.
	Applied *Applied
	Outputs *spec.Outputs
	// Additions is set by an up that surveyed the cloud at its end.
	Additions *Additions
	// Reading is set by a refresh that ran to its end. Beside failures, it holds what the other reads found.
	Reading *Reading
	// Plan is set by a preview that ran to its end.
	Plan *Plan
	// Synced is set if the attempt has news of the Kubernetes objects.
	Synced *Synced
	// Remains is set by a destroy that got as far as knowing what is left.
	Remains *Remains
}

// unfinished reports whether the attempt left some of the operation's work undone.
func (o Outcome) unfinished() bool {
	return o.Stopped || len(o.Failures) > 0 || o.Remains != nil && len(o.Remains.Resources) > 0
}

// madeReady reports whether the attempt was an up that made the cluster ready. A failure in the hub's account does
// not keep a cluster from being ready.
func (o Outcome) madeReady() bool {
	return o.Applied != nil && !slices.ContainsFunc(o.Failures, func(f cloud.Failure) bool { return f.Part != spec.PartHub })
}

// OutputsAfter are the outputs that readers get once an attempt's outcome is recorded: those of the last up that
// made the cluster ready, or nil.
func (s *Stack) OutputsAfter(op *Operation, o Outcome) *spec.Outputs {
	stopped := o.Stopped || op.Stop != "" && len(o.Failures) > 0
	if stopped || !o.madeReady() {
		return s.Outputs
	}
	return o.Outputs
}
