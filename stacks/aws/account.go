package aws

import (
	"context"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// Account is the inspect.Account of an access to AWS.
type Account interface {
	inspect.Account
	Surroundings
	Details
	Network(ctx context.Context, id string) (*inspect.Network, error)
	Zones(ctx context.Context) ([]cloud.Zone, error)
	LoadBalancer(ctx context.Context, nameOrARN string) (*cloud.Source, error)
	Service(ctx context.Context, name string) (*cloud.Source, error)
	// DisabledDNS says which of a VPC's attributes enableDnsSupport and enableDnsHostnames are off.
	DisabledDNS(ctx context.Context, vpcID string) ([]string, error)
	OIDCProvider(ctx context.Context, arn string) (*OIDCProvider, error)
}
