package lifecycle

import (
	"slices"

	"github.com/berth-infra/berth/stacks/spec"
)

// Claims implements Record. The claims of the last applied spec hold until another spec is applied, so that the
// cluster can always go back to it.
func (c *Cluster) Claims() []spec.Claim {
	claims := c.existingClaims()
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

// Claims implements Record. A tombstone holds only the names of the resources that are left.
func (t *Tombstone) Claims() []spec.Claim { return t.existingClaims() }

// Claims implements Record. A preview claims nothing.
func (*Preview) Claims() []spec.Claim { return nil }

func (s *Stack) existingClaims() []spec.Claim {
	var claims []spec.Claim
	for _, resource := range s.Existing {
		if key, ok := resource.Claim(); ok {
			claims = append(claims, spec.Claim{Key: key})
		}
	}
	return claims
}

// checkOwnBorrowing finds what next borrows although the cluster owns it, and so would delete it. It passes over
// what the last applied spec borrows too, since that spec deleted nothing by it.
func (s *Stack) checkOwnBorrowing(next spec.Spec) spec.Faults {
	claims := next.Defaulted(s.Name).Borrows()
	if s.Applied != nil {
		applied := s.Applied.Spec.Defaulted(s.Name).Borrows()
		claims = slices.DeleteFunc(claims, func(claim spec.Claim) bool {
			return slices.ContainsFunc(applied, func(other spec.Claim) bool { return other.Key == claim.Key })
		})
	}
	return spec.CheckOwnBorrowing(claims, s.Existing)
}
