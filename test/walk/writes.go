package walk

import (
	"maps"
	"slices"

	"github.com/berth-infra/berth/stacks/spec"
	h "github.com/berth-infra/berth/test/harness"
)

// The types that every cluster of a walk has, with and without tags.
var (
	taggedTypes = map[Platform][]string{
		AWS: {
			spec.TypeVPC, spec.TypeSubnet, spec.TypeGateway, spec.TypeRouteTable, spec.TypeEndpoint, spec.TypeEndpointService, spec.TypeSecurityGroup,
			spec.TypeLoadBalancer, spec.TypeTargetGroup, spec.TypeListener, spec.TypeZone, spec.TypeOIDCProvider, spec.TypeRole,
		},
		Azure: {
			spec.TypeAzureGroup, spec.TypeAzureNetwork, spec.TypeAzureSecurityGroup, spec.TypeAzureLoadBalancer, spec.TypeAzureService,
			spec.TypeAzureEndpoint, spec.TypeAzureZone, spec.TypeAzureZoneLink, spec.TypeAzureIdentity,
		},
	}
	untaggedTypes = map[Platform][]string{
		AWS:   {spec.TypeRoute, spec.TypeRouteAssociation, spec.TypeRecord, spec.TypeRolePolicy},
		Azure: {spec.TypeAzureSubnet, spec.TypeAzureRecord, spec.TypeAzureCredential},
	}
)

func writes(op string, types ...string) []Write {
	var list []Write
	for _, typ := range types {
		list = append(list, Write{op, typ})
	}
	return list
}

// everyType gives one sort of write to each type that every cluster has.
func everyType(op string, platform Platform) []Write {
	return writes(op, slices.Concat(taggedTypes[platform], untaggedTypes[platform])...)
}

// toggled gives the creates or the deletes of something that one of two specs has.
func toggled(had, has bool, types ...string) []Write {
	switch {
	case has && !had:
		return writes(h.Create, types...)
	case had && !has:
		return writes(h.Delete, types...)
	}
	return nil
}

// exchanged gives the creates and deletes of a type that has a resource for each item of a list.
func exchanged(had, has []string, typ string) []Write {
	var list []Write
	for _, item := range slices.Concat(had, has) {
		list = append(list, toggled(slices.Contains(had, item), slices.Contains(has, item), typ)...)
	}
	return list
}

func updated(changed bool, types ...string) []Write {
	if !changed {
		return nil
	}
	return writes(h.Update, types...)
}

// writesBetween lists the writes that a change of spec needs, so that trouble can be aimed at one.
func writesBetween(a, b Cluster) []Write {
	tags := updated(!maps.Equal(a.Tags, b.Tags), taggedTypes[a.Platform]...)
	renamesRole := a.SecondRole && b.SecondRole && a.RenamedRole != b.RenamedRole
	if a.Platform == Azure {
		return slices.Concat(tags,
			exchanged(a.ServiceAccounts, b.ServiceAccounts, spec.TypeAzureCredential),
			exchanged(a.Grants, b.Grants, spec.TypeAzureAssignment),
			toggled(a.SecondRole, b.SecondRole, spec.TypeAzureIdentity, spec.TypeAzureCredential, spec.TypeAzureAssignment),
			updated(!slices.Equal(a.Principals, b.Principals), spec.TypeAzureService),
			updated(a.Port != b.Port, spec.TypeAzureLoadBalancer),
			toggled(a.Egress, b.Egress, spec.TypeAzureAddress, spec.TypeAzureNAT),
			updated(a.Egress != b.Egress, spec.TypeAzureSubnet),
			toggled(a.Wide, b.Wide, spec.TypeAzureSubnet),
			replaced(renamesRole, spec.TypeAzureIdentity, spec.TypeAzureAssignment),
			replaced(a.RenamedZone != b.RenamedZone, spec.TypeAzureZone, spec.TypeAzureZoneLink, spec.TypeAzureRecord),
			toggled(!a.BorrowsSecurityGroup, !b.BorrowsSecurityGroup, spec.TypeAzureSecurityGroup),
			updated(a.BorrowsSecurityGroup != b.BorrowsSecurityGroup, spec.TypeAzureSubnet),
			replaced(moves(a, b, 0) || moves(a, b, 1), spec.TypeAzureSubnet, spec.TypeAzureSubnet),
			replaced(moves(a, b, 0), spec.TypeAzureLoadBalancer, spec.TypeAzureService, spec.TypeAzureEndpoint),
		)
	}
	return slices.Concat(tags,
		updated(!slices.Equal(a.ServiceAccounts, b.ServiceAccounts), spec.TypeRole),
		exchanged(a.Grants, b.Grants, spec.TypeRoleAttachment),
		updated(a.InlineAction != b.InlineAction, spec.TypeRolePolicy),
		toggled(a.SecondRole, b.SecondRole, spec.TypeRole, spec.TypeRoleAttachment),
		updated(!slices.Equal(a.Principals, b.Principals), spec.TypeEndpointService),
		updated(a.Port != b.Port, spec.TypeListener, spec.TypeSecurityGroup),
		exchanged([]string{targetsLabel(a)}, []string{targetsLabel(b)}, spec.TypeTargetGroup),
		toggled(a.Egress, b.Egress, spec.TypeAddress, spec.TypeNAT, spec.TypeRoute),
		toggled(a.Wide, b.Wide, spec.TypeSubnet, spec.TypeRouteTable, spec.TypeRouteAssociation),
		updated(b.Wide && !a.Wide, spec.TypeLoadBalancer, spec.TypeEndpoint),
		updated(a.Bounded != b.Bounded, spec.TypeRole),
		replaced(renamesRole, spec.TypeRole, spec.TypeRoleAttachment),
		replaced(a.RenamedZone != b.RenamedZone, spec.TypeZone, spec.TypeRecord),
		replaced(moves(a, b, 0) || moves(a, b, 1), spec.TypeSubnet, spec.TypeSubnet, spec.TypeRouteAssociation),
		// A load balancer cannot give up a subnet, so the whole chain is replaced.
		replaced(a.Wide && !b.Wide || moves(a, b, 0) || moves(a, b, 1), spec.TypeLoadBalancer, spec.TypeEndpointService, spec.TypeEndpoint),
	)
}

// moves reports whether the first or the second subnet gets another block.
func moves(a, b Cluster, i int) bool {
	return i < min(len(a.places()), len(b.places())) && b.Blocks[i] != "" && a.Blocks[i] != b.Blocks[i]
}

func replaced(changed bool, types ...string) []Write {
	if !changed {
		return nil
	}
	return slices.Concat(writes(h.Delete, types...), writes(h.Create, types...))
}
