// Package awsdns is a Pulumi component for the private Route 53 zones of a VPC. It writes no record.
package awsdns

import (
	"fmt"

	"github.com/pulumi/pulumi-aws/sdk/v6/go/aws/route53"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/tagging"
)

// Zone is a zone to make or, if it has an ID, to borrow.
type Zone struct {
	Key, Name, ID string
}

// VPC is a VPC that someone else has associated with a zone.
type VPC struct {
	ID, Region string
}

// Args describe the zones. The component's provider must be in the account that owns the VPC.
type Args struct {
	VPCID   pulumi.StringInput
	Zones   []Zone
	Tagging tagging.Policy
	// KeepVPCs holds, by a zone's key, the other VPCs that the zone is associated with now and that must stay.
	// They are declared beside VPCID, since the provider ends every association that is not declared.
	KeepVPCs map[string][]VPC
}

func (a Args) vpcs(zone Zone) route53.ZoneVpcArray {
	vpcs := route53.ZoneVpcArray{route53.ZoneVpcArgs{VpcId: a.VPCID}}
	for _, vpc := range a.KeepVPCs[zone.Key] {
		kept := route53.ZoneVpcArgs{VpcId: pulumi.String(vpc.ID)}
		if vpc.Region != "" {
			kept.VpcRegion = pulumi.String(vpc.Region)
		}
		vpcs = append(vpcs, kept)
	}
	return vpcs
}

// Zones are a VPC's private zones.
type Zones struct {
	pulumi.ResourceState

	// IDs holds every zone, made or borrowed, by its key.
	IDs map[string]pulumi.StringOutput
}

// New declares the zones.
func New(ctx *pulumi.Context, name string, args Args, opts ...pulumi.ResourceOption) (*Zones, error) {
	z := &Zones{IDs: map[string]pulumi.StringOutput{}}
	if err := ctx.RegisterComponentResource(names.TypeZones, name, z, append(opts, args.Tagging.Option())...); err != nil {
		return nil, fmt.Errorf("registering the component %s: %w", name, err)
	}
	outputs := pulumi.Map{}
	for _, zone := range args.Zones {
		id := pulumi.String(zone.ID).ToStringOutput()
		if zone.ID == "" {
			logical := names.Child(name).Zone(zone.Key)
			made, err := route53.NewZone(ctx, logical, &route53.ZoneArgs{
				Name:    pulumi.String(zone.Name),
				Comment: pulumi.String(names.ZoneComment(args.Tagging.Owner, logical)),
				Vpcs:    args.vpcs(zone),
			}, pulumi.Parent(z))
			if err != nil {
				return nil, fmt.Errorf("zone %s: %w", zone.Name, err)
			}
			id = made.ID().ToStringOutput()
		}
		z.IDs[zone.Key] = id
		outputs[zone.Key] = id
	}
	return z, ctx.RegisterResourceOutputs(z, outputs)
}
