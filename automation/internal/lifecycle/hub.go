package lifecycle

import (
	"regexp"
	"slices"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Acceptance is the decision on a cluster's registration with its hub.
type Acceptance struct {
	// Binding is what was accepted. It is empty while nothing is.
	Binding string `json:"binding,omitempty"`
	Denied  bool   `json:"denied,omitempty"`
	// Decided is true once anyone, or a pattern, has decided. No pattern applies after that.
	Decided bool `json:"decided,omitempty"`
	// Automatic is true if a pattern decided, and not an admin.
	Automatic bool `json:"automatic,omitempty"`
}

// Accepts reports whether exactly this registration is accepted.
func (a Acceptance) Accepts(binding string) bool { return a.Binding != "" && a.Binding == binding }

// lapse ends an acceptance for good, so that changing the spec back does not revive it.
func (a *Acceptance) lapse(binding string) {
	if !a.Accepts(binding) {
		a.Binding = ""
		a.Automatic = false
	}
}

// Decide accepts or denies the registration.
func (c *Cluster) Decide(m Moment, by string, accept bool) (*Operation, error) {
	switch {
	case c.DeletionRequestedAt != nil:
		return nil, c.deleting()
	case c.Spec.Hub == nil:
		return nil, Refuse(status.CodeNoHub, "%s registers with no hub; give it spec.hub first", c.Name)
	}
	c.Hub = Acceptance{Denied: !accept, Decided: true}
	if accept {
		c.Hub.Binding = c.Spec.Defaulted(c.Name).HubBinding(c.UID)
	}
	// A queued up will read the decision when it starts.
	if op := c.live(func(op *Operation) bool { return op.converges() && op.State == status.Queued }); op != nil {
		op.RecordOnly = false
		return op, nil
	}
	return c.enqueue(m, status.Up, by, Options{FromApplied: c.Cancelled || c.stalled()}), nil
}

// Recall takes in a decision that the database had lost.
func (c *Cluster) Recall(m Moment, decided Acceptance) {
	c.Hub = decided
	c.Sync.Unlisted = true // The hub's bindings may have been made or removed since.
	switch {
	case c.Orphans != nil || c.DeletionRequestedAt != nil:
	case decided.Denied:
		// The denial may have been lost before it was carried out.
		c.enqueue(m, status.Up, Berth, Options{FromApplied: true})
	case !c.Spec.Paused:
		c.enqueue(m, status.Refresh, Berth, Options{})
	}
}

// deniedAccess reports whether the hub's access still stands after a denial, in the cloud and as bindings.
func (c *Cluster) deniedAccess() (inCloud, bound bool) {
	if !c.Hub.Denied {
		return false, false
	}
	return slices.ContainsFunc(c.Standing, func(s spec.Standing) bool { return s.Part == spec.PartHub }),
		slices.ContainsFunc(c.Sync.Known, spec.Object.Binds)
}

// resting is true if berth may start nothing by itself. An operator's pause does not hold up an admin's denial.
func (c *Cluster) resting() bool {
	if !c.Spec.Paused || c.Orphans != nil {
		return false
	}
	inCloud, bound := c.deniedAccess()
	return !inCloud && !bound
}

// pursueDenial makes sure that a denial is carried out, whatever became of the operation that was to do it.
func (c *Cluster) pursueDenial(m Moment) {
	inCloud, bound := c.deniedAccess()
	if (inCloud || bound && c.Sync.Retry == nil) && c.Retry == nil && c.DeletionRequestedAt == nil && c.live((*Operation).converges) == nil {
		c.Retry = &Retry{Kind: status.Up, Options: Options{FromApplied: c.Cancelled || c.stalled()}, At: m.Now.Add(resumeAfter)}
	}
}

// autoApprove waits for the issuer, since an acceptance without one would lapse as soon as it came.
func (c *Cluster) autoApprove(patterns []*regexp.Regexp) {
	s := c.Spec.Defaulted(c.Name)
	arn := s.CheckedManagedARN(c.Name)
	if arn == "" || c.Hub.Decided || c.Behind || s.Identity.IssuerURL == "" {
		return
	}
	if slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(arn) }) {
		c.Hub = Acceptance{Binding: s.HubBinding(c.UID), Decided: true, Automatic: true}
	}
}

// WholeMatch compiles a pattern so that it matches only an entire text.
func WholeMatch(pattern string) (*regexp.Regexp, error) {
	// Compiled alone first, so that a stray bracket cannot pair up with the ones around it.
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, err
	}
	return regexp.Compile(`\A(?:` + pattern + `)\z`)
}
