package lifecycle

import (
	"slices"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Claims implements Record. The claims of the last applied spec hold until another spec is applied, so that the
// cluster can always go back to it.
func (c *Cluster) Claims() []cloud.Claim {
	claims := c.existingClaims()
	for _, accepted := range c.Accepted() {
		s := cloud.Defaulted(c.Name, accepted)
		claims = slices.Concat(claims, s.Claims(), s.Borrows(), s.ReliesOn())
	}
	if c.Resolved != nil {
		claims = append(claims, cloud.BorrowsOf(c.Resolved)...)
	}
	if c.Applied != nil {
		claims = append(claims, cloud.BorrowsOf(c.Applied.Resolved)...)
	}
	return claims
}

// Claims implements Record. A tombstone holds only the names of the resources that are left.
func (t *Tombstone) Claims() []cloud.Claim { return t.existingClaims() }

// Claims implements Record. A preview claims nothing.
func (*Preview) Claims() []cloud.Claim { return nil }

func (s *Stack) existingClaims() []cloud.Claim {
	var claims []cloud.Claim
	for _, resource := range s.Existing {
		if key, ok := resource.Claim(); ok {
			claims = append(claims, cloud.Claim{Key: key})
		}
	}
	return claims
}

// checkOwnBorrowing finds what next borrows although the cluster owns it, and so would delete it. It passes over
// what the last applied spec borrows too, since that spec deleted nothing by it.
func (s *Stack) checkOwnBorrowing(next spec.Spec) spec.Faults {
	claims := cloud.Defaulted(s.Name, next).Borrows()
	if s.Applied != nil {
		applied := cloud.Defaulted(s.Name, s.Applied.Spec).Borrows()
		claims = slices.DeleteFunc(claims, func(claim cloud.Claim) bool {
			return slices.ContainsFunc(applied, func(other cloud.Claim) bool { return other.Key == claim.Key })
		})
	}
	return cloud.CheckOwnBorrowing(claims, s.Existing)
}
