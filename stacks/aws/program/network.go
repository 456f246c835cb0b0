package program

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/network/awsnetwork"
	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/program"
	"github.com/berth-infra/berth/stacks/spec"
)

func (b *builder) declareNetwork() error {
	provider, err := b.provider(spec.ForCluster)
	if err != nil {
		return err
	}
	args := awsnetwork.Args{
		Region:          b.Region,
		Layout:          b.Network,
		Tagging:         b.Tagging,
		ClusterName:     b.AWS.ClusterName,
		SubnetTags:      b.AWS.SubnetTags,
		EndpointIngress: b.AWS.EndpointIngress,
		Storage:         (*awsnetwork.Storage)(b.AWS.Storage),
		AdoptedGroups:   b.AWS.Groups,
	}
	for _, endpoint := range awscloud.MadeEndpoints(b.Resolved) {
		args.Endpoints = append(args.Endpoints, awsnetwork.Endpoint{Key: endpoint.Key, ServiceName: endpoint.ServiceName, Subnets: endpoint.Subnets, Groups: endpoint.Groups})
	}
	if transit := b.AWS.Transit; transit != nil {
		args.Transit = &awsnetwork.Transit{GatewayID: transit.GatewayID, AttachmentID: transit.AttachmentID, Subnets: transit.Subnets}
		if !transit.Pending {
			args.Transit.Routes = transit.Routes
		}
	}
	if logs := b.AWS.FlowLogs; logs != nil {
		args.FlowLog = &awsnetwork.FlowLog{Destination: logs.Destination, Traffic: awscloud.TrafficType(logs.Traffic)}
	}
	b.network, err = awsnetwork.New(b.Context, string(cloud.NetworkName), args, pulumi.Providers(provider))
	if err != nil {
		return err
	}
	b.exportNetwork(args)
	return nil
}

func (b *builder) exportNetwork(args awsnetwork.Args) {
	network := b.network
	outputs := program.NetworkOutputs(b.Network, program.Network{ID: network.ID, SubnetIDs: network.SubnetIDs, RouteTables: network.SubnetTables})
	outputs["egressIps"] = network.EgressIPs
	outputs["routeTableIds"] = network.RouteTableIDs
	endpoints := pulumi.Map{}
	for _, endpoint := range b.AWS.Endpoints {
		switch {
		case endpoint.ID != "":
			endpoints[endpoint.Key] = pulumi.String(endpoint.ID)
		case endpoint.Key == awscloud.StorageService:
			endpoints[endpoint.Key] = network.StorageEndpointID
		default:
			endpoints[endpoint.Key] = network.EndpointIDs[endpoint.Key]
		}
		outputs["endpoints"] = endpoints
	}
	if awscloud.HasEndpointGroup(b.AWS.Endpoints) {
		outputs["endpointSecurityGroupId"] = network.EndpointGroupID
	}
	if args.Transit != nil {
		outputs["transitGatewayAttachmentId"] = network.AttachmentID
	}
	if args.FlowLog != nil {
		outputs["flowLogId"] = network.FlowLogID
	}
	b.Outputs["network"] = outputs
}
