// Package inspect asks the cloud directly for what Pulumi cannot tell: the facts that a spec is resolved
// against, whether an interrupted create took effect, and what others have attached to a cluster's
// resources. It writes only tags, and the removal of attachments that give access.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Cloud hands out credentials.
type Cloud interface {
	// Open gets fresh credentials. It keeps none between calls.
	Open(ctx context.Context, access spec.Access) (Account, error)
	// Settle is how long something that was just created may stay invisible.
	Settle() time.Duration
}

// Account is a view of one region of one account, or of one subscription. A lookup returns nil for what
// does not exist, and an error, never nil, for what it may not see. Errors that the cloud sent are of type *Error.
type Account interface {
	Owned
	Surveyor
	// ID is the account that the credentials really belong to.
	ID() string
	Network(ctx context.Context, id string) (*Network, error)
	// HostedZone takes, on Azure, the ID of a private or a public zone. VPCIDs are then its linked networks.
	HostedZone(ctx context.Context, id string) (*spec.HostedZone, error)

	// Candidates lists what a create may have made, and whatever holds the name that it wanted.
	Candidates(ctx context.Context, create Create) ([]Candidate, error)

	// Occupants lists everything that has an address in the subnets.
	Occupants(ctx context.Context, subnetIDs []string) ([]Occupant, error)
	// EndpointState is in lower case, and empty once the endpoint is gone.
	EndpointState(ctx context.Context, id string) (string, error)
	// RejectConnections ends every connection to an endpoint service, and returns the endpoints it rejected.
	RejectConnections(ctx context.Context, serviceID string) ([]string, error)
}

// AWSAccount is the Account of an access to AWS.
type AWSAccount interface {
	Account
	Zones(ctx context.Context) ([]spec.Zone, error)
	LoadBalancer(ctx context.Context, nameOrARN string) (*spec.Source, error)
	Service(ctx context.Context, name string) (*spec.Source, error)
	// DisabledDNS names those of a VPC's attributes enableDnsSupport and enableDnsHostnames that are off.
	DisabledDNS(ctx context.Context, vpcID string) ([]string, error)
	OIDCProvider(ctx context.Context, arn string) (*spec.OIDCProvider, error)
}

// AzureAccount is the Account of an access to Azure.
type AzureAccount interface {
	Account
	AzureFitness
	// Exists takes the ID of a resource group, a network security group or a load balancer.
	Exists(ctx context.Context, id string) (bool, error)
	// FrontendSubnet is the ID of the subnet of a load balancer's frontend. It is empty if there is no
	// such frontend, or if it is public.
	FrontendSubnet(ctx context.Context, frontendID string) (string, error)
	// Contents lists all that deleting a resource group would delete with it.
	Contents(ctx context.Context, groupID string) ([]Candidate, error)
}

// Clouds is a Cloud that passes each access on to the cloud that it is for.
type Clouds struct{ AWS, Azure Cloud }

// Open implements Cloud.
func (c Clouds) Open(ctx context.Context, access spec.Access) (Account, error) {
	if access.Environment != "" {
		return c.Azure.Open(ctx, access)
	}
	return c.AWS.Open(ctx, access)
}

// Settle implements Cloud.
func (c Clouds) Settle() time.Duration { return max(c.AWS.Settle(), c.Azure.Settle()) }

// EndpointAvailable is the state of an endpoint that carries traffic.
const EndpointAvailable = "available"

// Network is a VPC as one account sees it.
type Network struct {
	ID, Owner string
	Ranges    []string
	Gateways  []Candidate
	Subnets   []Subnet
	// Location is set on Azure.
	Location string
}

// Subnet is a subnet as one account sees it. Tags do not cross a share.
type Subnet struct {
	ID, ZoneID, CIDR string
	Tags             map[string]string
	// Linkable is true for an Azure subnet whose Private Link service policies are disabled.
	Linkable bool
}

// Occupant is something that keeps a subnet from being deleted.
type Occupant struct {
	// ID is that of the instance, gateway or endpoint, the end of a load balancer's ARN, or else the
	// network interface's own.
	ID       string
	Noun     string
	SubnetID string
}

// Error is a refusal by the cloud.
type Error struct {
	Code string
	Err  error
	// HTTPStatus is set on Azure.
	HTTPStatus int
	// RetryAfter is how long the cloud asked to be left alone.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Failed classifies an error of this package. doing completes "could not".
func Failed(err error, part spec.Part, resource, doing string) *spec.Failure {
	if failure, ok := errors.AsType[*spec.Failure](err); ok {
		return failure
	}
	refusal, refused := errors.AsType[*Error](err)
	if !refused {
		refusal = &Error{Code: status.CodeUnreachable}
	}
	return &spec.Failure{
		Code: refusal.Code, HTTPStatus: refusal.HTTPStatus, RetryAfter: refusal.RetryAfter, Part: part, Resource: resource,
		Message: fmt.Sprintf("could not %s: %s", doing, refusal.Code), Detail: err.Error(),
	}
}

// Accounts opens each access at most once, and checks its account. It is for one attempt at one operation.
type Accounts struct {
	cloud  Cloud
	opened map[spec.Access]opening
}

type opening struct {
	account Account
	err     error
}

// NewAccounts starts with no credentials.
func NewAccounts(cloud Cloud) *Accounts {
	return &Accounts{cloud: cloud, opened: map[spec.Access]opening{}}
}

var partOf = map[spec.Purpose]spec.Part{
	spec.ForCluster: spec.PartNetwork, spec.ForEndpoints: spec.PartEndpoint, spec.ForDNS: spec.PartDNS,
	spec.ForServices: spec.PartService, spec.ForHub: spec.PartHub,
}

// Open returns the account for a purpose, or a failure that names the purpose.
func (a *Accounts) Open(ctx context.Context, purpose spec.Purpose, access spec.Access) (Account, *spec.Failure) {
	o, ok := a.opened[access]
	if !ok {
		if o.account, o.err = a.cloud.Open(ctx, access); ctx.Err() == nil {
			a.opened[access] = o
		}
	}
	account, err := o.account, o.err
	if err != nil {
		doing := "use the server's own credentials"
		if access.RoleARN != "" {
			doing = "assume " + access.RoleARN
		}
		failure := Failed(err, partOf[purpose], access.RoleARN, doing)
		failure.Purpose = purpose
		return nil, failure
	}
	if account.ID() != access.Account {
		return nil, &spec.Failure{Code: status.ReasonWrongAccount, Part: partOf[purpose], Purpose: purpose, Message: fmt.Sprintf(
			"the %s credentials are in account %s, but the spec says %s; give a roleArn in that account", purpose, account.ID(), access.Account)}
	}
	return account, nil
}

// Settle is that of the cloud.
func (a *Accounts) Settle() time.Duration { return a.cloud.Settle() }
