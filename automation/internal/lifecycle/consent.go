package lifecycle

import (
	"errors"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Consent is a person's agreement to one loss: one fate of one resource.
type Consent struct {
	Name string `json:"name"`
	// ID is empty for a resource that a run in progress may yet make.
	ID   string    `json:"id,omitempty"`
	Fate spec.Fate `json:"fate"`
}

func consentTo(loss spec.Loss) Consent { return Consent{Name: loss.Name, ID: loss.ID, Fate: loss.Fate} }

func (c Consent) covers(loss spec.Loss) bool {
	return c.Name == loss.Name && c.Fate == loss.Fate && (c.ID == "" || c.ID == loss.ID)
}

// Ends reports whether the consent is to the end of a resource.
func (c Consent) Ends(s spec.Standing) bool {
	return c.Name == s.Name && c.ID == s.ID && c.Fate != spec.Unbounded
}

// Unconsented lists the losses that nobody has agreed to. A denial is the consent to losing the hub's access.
func (c *Cluster) Unconsented(losses []spec.Loss) []spec.Loss {
	return slices.DeleteFunc(slices.Clone(losses), func(loss spec.Loss) bool {
		return loss.Part == spec.PartHub && c.Hub.Denied || slices.ContainsFunc(c.Allowed, func(consent Consent) bool { return consent.covers(loss) })
	})
}

func (c *Cluster) consent(losses []spec.Loss) {
	for _, loss := range c.Unconsented(losses) {
		c.Allowed = append(c.Allowed, consentTo(loss))
	}
}

// guard refuses a spec that cannot be laid out, or that would lose something without consent. It goes by what
// berth last saw; the worker checks again against the cloud, with CheckConsent.
func (c *Cluster) guard(change Change, next spec.Spec) error {
	sameSpec := c.Generation > 0 && spec.Equivalent(c.Name, c.Spec.WithoutPolicies(), next.WithoutPolicies())
	if !sameSpec {
		c.Shown = nil
	}
	losses, fittings := slices.Clone(c.Shown), []spec.Loss(nil)
	forecast, err := spec.Forecast(c.inputFor(next).Reinstating())
	failure, failed := errors.AsType[*spec.Failure](err)
	// Nothing is known of a borrowed network until the cloud has been asked.
	unknown := next.Network.ID != "" && c.Resolved == nil
	switch {
	case !failed:
		losses = joinLosses(losses, c.forecastLosses(forecast))
		fittings = spec.LostFittings(c.Standing, forecast, losses)
	case failure.Code == status.ReasonUnresolvable && !unknown && !sameSpec:
		return Invalid(change.Document.Check(failure.AsFault()))
	}
	// Consent to an earlier change does not outlast the losses that it was for, unless that change is running.
	if c.live(func(op *Operation) bool { return op.Active }) == nil {
		c.Allowed = slices.DeleteFunc(c.Allowed, func(consent Consent) bool { return !slices.ContainsFunc(losses, consent.covers) })
	}
	if change.AllowDestructive {
		c.consent(losses)
	}
	if len(c.Unconsented(losses)) == 0 {
		return nil
	}
	refusal := Refuse(status.ReasonDestructiveChange, "%s; repeat the request with allowDestructive=true to accept that", describe(losses, fittings))
	for _, loss := range slices.Concat(losses, fittings) {
		refusal.Faults = append(refusal.Faults, spec.Fault{Field: loss.Name, Message: loss.String()})
	}
	return refusal
}

// forecastLosses lists the losses of running next, whether or not a run that has not been seen to end does all
// that it set out to.
func (c *Cluster) forecastLosses(next *spec.Resolved) []spec.Loss {
	// Only a repair makes a vanished network or subnet again, so an up replaces nothing on that account.
	standing := c.withVanished(func(s spec.Standing) bool { return spec.Kinds[s.Type].Anchor && !slices.Contains(c.Vacating, s.Name) })
	for i, s := range standing {
		if s.Boundary == "" {
			standing[i].Boundary = c.appliedBoundary(s)
		}
		if len(s.Subnets) == 0 {
			standing[i].Subnets = c.plannedSubnets(s.Name) // A stored record may lack them.
		}
	}
	losses := slices.DeleteFunc(spec.Losses(standing, next), func(loss spec.Loss) bool { return !c.stands(loss.Name) })
	running := c.live(func(op *Operation) bool { return op.Active && op.converges() && !op.RecordOnly }) != nil
	if c.Resolved == nil || !running && len(c.Run.Creates) == 0 {
		return losses
	}
	later := spec.Losses(c.Resolved.Finished(standing), next)
	for i, loss := range later {
		if loss.ID == loss.Name {
			later[i].ID = ""
		}
	}
	return joinLosses(losses, later)
}

func (c *Cluster) plannedSubnets(name string) []string {
	if c.Resolved == nil {
		return nil
	}
	for _, p := range c.Resolved.Inventory() {
		if p.Name == name {
			return p.Subnets
		}
	}
	return nil
}

func joinLosses(losses, more []spec.Loss) []spec.Loss {
	for _, loss := range more {
		if !slices.ContainsFunc(losses, func(known spec.Loss) bool { return consentTo(known) == consentTo(loss) }) {
			losses = append(losses, loss)
		}
	}
	return losses
}

func (c *Cluster) stands(name string) bool {
	return slices.ContainsFunc(c.Standing, func(s spec.Standing) bool { return s.Name == name })
}

// withVanished is what stands, with those chosen of the applied resources that no longer do.
func (c *Cluster) withVanished(chosen func(spec.Standing) bool) []spec.Standing {
	standing := slices.Clone(c.Standing)
	if c.Applied == nil {
		return standing
	}
	for _, s := range c.Applied.Standing {
		if chosen(s) && !c.stands(s.Name) {
			standing = append(standing, s)
		}
	}
	return standing
}

// appliedBoundary is the permissions boundary that the last applied spec gave a resource, if any.
func (c *Cluster) appliedBoundary(s spec.Standing) string {
	if c.Applied == nil || c.Applied.Resolved.Identity == nil || s.Type != spec.TypeRole || s.Part != spec.PartIdentity {
		return ""
	}
	return c.Applied.Resolved.Identity.Boundary
}

// CheckConsent returns a failure unless every loss of running next has consent. A repair that a person asks for is
// the consent to replacing what relied on a resource that has vanished, which no longer works anyway. It covers the
// other losses that drift causes once they have been shown.
func (c *Cluster) CheckConsent(op *Operation, next *spec.Resolved, losses []spec.Loss) *spec.Failure {
	if op.RepairsForPerson() {
		shown := slices.DeleteFunc(c.causedByDrift(next, losses), func(loss spec.Loss) bool {
			return !slices.ContainsFunc(c.Shown, consentTo(loss).covers)
		})
		c.consent(slices.Concat(shown, c.sparedBy(c.withVanished(anyResource), next, losses)))
	}
	unconsented := c.Unconsented(losses)
	if len(unconsented) == 0 {
		return nil
	}
	if op.Generation == c.Generation && !op.FromApplied {
		c.Shown = losses
	}
	remedy := "apply the spec again with allowDestructive=true to accept that, or change it"
	if len(c.Unconsented(c.causedByDrift(next, losses))) == len(unconsented) {
		remedy = "that follows from drift, so run repair to accept it, or apply the spec with allowDestructive=true"
	}
	return &spec.Failure{
		Code: status.ReasonDestructiveChange, Part: unconsented[0].Part, Resource: unconsented[0].Name,
		Message: describe(losses, spec.LostFittings(c.Standing, next, losses)) + "; " + remedy,
	}
}

// causedByDrift lists those losses that running next would not have if the cloud were as the last up left it.
func (c *Cluster) causedByDrift(next *spec.Resolved, losses []spec.Loss) []spec.Loss {
	undrifted := c.withVanished(anyResource)
	for i, s := range undrifted {
		undrifted[i].Boundary = c.appliedBoundary(s)
		if was, ok := c.appliedAs(s); ok {
			undrifted[i].Fixed = was.Fixed
		}
	}
	return c.sparedBy(undrifted, next, losses)
}

func anyResource(spec.Standing) bool { return true }

// sparedBy lists those losses that running next would not have if some other resources stood.
func (c *Cluster) sparedBy(other []spec.Standing, next *spec.Resolved, losses []spec.Loss) []spec.Loss {
	remaining, foreseen := spec.Losses(other, next), spec.Losses(c.Standing, next)
	among := func(list []spec.Loss, loss spec.Loss) bool {
		return slices.ContainsFunc(list, func(other spec.Loss) bool { return other.Name == loss.Name })
	}
	return slices.DeleteFunc(slices.Clone(losses), func(loss spec.Loss) bool { return among(remaining, loss) || !among(foreseen, loss) })
}

// appliedAs is a resource as the last up left it.
func (c *Cluster) appliedAs(s spec.Standing) (spec.Standing, bool) {
	if c.Applied != nil {
		if i := slices.IndexFunc(c.Applied.Standing, func(was spec.Standing) bool { return was.Name == s.Name && was.ID == s.ID }); i >= 0 {
			return c.Applied.Standing[i], true
		}
	}
	return spec.Standing{}, false
}

func describe(losses, fittings []spec.Loss) string {
	var lines, along []string
	for _, loss := range losses {
		lines = append(lines, loss.String())
	}
	for _, fitting := range fittings {
		along = append(along, fitting.Name)
	}
	if len(along) > 0 {
		lines = append(lines, "these go too: "+strings.Join(along, ", "))
	}
	return strings.Join(lines, "; ")
}
