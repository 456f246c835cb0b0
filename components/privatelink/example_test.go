package privatelink_test

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/internal/dryrun"
	"github.com/berth-infra/berth/components/privatelink/awsprivatelink"
	"github.com/berth-infra/berth/components/privatelink/azureprivatelink"
)

func Example_aws() {
	dryrun.Run(func(ctx *pulumi.Context) error {
		vpc, subnets := pulumi.String("vpc-0abc"), pulumi.ToStringArray([]string{"subnet-0abc"})
		service, err := awsprivatelink.NewService(ctx, "api", awsprivatelink.ServiceArgs{
			Name: "dev-api", VPCID: vpc, SubnetIDs: subnets, Port: 6443, AllowedPrincipals: []string{"arn:aws:iam::123456789012:root"},
		})
		if err != nil {
			return err
		}
		_, err = awsprivatelink.NewEndpoint(ctx, "api", awsprivatelink.EndpointArgs{
			Name: "dev-api", ServiceName: service.ServiceName, VPCID: vpc, SubnetIDs: subnets, Port: 6443, IngressCIDRs: []string{"10.0.0.0/16"},
		})
		return err
	})
	// Output:
	// api-endpoint
	// api-group
	// api-listener
	// api-nlb
	// api-service
	// api-targets-6443
}

func Example_azure() {
	const (
		subscription = "00000000-0000-0000-0000-000000000001"
		group        = "/subscriptions/" + subscription + "/resourceGroups/dev"
		network      = group + "/providers/Microsoft.Network/virtualNetworks/dev"
	)
	dryrun.Run(func(ctx *pulumi.Context) error {
		service, err := azureprivatelink.NewService(ctx, "api", azureprivatelink.ServiceArgs{
			Name: "dev-api", Location: "eastus", GroupID: pulumi.String(group), Subscriptions: []string{subscription},
			SubnetID: pulumi.String(network + "/subnets/control"), Port: 443, NetworkID: pulumi.String(network), NATBlock: "10.0.255.0/24",
		})
		if err != nil {
			return err
		}
		_, err = azureprivatelink.NewEndpoint(ctx, "api", azureprivatelink.EndpointArgs{
			Name: "dev-api", Location: "eastus", GroupID: pulumi.String(group), SubnetID: pulumi.String(network + "/subnets/workers"), Alias: service.Alias,
		})
		return err
	})
	// Output:
	// api-endpoint
	// api-nlb
	// api-service
	// api-subnet
}
