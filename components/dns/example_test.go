package dns_test

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/dns/awsdns"
	"github.com/berth-infra/berth/components/dns/azuredns"
	"github.com/berth-infra/berth/components/internal/dryrun"
)

func Example_aws() {
	dryrun.Run(func(ctx *pulumi.Context) error {
		_, err := awsdns.New(ctx, "dns", awsdns.Args{VPCID: pulumi.String("vpc-0abc"), Zones: []awsdns.Zone{{Key: "local", Name: "dev.internal"}}})
		return err
	})
	// Output:
	// dns-local
}

func Example_azure() {
	const group = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/dev"
	dryrun.Run(func(ctx *pulumi.Context) error {
		_, err := azuredns.New(ctx, "dns", azuredns.Args{
			Name: "dev", GroupID: pulumi.String(group), NetworkID: pulumi.String(group + "/providers/Microsoft.Network/virtualNetworks/dev"),
			Zones: []azuredns.Zone{{Key: "local", Name: "dev.internal"}},
		})
		return err
	})
	// Output:
	// dns-local
	// dns-local-link
}
