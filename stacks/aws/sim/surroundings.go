package sim

import (
	"cmp"
	"context"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

func (a *account) Endpoints(ctx context.Context, vpcID string) ([]aws.Endpoint, error) {
	found, err := a.read(ctx, typeEndpoint, with("vpcId", vpcID))
	var endpoints []aws.Endpoint
	for _, r := range found {
		if p := r.Properties; aws.Connected(p.Text("state")) {
			endpoints = append(endpoints, aws.Endpoint{
				ID: r.ID, ServiceName: p.Text("serviceName"), Gateway: endpointType(p) == gatewayEndpoint,
				RouteTableIDs: p.Texts("routeTableIds"), SubnetIDs: p.Texts("subnetIds"), GroupIDs: p.Texts("securityGroupIds"),
				PrivateDNS: p["privateDnsEnabled"] == true, Tags: p.Tags(),
			})
		}
	}
	return endpoints, err
}

// endpointType takes someone else's endpoint that names no type for an interface if it has subnets or private DNS.
func endpointType(p sandbox.Properties) string {
	implied := gatewayEndpoint
	if len(p.Texts("subnetIds")) > 0 || p["privateDnsEnabled"] == true {
		implied = interfaceEndpoint
	}
	return cmp.Or(p.Text("vpcEndpointType"), implied)
}

// RouteTables shows the tables of a VPC that is shared with the caller too, as EC2 does.
func (a *account) RouteTables(ctx context.Context, vpcID string) (aws.RouteTables, error) {
	tables := aws.RouteTables{BySubnet: map[string]string{}}
	err := a.cloud.call(ctx, sandbox.OpRead, []*sandbox.Resource{{Type: typeRouteTable}}, func(t *tx) error {
		vpc := sandbox.First(t.WithID(vpcID), func(r *sandbox.Resource) bool { return r.Type == typeVPC && a.sees(t, r) })
		if vpc == nil {
			return nil
		}
		tables.Main = mainTableID(vpc)
		for _, table := range sandbox.Keep(t.Mentioning(vpcID), ofType(typeRouteTable)) {
			for _, association := range sandbox.Keep(t.Mentioning(table.ID), ofType(typeRouteAssociation)) {
				tables.BySubnet[association.Properties.Text("subnetId")] = table.ID
			}
		}
		return nil
	})
	return tables, err
}

func ofType(typ string) func(*sandbox.Resource) bool {
	return func(r *sandbox.Resource) bool { return r.Type == typ }
}

func (a *account) TransitGateway(ctx context.Context, id, vpcID string) (*aws.TransitGateway, error) {
	found, err := a.read(ctx, typeTransitGateway, withID(id))
	if err != nil || len(found) == 0 || found[0].Properties.Text("state") == "deleted" {
		return nil, err
	}
	gateway := &aws.TransitGateway{Owner: found[0].Account, State: found[0].Properties.Text("state"), AutoAccept: autoAccepts(found[0])}
	if vpcID == "" {
		return gateway, nil
	}
	attachments, err := a.read(ctx, typeTransit, with("vpcId", vpcID))
	if err != nil {
		return nil, err
	}
	for _, r := range attachments {
		if p := r.Properties; p.Text("transitGatewayId") == id && !going(r) {
			gateway.Attachments = append(gateway.Attachments, aws.TransitAttachment{ID: r.ID, State: p.Text("state"), Tags: p.Tags()})
		}
	}
	return gateway, nil
}

func (a *account) EKSCluster(ctx context.Context, name string) (*aws.EKSCluster, error) {
	found, err := a.read(ctx, typeEKSCluster, withID(name))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &aws.EKSCluster{Status: found[0].Properties.Text("status"), VPCID: found[0].Properties.Joined("vpcConfig.vpcId")}, nil
}
