package lifecycle

import (
	"errors"
	"slices"

	"github.com/berth-infra/berth/automation/internal/change"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// baseline is what the cluster's losses are worked out against.
func (c *Cluster) baseline() change.Baseline {
	b := change.Baseline{Existing: c.Existing, Vacating: c.Vacating}
	if c.Applied != nil {
		b.Applied = c.Applied.Resolved
		b.AppliedResources = c.Applied.Existing
	}
	running := c.has(func(op *Operation) bool { return op.Active && op.Action.runsProviders() })
	if running || len(c.Run.Creates) > 0 {
		b.Unfinished = c.Resolved
	}
	return b
}

// unconsented lists the losses that nobody has agreed to. A denial is the consent to losing the hub's access.
func (c *Cluster) unconsented(losses []cloud.Loss) []cloud.Loss {
	return slices.DeleteFunc(c.Consents.Missing(losses), func(loss cloud.Loss) bool { return loss.Part == spec.PartHub && c.Hub.Denied })
}

func (c *Cluster) consent(losses []cloud.Loss) { c.Consents = c.Consents.With(c.unconsented(losses)) }

// guard refuses a spec that cannot be laid out, or that would lose something without consent. It goes by what
// berth last saw; the worker checks again against the cloud, with CheckConsent.
func (c *Cluster) guard(request Change, next spec.Spec, difference change.Difference) error {
	sameSpec := difference <= change.InPolicies
	if !sameSpec {
		c.ReportedLosses = nil
	}
	losses := c.ReportedLosses
	var fittings []cloud.Loss
	forecast, err := cloud.Forecast(c.inputFor(next).Reinstating())
	failure, failed := errors.AsType[*cloud.Failure](err)
	// Nothing is known of a borrowed network until the cloud has been asked.
	networkUnknown := next.Network.ID != "" && c.Resolved == nil
	switch {
	case !failed:
		losses = change.Join(losses, c.baseline().Losses(forecast))
		fittings = cloud.LostFittings(c.Existing, forecast, losses)
	case failure.Code == status.ReasonUnresolvable && !networkUnknown && !sameSpec:
		return Invalid(request.Document.Check(failure.AsFault()))
	}
	// Consent to an earlier change does not outlast the losses that it was for, unless that change is running.
	if !c.has((*Operation).active) {
		c.Consents = c.Consents.For(losses)
	}
	if request.AllowDestructive {
		c.consent(losses)
	}
	// A plan's losses were found in the cloud, and so are surer than these. The worker holds the run to them.
	if request.Plan != nil {
		c.Consents = slices.Concat(c.Consents, request.Plan.Consents)
		return nil
	}
	if len(c.unconsented(losses)) == 0 {
		return nil
	}
	refusal := Refuse(status.ReasonDestructiveChange, "%s; repeat the request with allowDestructive=true to accept that", change.Describe(losses, fittings))
	for _, loss := range slices.Concat(losses, fittings) {
		refusal.Faults = append(refusal.Faults, spec.Fault{Field: loss.Name, Message: loss.String()})
	}
	return refusal
}

// CheckConsent returns a failure unless every loss of running next has consent. It records the consent that a
// person's repair implies, and the losses that the failure reports.
func (c *Cluster) CheckConsent(op *Operation, next *spec.Resolved, losses []cloud.Loss) *cloud.Failure {
	baseline := c.baseline()
	if op.RepairsForPerson() {
		c.consent(baseline.CoveredByRepair(next, losses, c.ReportedLosses))
	}
	unconsented := c.unconsented(losses)
	if len(unconsented) == 0 {
		return nil
	}
	if op.Generation == c.Generation && !op.Action.FromApplied() {
		c.ReportedLosses = losses
	}
	remedy := "apply the spec again with allowDestructive=true to accept that, or change it"
	if len(c.unconsented(baseline.CausedByDrift(next, losses))) == len(unconsented) {
		remedy = "that follows from drift, so run repair to accept it, or apply the spec with allowDestructive=true"
	}
	return &cloud.Failure{
		Code: status.ReasonDestructiveChange, Part: unconsented[0].Part, Resource: unconsented[0].Name,
		Message: change.Describe(losses, cloud.LostFittings(c.Existing, next, losses)) + "; " + remedy,
	}
}
