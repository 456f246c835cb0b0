// Package inspect asks a cloud directly for what Pulumi cannot tell: the facts that a spec is resolved
// against, whether an interrupted create took effect, and what others have attached to a cluster's
// resources. It writes only tags, and the removal of attachments that give access.
//
// Each cloud has two halves here. An Account makes the calls, through the cloud's SDK or on the sandbox. An Inspector
// is pure, and knows which calls to make and what their answers mean.
package inspect

import (
	"context"
	"fmt"
	"time"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Cloud hands out credentials.
type Cloud interface {
	// Open gets fresh credentials. It keeps no credentials between calls.
	Open(ctx context.Context, access spec.Access) (Account, error)
	// ConsistencyDelay is how long something that was just created may stay invisible.
	ConsistencyDelay() time.Duration
}

// Account is a view of one region of one account, or of one subscription. A lookup returns nil for what
// does not exist, and an error, never nil, for what it may not see. Errors that the cloud sent are of type *Error.
type Account interface {
	Owned
	Surveyor
	Snapshotter
	// ID is the account that the credentials really belong to.
	ID() string
	// HostedZone takes the ID of a private or a public zone. VPCIDs are the networks that it serves.
	HostedZone(ctx context.Context, id string) (*cloud.HostedZone, error)

	// Candidates lists what a create may have made, and whatever holds the name that it wanted.
	Candidates(ctx context.Context, create Create) ([]Candidate, error)

	// Occupants lists everything that has an address in the subnets.
	Occupants(ctx context.Context, subnetIDs []string) ([]Occupant, error)
	// EndpointState is in lower case, and empty once the endpoint is gone.
	EndpointState(ctx context.Context, id string) (string, error)
	// RejectConnections ends every connection to an endpoint service, and returns the endpoints it rejected.
	RejectConnections(ctx context.Context, serviceID string) ([]string, error)
}

// EndpointAvailable is the state of an endpoint that carries traffic.
const EndpointAvailable = "available"

// Network is a network as one account sees it.
type Network struct {
	ID, Owner string
	Ranges    []string
	Gateways  []Candidate
	Subnets   []Subnet
	// Location is set where a cloud lets one account see several regions.
	Location string
}

// Subnet is a subnet as one account sees it. Tags do not cross a share.
type Subnet struct {
	ID, ZoneID, CIDR string
	Tags             map[string]string
	// Linkable is true for a subnet that can be the NAT subnet of a private link.
	Linkable bool
	// Delegation and RouteTableID are set on a cloud where they are properties of the subnet.
	Delegation, RouteTableID string
}

// Occupant is something that keeps a subnet from being deleted.
type Occupant struct {
	// ID identifies the instance, gateway or endpoint. For a load balancer it is the end of the ARN, and for
	// any other occupant it is the ID of the network interface.
	ID       string
	Noun     string
	SubnetID string
}

// Clouds is a Cloud that passes each access on to the client of its platform.
type Clouds map[string]Cloud

// Open implements Cloud.
func (c Clouds) Open(ctx context.Context, access spec.Access) (Account, error) {
	client, known := c[access.Platform]
	if !known {
		return nil, fmt.Errorf("there is no client for the cloud %q", access.Platform)
	}
	return client.Open(ctx, access)
}

// ConsistencyDelay implements Cloud.
func (c Clouds) ConsistencyDelay() time.Duration {
	var longest time.Duration
	for _, client := range c {
		longest = max(longest, client.ConsistencyDelay())
	}
	return longest
}
