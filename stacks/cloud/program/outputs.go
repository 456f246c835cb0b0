package program

import (
	"cmp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// The outputs are maps of separate values rather than one spec.Outputs, so that a preview shows those
// that are already known. A test holds the two shapes together.

func baseOutputs(r *spec.Resolved) pulumi.Map {
	outputs := pulumi.Map{
		"schemaVersion": pulumi.Int(spec.OutputsVersion),
		"name":          pulumi.String(r.Name),
		"infraId":       pulumi.String(r.InfraID),
		"platform":      pulumi.String(r.Platform()),
		"region":        pulumi.String(r.Region),
		"account":       pulumi.String(r.Account.ID),
		"tags":          pulumi.ToStringMap(r.Tags),
	}
	if flag := cloud.DefaultTags(r); flag != "" {
		outputs["defaultTags"] = pulumi.String(flag)
	}
	return outputs
}

// NetworkOutputs are the outputs under network that every cloud has.
func NetworkOutputs(layout topology.Layout, id pulumi.StringInput, subnetIDs map[string]pulumi.StringOutput) pulumi.Map {
	byZone := slices.SortedStableFunc(slices.Values(layout.Subnets), func(a, b topology.Subnet) int { return cmp.Compare(a.Zone, b.Zone) })
	subnets := func(member func(topology.Subnet) bool) pulumi.Array {
		list := pulumi.Array{}
		for _, s := range byZone {
			if member(s) {
				list = append(list, pulumi.Map{
					"id": subnetIDs[s.Key], "name": pulumi.String(s.Name), "zone": pulumi.String(s.Zone),
					"cidr": pulumi.String(s.CIDR), "owned": pulumi.Bool(s.Owned()),
				})
			}
		}
		return list
	}
	return pulumi.Map{
		"id":                  id,
		"cidr":                pulumi.String(layout.Ranges[0]),
		"controlPlaneSubnets": subnets(func(s topology.Subnet) bool { return s.ControlPlane }),
		"workerSubnets":       subnets(func(s topology.Subnet) bool { return s.Worker }),
		"publicSubnets":       subnets(func(s topology.Subnet) bool { return s.Public }),
	}
}

// ExportZones adds the outputs under dns, if the cluster has any zone.
func (p *Stack) ExportZones() {
	outputs := pulumi.Map{}
	for key, id := range p.ZoneIDs {
		outputs[key+"ZoneId"] = id
	}
	if p.PublicZoneID != "" {
		outputs["publicZoneId"] = pulumi.String(p.PublicZoneID)
	}
	if len(outputs) > 0 {
		p.Outputs["dns"] = outputs
	}
}

// DNSNames are the whole names of a service's records.
func (p *Stack) DNSNames(s spec.ResolvedService) (list []string) {
	for _, record := range s.Records {
		list = append(list, record+"."+p.Zones[0].Name) // A cluster with services has a local zone, and it is first.
	}
	return list
}
