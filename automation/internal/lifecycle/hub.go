package lifecycle

import (
	"regexp"
	"slices"

	"github.com/berth-infra/berth/stacks/cloud"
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

// Accept accepts the cluster's registration with its hub.
func (c *Cluster) Accept(m Moment, by string) (*Operation, error) {
	return c.decide(m, by, Acceptance{Binding: cloud.Defaulted(c.Name, c.Spec).HubBinding(c.UID), Decided: true})
}

// Deny denies the cluster's registration with its hub.
func (c *Cluster) Deny(m Moment, by string) (*Operation, error) {
	return c.decide(m, by, Acceptance{Denied: true, Decided: true})
}

// OpenDecisions lists the decisions on the cluster's registration that would change something.
func (c *Cluster) OpenDecisions() (verbs []status.Verb) {
	s := cloud.Defaulted(c.Name, c.Spec)
	if s.Hub == nil || s.Hub.ManagedBy == spec.ManagedExternally {
		return nil
	}
	if !c.Hub.Accepts(s.HubBinding(c.UID)) {
		verbs = append(verbs, status.VerbAccept)
	}
	if !c.Hub.Denied {
		verbs = append(verbs, status.VerbDeny)
	}
	return verbs
}

func (c *Cluster) decide(m Moment, by string, decided Acceptance) (*Operation, error) {
	switch {
	case c.DeletionRequestedAt != nil:
		return nil, c.beingDeleted()
	case c.Spec.Hub == nil:
		return nil, Refuse(status.CodeNoHub, "%s registers with no hub; give it spec.hub first", c.Name)
	}
	c.Hub = decided
	// A queued up will read the decision when it starts.
	if op := c.find(func(op *Operation) bool { return op.converges() && op.State == status.Queued }); op != nil {
		op.widen()
		return op, nil
	}
	return c.enqueue(m, c.hubAction(), by), nil
}

// hubAction is the up that carries out a decision. It must not revive a spec that is cancelled or stalled.
func (c *Cluster) hubAction() Action {
	if c.Cancelled || c.stalled() {
		return Reapply
	}
	return ApplySpec
}

// Recall takes in a decision that the database had lost.
func (c *Cluster) Recall(m Moment, decided Acceptance) {
	c.Hub = decided
	c.RelistObjects() // The hub's bindings may have been made or removed since.
	if c.DeletionRequestedAt != nil {
		return
	}
	switch {
	case decided.Denied:
		c.enqueue(m, Reapply, Berth) // The denial may have been lost before it was carried out.
	case !c.Spec.Paused:
		c.enqueue(m, Refresh, Berth)
	}
}

// deniedAccess reports whether the hub's access still exists after a denial, in the cloud and as bindings.
func (c *Cluster) deniedAccess() (inCloud, bound bool) {
	if !c.Hub.Denied {
		return false, false
	}
	inCloud = slices.ContainsFunc(c.Existing, func(resource cloud.Resource) bool { return resource.Part == spec.PartHub })
	bound = slices.ContainsFunc(c.Sync.Known, cloud.Object.Binds)
	return inCloud, bound
}

// resting is true if berth may start nothing by itself. An operator's pause does not hold up an admin's denial.
func (c *Cluster) resting() bool {
	inCloud, bound := c.deniedAccess()
	return c.Spec.Paused && !inCloud && !bound
}

// pursueDenial makes sure that a denial is carried out, whatever became of the operation that was to do it.
func (c *Cluster) pursueDenial(m Moment) {
	if c.Retries.Up != nil || c.DeletionRequestedAt != nil || c.converging() {
		return
	}
	inCloud, bound := c.deniedAccess()
	if inCloud || bound && c.Retries.Objects == nil {
		c.Retries.Up = &Retry{Action: c.hubAction(), At: m.Now.Add(resumeAfter)}
	}
}

// autoApprove accepts a registration that a pattern matches. It waits for the issuer, since an acceptance without
// an issuer would lapse as soon as the issuer came.
func (c *Cluster) autoApprove(patterns []*regexp.Regexp) {
	s := cloud.Defaulted(c.Name, c.Spec)
	arn := s.CheckedManagedARN()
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
