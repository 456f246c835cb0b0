package stacks

import (
	"cmp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/components/privatelink/awsprivatelink"
	"github.com/berth-infra/berth/stacks/spec"
)

// The outputs are maps of separate values rather than one spec.Outputs, so that a preview shows those
// that are already known. A test holds the two shapes together.

func baseOutputs(r *spec.Resolved) pulumi.Map {
	outputs := pulumi.Map{
		"schemaVersion": pulumi.Int(spec.OutputsVersion),
		"name":          pulumi.String(r.Name),
		"infraId":       pulumi.String(r.InfraID),
		"platform":      pulumi.String("aws"),
		"region":        pulumi.String(r.Region),
		"account":       pulumi.String(r.Account.ID),
		"tags":          pulumi.ToStringMap(r.Tags),
	}
	if r.Azure != nil {
		outputs["platform"], outputs["resourceGroup"] = pulumi.String("azure"), pulumi.String(r.Azure.Group.GroupName())
	}
	if flag := r.DefaultTags(); flag != "" {
		outputs["defaultTags"] = pulumi.String(flag)
	}
	if r.Hub != nil {
		registration := r.Hub.Registration
		outputs["hub"] = pulumi.Map{
			"roleSuffix":     pulumi.String(registration.Suffix()),
			"hubRoleArn":     pulumi.String(registration.Hub.Account.Role(registration.HubRole())),
			"managedRoleArn": pulumi.String(registration.Managed.Account.Role(registration.ManagedRole())),
		}
	}
	return outputs
}

func networkOutputs(layout topology.Layout, id pulumi.StringInput, subnetIDs map[string]pulumi.StringOutput) pulumi.Map {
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

func (p *common) exportZones() {
	outputs := pulumi.Map{}
	for key, id := range p.zoneIDs {
		outputs[key+"ZoneId"] = id
	}
	if p.PublicZoneID != "" {
		outputs["publicZoneId"] = pulumi.String(p.PublicZoneID)
	}
	if len(outputs) > 0 {
		p.outputs["dns"] = outputs
	}
}

func serviceOutputs(s spec.ResolvedService, service *awsprivatelink.Service) pulumi.Map {
	outputs := pulumi.Map{"serviceName": service.ServiceName, "loadBalancer": service.LoadBalancerARN}
	if s.LoadBalancerARN == "" {
		outputs["targetGroup"] = service.TargetGroupARN
	}
	return outputs
}

func (p *awsProgram) exportIdentity() {
	roles := pulumi.Map{}
	outputs := pulumi.Map{"roles": roles}
	if issuer := p.Identity.Tokens.IssuerURL; issuer != "" {
		outputs["issuerUrl"], outputs["providerArn"] = pulumi.String(issuer), pulumi.String(p.trust.ProviderARN)
	}
	for _, role := range p.Identity.Roles {
		switch {
		case role.InstanceProfile != "":
			outputs["instanceProfile"] = pulumi.String(role.InstanceProfile)
		case role.Key != spec.ManagedRoleKey:
			roles[role.Key] = pulumi.Map{"arn": p.trust.Roles[role.Key].Arn}
		}
	}
	p.outputs["identity"] = outputs
}
