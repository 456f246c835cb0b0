package aws

import "context"

// Surroundings are the reads of what others have in and around a cluster's VPC.
type Surroundings interface {
	// Endpoints lists a VPC's endpoints that carry traffic or are about to.
	Endpoints(ctx context.Context, vpcID string) ([]Endpoint, error)
	RouteTables(ctx context.Context, vpcID string) (RouteTables, error)
	// TransitGateway is nil if the account neither owns the gateway nor has it shared. vpcID may be empty.
	TransitGateway(ctx context.Context, id, vpcID string) (*TransitGateway, error)
	EKSCluster(ctx context.Context, name string) (*EKSCluster, error)
}

// Endpoint is an endpoint in a VPC.
type Endpoint struct {
	ID, ServiceName string
	// Gateway is true for a gateway endpoint, which is a route and has no DNS name.
	Gateway bool
	// RouteTableIDs are the tables that lead to a gateway endpoint.
	RouteTableIDs []string
	// SubnetIDs and GroupIDs are those of an interface endpoint.
	SubnetIDs, GroupIDs []string
	PrivateDNS          bool
	Tags                map[string]string
}

// RouteTables says which table each subnet of a VPC uses.
type RouteTables struct {
	// Main serves each subnet that is not in BySubnet.
	Main     string
	BySubnet map[string]string
}

// TransitGateway is a transit gateway, as one VPC's account sees it.
type TransitGateway struct {
	Owner string
	// State is as EC2 writes it, such as available.
	State string
	// AutoAccept is true if the gateway accepts other accounts' attachments by itself.
	AutoAccept bool
	// Attachments are the VPC's attachments to the gateway, apart from those that are deleted or being deleted.
	Attachments []TransitAttachment
}

// TransitAttachment ties a VPC to a transit gateway.
type TransitAttachment struct {
	ID string
	// State is as EC2 writes it, such as pendingAcceptance.
	State string
	Tags  map[string]string
}

// EKSCluster is a cluster of Amazon EKS.
type EKSCluster struct {
	// Status is as EKS writes it, such as ACTIVE.
	Status string
	VPCID  string
}
