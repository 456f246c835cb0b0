// Command library is someone else's program, in a module of its own, that uses berth's components.
package main

import (
	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/network/awsnetwork"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/components/privatelink/awsprivatelink"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		provider, err := aws.NewProvider(ctx, "aws", &aws.ProviderArgs{Region: pulumi.String("us-east-1")})
		if err != nil {
			return err
		}
		layout, err := topology.Plan(topology.Request{
			InfraID: "mine", Ranges: []string{"10.9.0.0/16"}, Available: []string{"us-east-1a"}, Zones: []string{"us-east-1a"}, Egress: topology.None,
		})
		if err != nil {
			return err
		}
		network, err := awsnetwork.New(ctx, "net", awsnetwork.Args{Region: "us-east-1", Layout: layout}, pulumi.Providers(provider))
		if err != nil {
			return err
		}
		subnets := pulumi.StringArray{network.SubnetIDs[layout.Subnets[0].Key]}
		service, err := awsprivatelink.NewService(ctx, "db", awsprivatelink.ServiceArgs{
			Name: "db", VPCID: network.ID, SubnetIDs: subnets, Port: 5432, AllowedPrincipals: []string{"arn:aws:iam::123456789012:root"},
		}, pulumi.Providers(provider))
		if err != nil {
			return err
		}
		endpoint, err := awsprivatelink.NewEndpoint(ctx, "db", awsprivatelink.EndpointArgs{
			Name: "db", ServiceName: service.ServiceName, VPCID: network.ID, SubnetIDs: subnets, Port: 5432, IngressCIDRs: layout.Ranges,
		}, pulumi.Providers(provider))
		if err == nil {
			ctx.Export("endpoint", endpoint.ID)
		}
		return err
	})
}
