package state

import (
	"cmp"
	"errors"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// TakeIn puts existing resources into the state, under the URNs that the program gives them, and returns those URNs.
// The state must have the cluster's provider. As with Adopt, a refresh must follow. The resources get no inputs: that is
// how a provider tells an import from a refresh, and so knows to derive them from what it reads.
func (s *State) TakeIn(adoptions []cloud.Adoption) (urns []string, err error) {
	provider, found := s.provider(spec.ForCluster)
	if !found {
		return nil, errors.New("the state has no provider for the cluster's account")
	}
	for _, adoption := range adoptions {
		component := s.component(provider.URN, adoption)
		typ := tokens.Type(cmp.Or(adoption.Resource().Kind().Token, adoption.Type))
		taken := apitype.ResourceV3{
			URN:      resource.NewURN(component.Stack(), component.Project(), component.Type(), typ, adoption.Name),
			Custom:   true,
			Type:     typ,
			ID:       resource.ID(adoption.ID),
			Parent:   component,
			Provider: providerReference(provider.URN, provider.ID),
		}
		s.deployment.Resources = append(s.deployment.Resources, taken)
		urns = append(urns, string(taken.URN))
	}
	s.Edited = true
	return urns, nil
}

// component returns the URN of the component that declares a resource, which it adds if the state lacks it. sibling is
// any URN of the stack.
func (s *State) component(sibling resource.URN, adoption cloud.Adoption) resource.URN {
	token, name := cloud.ComponentOf(cloud.OfType(adoption.Type), adoption.Part)
	urn := resource.NewURN(sibling.Stack(), sibling.Project(), "", tokens.Type(token), string(name))
	if !slices.ContainsFunc(s.deployment.Resources, func(r apitype.ResourceV3) bool { return r.URN == urn }) {
		root := resource.DefaultRootStackURN(sibling.Stack(), sibling.Project())
		s.deployment.Resources = append(s.deployment.Resources, apitype.ResourceV3{URN: urn, Type: tokens.Type(token), Parent: root})
	}
	return urn
}

// OrderTakenIn makes each resource that has been taken in and read depend on those before it that it names or lies in.
// A teardown then finds them in order although no up has declared them.
func (s *State) OrderTakenIn(urns []string) {
	for i := range s.deployment.Resources {
		taken := &s.deployment.Resources[i]
		if !slices.Contains(urns, string(taken.URN)) {
			continue
		}
		named := namedBy(*taken)
		for _, value := range taken.Outputs {
			named = append(named, textsAt(value, "id", "")...) // A reference may be an object.
		}
		for _, earlier := range s.deployment.Resources[:i] {
			within := func(text string) bool { return cloud.OfType(TypeOf(taken.URN)).Within(text, earlier.ID.String()) }
			if isCloud(earlier) && !earlier.Delete && (within(taken.ID.String()) || slices.ContainsFunc(named, within)) {
				taken.Dependencies = append(taken.Dependencies, earlier.URN)
				s.Edited = true
			}
		}
	}
}
