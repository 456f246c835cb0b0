package spec

import "github.com/berth-infra/berth/components/plan/arm"

// ResolvedAzure is where a cluster's resources go. On Azure an ID is known before its resource exists.
type ResolvedAzure struct {
	Group         arm.ID `json:"group"`
	BorrowedGroup bool   `json:"borrowedGroup,omitempty"`
	Network       arm.ID `json:"network"`
	// SecurityGroup is set only if it is borrowed.
	SecurityGroup arm.ID `json:"securityGroup,omitempty"`
	// NodeBalancer is set with the hypershift preset.
	NodeBalancer *NodeBalancer `json:"nodeBalancer,omitempty"`
	// HashedIssuers are the trusted issuers whose federated credentials have a hash of the issuer in their names.
	HashedIssuers []string `json:"hashedIssuers,omitempty"`
	// Withdrawn has the secondary ranges and the route tables that berth set and is to take off again, by the logical
	// name of the network or the subnet.
	Withdrawn map[string][]string `json:"withdrawn,omitempty"`
	// Adopted is set for a network that someone else built.
	Adopted *AdoptedAzure `json:"adopted,omitempty"`
}

// AdoptedAzure has the IDs of an adopted network's resources. Those that it did not come with are empty.
type AdoptedAzure struct {
	Group          arm.ID   `json:"group,omitempty"`
	Network        arm.ID   `json:"network"`
	Gateway        arm.ID   `json:"gateway,omitempty"`
	Address        arm.ID   `json:"address,omitempty"`
	SecurityGroups []arm.ID `json:"securityGroups,omitempty"`
}

// ResolvedAzureService is a Private Link service.
type ResolvedAzureService struct {
	Group arm.ID `json:"group"`
	// Frontend is set if the load balancer is borrowed.
	Frontend arm.ID `json:"frontend,omitempty"`
	// NATSubnet is made if it has a NATBlock, and borrowed otherwise.
	NATSubnet arm.ID `json:"natSubnet"`
	NATBlock  string `json:"natBlock,omitempty"`
}

// NodeBalancer is the load balancer that HyperShift puts every node in. It and its pool are named exactly <infraId>.
type NodeBalancer struct {
	ID arm.ID `json:"id"`
	// Borrowed is true if someone else has made it. berth then never changes or deletes it.
	Borrowed bool `json:"borrowed,omitempty"`
	// Outbound is true if berth gives the nodes a way to the internet through it.
	Outbound bool `json:"outbound,omitempty"`
}

// Made reports whether there is a load balancer for berth to make. b may be nil.
func (b *NodeBalancer) Made() bool { return b != nil && !b.Borrowed }
