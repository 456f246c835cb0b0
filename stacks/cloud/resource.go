package cloud

import "github.com/berth-infra/berth/stacks/spec"

// Resource is a resource that exists in the cloud and that the cluster owns.
type Resource struct {
	Type string    `json:"type"`
	Name string    `json:"name"`
	ID   string    `json:"id"`
	Part spec.Part `json:"part"`
	ARN  string    `json:"arn,omitempty"`
	// ServiceName is that of the service side of a private link, as consumers name it.
	ServiceName string `json:"serviceName,omitempty"`
	// Boundary is a role's permissions boundary, and PrincipalID a managed identity's.
	Boundary    string `json:"boundary,omitempty"`
	PrincipalID string `json:"principalId,omitempty"`
	// Fixed holds the values of its kind's fixed properties.
	Fixed map[string][]string `json:"fixed,omitempty"`
	// Subnets names those of the cluster's own that it is in, for a kind that MovesBetweenSubnets.
	Subnets []string `json:"subnets,omitempty"`
	// Thumbprinted is true for an OIDC provider that has thumbprints among its inputs.
	Thumbprinted bool `json:"thumbprinted,omitempty"`
	// Replaced is true if another has taken its name and it only waits to be deleted.
	Replaced bool `json:"replaced,omitempty"`
}

// Kind is the resource's row in the table of kinds.
func (s Resource) Kind() Kind { return KindOf(s.Type) }

// Is reports whether the resource has a function.
func (s Resource) Is(function Function) bool { return s.Kind().Function == function }

// IsSubnet reports whether the resource is a subnet.
func (s Resource) IsSubnet() bool { return s.Is(Subnet) }

// IsService reports whether the resource is the service side of a private link.
func (s Resource) IsService() bool { return s.Is(LinkService) }

// IsEndpoint reports whether the resource is the consumer side of a private link. The network may have endpoints too.
func (s Resource) IsEndpoint() bool { return s.Part == spec.PartEndpoint && s.Is(LinkEndpoint) }
