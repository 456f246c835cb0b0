package azure

import (
	"context"

	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// restlessFields are read-only, and change as machines and records come and go. A network's subnets are resources of their own.
var restlessFields = map[string][]string{
	TypeNetwork:       {"subnets"},
	TypeSubnet:        {"ipConfigurations", "privateEndpoints"},
	TypeSecurityGroup: {"networkInterfaces"},
	TypeLoadBalancer:  {"backendIPConfigurations", "loadBalancerBackendAddresses"},
	TypeZone:          {"numberOfRecordSets"},
}

// Snapshot is inspect.Snapshotter for an account. On Azure a description is the whole resource.
func Snapshot(ctx context.Context, account inspect.Owned, resources []inspect.Stored) ([]string, error) {
	restless := func(resource inspect.Stored) []string { return restlessFields[resource.Type] }
	return inspect.Digests(resources, restless, func(resource inspect.Stored) (any, error) { return account.Describe(ctx, resource.Resource) })
}
