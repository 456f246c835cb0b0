package lifecycle

import (
	"slices"

	"github.com/berth-infra/berth/stacks/spec"
)

// Claims are the names that the cluster owns and the resources that it borrows. Those of the last applied spec
// hold until another is applied, so that the cluster can always go back to it.
func (c *Cluster) Claims() []spec.Claim {
	if c.Proposal != nil {
		return nil
	}
	var claims []spec.Claim
	for _, s := range c.Standing {
		if key, ok := s.Claim(); ok {
			claims = append(claims, spec.Claim{Key: key})
		}
	}
	if c.Orphans != nil {
		return claims
	}
	for _, s := range c.Accepted() {
		s = s.Defaulted(c.Name)
		claims = slices.Concat(claims, s.Claims(), s.Borrows(), s.ReliesOn())
	}
	if c.Resolved != nil {
		claims = append(claims, c.Resolved.Borrows()...)
	}
	if c.Applied != nil {
		claims = append(claims, c.Applied.Resolved.Borrows()...)
	}
	return claims
}

// checkOwnBorrowing passes over what the last applied spec names too, since that spec deleted nothing by it.
func (c *Cluster) checkOwnBorrowing(next spec.Spec) spec.Faults {
	claims := next.Defaulted(c.Name).Borrows()
	if c.Applied != nil {
		applied := c.Applied.Spec.Defaulted(c.Name).Borrows()
		claims = slices.DeleteFunc(claims, func(claim spec.Claim) bool {
			return slices.ContainsFunc(applied, func(other spec.Claim) bool { return other.Key == claim.Key })
		})
	}
	return spec.CheckOwnBorrowing(claims, c.Standing)
}
