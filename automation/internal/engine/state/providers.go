package state

import (
	"maps"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// cloudOf returns the cloud of a provider that the stack uses, and false for any other resource.
func cloudOf(r apitype.ResourceV3) (cloud.Cloud, bool) {
	if r.Delete {
		return nil, false
	}
	return cloud.OfProvider(string(r.Type))
}

// Accesses are those of the state's providers. They say where the resources that exist really are.
func (s *State) Accesses() spec.Accesses {
	accesses := spec.Accesses{}
	for _, r := range s.deployment.Resources {
		if c, isProvider := cloudOf(r); isProvider {
			accesses[spec.Purpose(r.URN.Name())] = c.AccessOf(r.Inputs)
		}
	}
	return accesses
}

// UseRoles points the state's providers at the current roles, since a refresh and a destroy go by those
// and not by the program. A provider is never moved to another account or region.
func (s *State) UseRoles(current spec.Accesses) {
	updated := s.Accesses().WithRoles(current)
	for i := range s.deployment.Resources {
		r := &s.deployment.Resources[i]
		now := updated[spec.Purpose(r.URN.Name())]
		c, isProvider := cloudOf(*r)
		if !isProvider || now == c.AccessOf(r.Inputs) {
			continue
		}
		c.SetRole(r.Inputs, now)
		r.Outputs = maps.Clone(r.Inputs)
		s.Edited = true
	}
}

// provider returns the provider for a purpose, if the state has one.
func (s *State) provider(purpose spec.Purpose) (apitype.ResourceV3, bool) {
	for _, r := range s.deployment.Resources {
		if _, isProvider := cloudOf(r); isProvider && r.URN.Name() == string(purpose) {
			return r, true
		}
	}
	return apitype.ResourceV3{}, false
}
