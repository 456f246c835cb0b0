package state

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
)

// AdoptStray puts a resource that no program declares into the state, so that its provider can delete it. It
// returns the resource's URN, or "" if the state lacks that provider. As with Adopt, a refresh must follow.
func (s *State) AdoptStray(n lifecycle.Node) string {
	provider, found := s.provider(n.Provider)
	if !found {
		return ""
	}
	stray := apitype.ResourceV3{
		URN:      resource.NewURN(provider.URN.Stack(), provider.URN.Project(), "", tokens.Type(n.Type), n.Name),
		Custom:   true,
		Type:     tokens.Type(n.Type),
		ID:       resource.ID(n.ID),
		Provider: providerReference(provider.URN, provider.ID),
	}
	s.deployment.Resources = append(s.deployment.Resources, stray)
	s.Edited = true
	return string(stray.URN)
}

// OrderStrays makes strays that have been read depend on the resources that they are in, so that they are deleted first.
func (s *State) OrderStrays(urns []string) {
	nodes := s.Nodes()
	for i := range s.deployment.Resources {
		stray := &s.deployment.Resources[i]
		if !slices.Contains(urns, string(stray.URN)) {
			continue
		}
		named := namedBy(*stray)
		for _, n := range nodes {
			if n.URN != string(stray.URN) && slices.Contains(named, n.ID) && !s.dependsOn(n.URN, stray.URN) {
				stray.Dependencies = append(stray.Dependencies, resource.URN(n.URN))
				s.Edited = true
			}
		}
	}
	s.deployment.Resources = inOrder(s.deployment.Resources)
}

func (s *State) dependsOn(urn string, other resource.URN) bool {
	return lifecycle.WithDependents(s.Nodes(), func(n lifecycle.Node) bool { return n.URN == string(other) })[urn]
}

// namedBy lists the texts among a resource's outputs, some of which are the IDs of what it refers to.
func namedBy(r apitype.ResourceV3) (texts []string) {
	for _, value := range r.Outputs {
		texts = append(texts, textsAt(value, "", "")...)
	}
	return texts
}
