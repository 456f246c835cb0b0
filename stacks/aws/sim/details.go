package sim

import (
	"cmp"
	"context"
	"strings"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// mainTableID identifies the table that EC2 makes with a VPC. That table is stored only if someone has added it, and named
// it as the VPC's mainRouteTableId. Otherwise its ID follows from the VPC's.
func mainTableID(vpc *sandbox.Resource) string {
	return cmp.Or(vpc.Properties.Text("mainRouteTableId"), "rtb-"+strings.TrimPrefix(vpc.ID, "vpc-"))
}

// isMainTable reports whether a resource is a VPC's main table, which holds up no deletion and goes with the VPC.
func isMainTable(r, vpc *sandbox.Resource) bool {
	return vpc.Type == typeVPC && r.Type == typeRouteTable && r.ID == mainTableID(vpc)
}

func (a *account) VPCDetails(ctx context.Context, vpcID string) (*aws.VPCDetails, error) {
	details := &aws.VPCDetails{}
	about := []*sandbox.Resource{{Type: typeRouteTable}, {Type: typeNAT}}
	return details, a.cloud.call(ctx, sandbox.OpRead, about, func(t *tx) error {
		vpc := t.own(a.caller, typeVPC, vpcID)
		if vpc == nil {
			return nil
		}
		if len(t.WithID(mainTableID(vpc))) == 0 {
			details.Tables = append(details.Tables, aws.RouteTable{ID: mainTableID(vpc), Main: true})
		}
		if block := vpc.Properties.Text("ipv6CidrBlock"); block != "" {
			details.Settings = append(details.Settings, aws.ByID(aws.TypeIPv6Range, block))
		}
		for _, r := range t.Mentioning(vpcID) {
			p := r.Properties
			switch {
			case r.Type == typeRouteTable:
				details.Tables = append(details.Tables, t.tableOf(r, vpc))
			case r.Type == typeNAT && !failedGateway(r) && !going(r):
				details.NATs = append(details.NATs, aws.NATGateway{ID: r.ID, SubnetID: p.Text("subnetId"), Address: p.Text("allocationId"), Tags: p.Tags()})
			case r.Type == typeFlowLog:
				details.Settings = append(details.Settings, aws.ByID(r.Type, r.ID))
			case r.Type == typeHostedZone:
				details.Settings = append(details.Settings, aws.ServingZone(r.ID, p.Text("name")))
			}
		}
		return nil
	})
}

func (t *tx) tableOf(r, vpc *sandbox.Resource) aws.RouteTable {
	table := aws.RouteTable{ID: r.ID, Main: isMainTable(r, vpc), Tags: r.Properties.Tags()}
	for _, part := range t.Mentioning(r.ID) {
		switch {
		case part.Type == typeRoute:
			table.Routes = append(table.Routes, routeOf(part))
		case part.Type == typeRouteAssociation && part.Properties.Text("subnetId") == "":
			table.Edge = true
		case part.Type == typeRouteAssociation:
			table.Subnets = append(table.Subnets, part.Properties.Text("subnetId"))
		}
	}
	return table
}

func (a *account) Role(ctx context.Context, name string) (*aws.Role, error) {
	found, err := a.read(ctx, typeRole, a.own(func(_ *tx, r *sandbox.Resource) bool { return strings.EqualFold(r.ID, name) }))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	p := found[0].Properties
	return &aws.Role{Name: found[0].ID, Path: pathOf(p), Boundary: p.Text("permissionsBoundary"), TrustPolicy: p.Text("assumeRolePolicy"), Tags: p.Tags()}, nil
}

func (a *account) RolePolicy(ctx context.Context, role, name string) (string, error) {
	found, err := a.read(ctx, typeRolePolicy, withID(aws.InlinePolicy(role, name).ID))
	if err != nil {
		return "", err
	}
	if len(found) == 0 {
		return "", refuse(noSuchEntity, "the role %s has no policy %s", role, name)
	}
	return found[0].Properties.Text("policy"), nil
}

func (a *account) ProfileRole(ctx context.Context, profile string) (string, error) {
	found, err := a.read(ctx, typeInstanceProfile, withID(profile))
	if err != nil || len(found) == 0 {
		return "", err
	}
	return found[0].Properties.Text("role"), nil
}
