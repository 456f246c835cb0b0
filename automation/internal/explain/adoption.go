package explain

import (
	"slices"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func (c Change) adoptions() []status.Effect {
	count := 0
	for _, step := range c.Steps {
		if step.Op == status.OpAdopt {
			count++
		}
	}
	if count == 0 {
		return nil
	}
	return []status.Effect{effect(status.EffectAdopted,
		"%d existing resources become the cluster's: berth deletes them with it, and no other tool may go on managing them", count)}
}

// adoptedAsIs reports whether the change takes over a resource, and changes at most its tags.
func (c Change) adoptedAsIs(name string) bool {
	return slices.ContainsFunc(c.Steps, func(step status.Step) bool {
		return step.Name == name && step.Op == status.OpAdopt && !slices.ContainsFunc(step.Properties, func(p status.Property) bool { return !p.IsTag() })
	})
}

// addAdopted adds what the resources that the change takes over grant already, and that is therefore no gain.
func (g grants) addAdopted(c Change) {
	if c.After.Identity == nil {
		return
	}
	if c.adoptedAsIs(cloud.TrustName.Provider(c.After.Issuer())) {
		g.addThumbprints(c.After)
	}
	for _, role := range c.After.Identity.Roles {
		if !c.adoptedAsIs(cloud.TrustName.Role(role.Key)) {
			continue
		}
		role.PolicyARNs = slices.DeleteFunc(slices.Clone(role.PolicyARNs), func(arn string) bool {
			return !c.adoptedAsIs(cloud.TrustName.Attachment(role.Key, arn))
		})
		if !c.adoptedAsIs(cloud.TrustName.InlinePolicy(role.Key)) {
			role.Policy = policy.Document{}
		}
		g.addRole(c.After, role)
	}
}
