package run

import (
	"context"
	"slices"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// reconcileAdditions surveys the cloud after an up, removes the additions that the operation was asked to, and
// returns the rest. A survey that fails leaves the drift unknown, and fails the up only if the up had to remove additions.
func (c *convergence) reconcileAdditions(ctx context.Context, r *spec.Resolved) (*lifecycle.Additions, error) {
	rejects := c.op().Action != lifecycle.AutoRepair && !c.op().Action.FromApplied()
	grants, err := c.grants(ctx, r)
	if err != nil {
		if c.op().Action.FullRepair() || rejects && slices.ContainsFunc(FailuresOf(err), func(f cloud.Failure) bool { return f.Part == spec.PartService }) {
			return nil, err
		}
		return unknownAdditions(FailuresOf(err)), nil
	}
	var due, left []attachment
	for _, grant := range grants {
		// Taking a principal off a service does not end the connections that it has made.
		if c.op().RepairsForPerson() || c.repairsShown(grant.ID) || rejects && grant.host.IsService() {
			due = append(due, grant)
		} else {
			left = append(left, grant)
		}
	}
	if err := c.detach(ctx, due); err != nil {
		return nil, err
	}
	strays, failed := c.searchStrays(ctx)
	if len(failed) > 0 {
		return unknownAdditions(failed), nil
	}
	// A stray may be a whole network, so a repair deletes only the strays that the status had shown.
	var shown, unshown []stray
	for _, s := range strays {
		if c.repairsShown(s.ID) {
			shown = append(shown, s)
		} else {
			unshown = append(unshown, s)
		}
	}
	if err := c.removeStrays(ctx, shown); err != nil {
		return nil, err
	}
	return &lifecycle.Additions{Drift: additions(left, unshown)}, nil
}

// repairsShown reports whether the operation is to remove an addition because the status lists it.
func (c *convergence) repairsShown(id string) bool {
	return c.op().Action.FullRepair() && slices.ContainsFunc(c.cluster().Status.Drift, func(d status.Drift) bool { return d.ID == id })
}

func unknownAdditions(failed Failures) *lifecycle.Additions {
	failure := cloud.Failure{Code: status.ReasonInterrupted, Message: "the survey was interrupted"}
	if len(failed) > 0 {
		failure = failed[0]
		failure.Detail = ""
	}
	return &lifecycle.Additions{Failure: &failure}
}
