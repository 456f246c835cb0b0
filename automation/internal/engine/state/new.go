package state

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// Resource describes one entry of a state to New, without Pulumi's types.
type Resource struct {
	// URN also gives the resource's type, name and part.
	URN string
	ID  string
	// Component is true for a component and for the stack itself.
	Component bool
	// Parent, Provider and Dependencies are the URNs of resources earlier in the list.
	Parent       string
	Provider     string
	Dependencies []string
	Inputs       map[string]any
	// Outputs is empty for a resource that was adopted and has not been read.
	Outputs map[string]any
	// Errors are the provider's errors from a write that failed partway.
	Errors []string
	// Replaced is true for a resource that has a successor and waits for its deletion.
	Replaced bool
	// Creating makes the entry a pending create instead of a resource.
	Creating bool
}

// New returns the state of an existing stack that holds the given resources. The state keeps their maps.
func New(resources ...Resource) *State {
	s := &State{Exists: true, envelope: apitype.UntypedDeployment{Version: apitype.DeploymentSchemaVersionCurrent}}
	ids := map[string]resource.ID{}
	for _, r := range resources {
		urn := resource.URN(r.URN)
		entry := apitype.ResourceV3{
			URN:        urn,
			Type:       urn.Type(),
			ID:         resource.ID(r.ID),
			Custom:     !r.Component,
			Parent:     resource.URN(r.Parent),
			Inputs:     r.Inputs,
			Outputs:    r.Outputs,
			InitErrors: r.Errors,
			Delete:     r.Replaced,
		}
		if r.Provider != "" {
			entry.Provider = providerReference(resource.URN(r.Provider), ids[r.Provider])
		}
		for _, dependency := range r.Dependencies {
			entry.Dependencies = append(entry.Dependencies, resource.URN(dependency))
		}
		if r.Creating {
			pending := apitype.OperationV2{Type: apitype.OperationTypeCreating, Resource: entry}
			s.deployment.PendingOperations = append(s.deployment.PendingOperations, pending)
			continue
		}
		ids[r.URN] = entry.ID
		s.deployment.Resources = append(s.deployment.Resources, entry)
	}
	return s
}
