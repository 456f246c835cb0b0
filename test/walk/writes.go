package walk

import (
	"maps"
	"slices"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	h "github.com/berth-infra/berth/test/harness"
)

// The types that every cluster of a walk has, with and without tags.
var (
	taggedTypes = map[Platform][]string{
		AWS: {
			aws.TypeVPC, aws.TypeSubnet, aws.TypeGateway, aws.TypeRouteTable, aws.TypeEndpoint, aws.TypeEndpointService, aws.TypeSecurityGroup,
			aws.TypeLoadBalancer, aws.TypeTargetGroup, aws.TypeListener, aws.TypeZone, aws.TypeOIDCProvider, aws.TypeRole,
		},
		Azure: {
			azure.TypeGroup, azure.TypeNetwork, azure.TypeSecurityGroup, azure.TypeLoadBalancer, azure.TypeService,
			azure.TypeEndpoint, azure.TypeZone, azure.TypeZoneLink, azure.TypeIdentity,
		},
	}
	untaggedTypes = map[Platform][]string{
		AWS:   {aws.TypeRoute, aws.TypeRouteAssociation, aws.TypeRecord, aws.TypeRolePolicy},
		Azure: {azure.TypeSubnet, azure.TypeRecord, azure.TypeCredential},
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
			exchanged(a.ServiceAccounts, b.ServiceAccounts, azure.TypeCredential),
			exchanged(a.Grants, b.Grants, azure.TypeAssignment),
			toggled(a.SecondRole, b.SecondRole, azure.TypeIdentity, azure.TypeCredential, azure.TypeAssignment),
			updated(!slices.Equal(a.Principals, b.Principals), azure.TypeService),
			updated(a.Port != b.Port, azure.TypeLoadBalancer),
			toggled(a.Egress, b.Egress, azure.TypeAddress, azure.TypeNAT),
			updated(a.Egress != b.Egress, azure.TypeSubnet),
			toggled(a.Wide, b.Wide, azure.TypeSubnet),
			replaced(renamesRole, azure.TypeIdentity, azure.TypeAssignment),
			replaced(a.RenamedZone != b.RenamedZone, azure.TypeZone, azure.TypeZoneLink, azure.TypeRecord),
			toggled(!a.BorrowsSecurityGroup, !b.BorrowsSecurityGroup, azure.TypeSecurityGroup),
			updated(a.BorrowsSecurityGroup != b.BorrowsSecurityGroup, azure.TypeSubnet),
			replaced(moves(a, b, 0) || moves(a, b, 1), azure.TypeSubnet, azure.TypeSubnet),
			replaced(moves(a, b, 0), azure.TypeLoadBalancer, azure.TypeService, azure.TypeEndpoint),
		)
	}
	return slices.Concat(tags,
		updated(!slices.Equal(a.ServiceAccounts, b.ServiceAccounts), aws.TypeRole),
		exchanged(a.Grants, b.Grants, aws.TypeRoleAttachment),
		updated(a.InlineAction != b.InlineAction, aws.TypeRolePolicy),
		toggled(a.SecondRole, b.SecondRole, aws.TypeRole, aws.TypeRoleAttachment),
		updated(!slices.Equal(a.Principals, b.Principals), aws.TypeEndpointService),
		updated(a.Port != b.Port, aws.TypeListener, aws.TypeSecurityGroup),
		exchanged([]string{targetsLabel(a)}, []string{targetsLabel(b)}, aws.TypeTargetGroup),
		toggled(a.Egress, b.Egress, aws.TypeAddress, aws.TypeNAT, aws.TypeRoute),
		toggled(a.Wide, b.Wide, aws.TypeSubnet, aws.TypeRouteTable, aws.TypeRouteAssociation),
		updated(b.Wide && !a.Wide, aws.TypeLoadBalancer, aws.TypeEndpoint),
		updated(a.Bounded != b.Bounded, aws.TypeRole),
		replaced(renamesRole, aws.TypeRole, aws.TypeRoleAttachment),
		replaced(a.RenamedZone != b.RenamedZone, aws.TypeZone, aws.TypeRecord),
		replaced(moves(a, b, 0) || moves(a, b, 1), aws.TypeSubnet, aws.TypeSubnet, aws.TypeRouteAssociation),
		// A load balancer cannot give up a subnet, so the whole chain is replaced.
		replaced(a.Wide && !b.Wide || moves(a, b, 0) || moves(a, b, 1), aws.TypeLoadBalancer, aws.TypeEndpointService, aws.TypeEndpoint),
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
