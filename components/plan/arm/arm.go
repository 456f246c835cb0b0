// Package arm builds and reads the IDs of Azure Resource Manager. Azure ignores their letter case, and
// does not always give an ID back as it was sent.
package arm

import (
	"path"
	"strings"
)

// ID is a resource's ID, such as /subscriptions/S/resourceGroups/G/providers/Microsoft.Network/virtualNetworks/N.
type ID string

// Group is the ID of a resource group.
func Group(subscription, name string) ID {
	return ID("/subscriptions/" + subscription + "/resourceGroups/" + name)
}

// The types of resource that berth names by ID.
const (
	Networks        = "Microsoft.Network/virtualNetworks"
	SecurityGroups  = "Microsoft.Network/networkSecurityGroups"
	NATGateways     = "Microsoft.Network/natGateways"
	PublicAddresses = "Microsoft.Network/publicIPAddresses"
	LoadBalancers   = "Microsoft.Network/loadBalancers"
	PrivateZones    = "Microsoft.Network/privateDnsZones"
	RouteTables     = "Microsoft.Network/routeTables"
	Identities      = "Microsoft.ManagedIdentity/userAssignedIdentities"
	PublicZones     = "Microsoft.Network/dnszones"
)

// SubnetToken is the type token under which subnets are declared. The provider's default version of the API cannot turn
// off a subnet's implicit way to the internet, so it names a later version.
const SubnetToken = "azure-native:network/v20230901:Subnet" //nolint:gosec // It is no credential.

// RoleDefinition is the ID by which an assignment within a scope names a role, given as its GUID or any ID of it.
func RoleDefinition(scope ID, role string) ID {
	return ID("/subscriptions/"+scope.Subscription()).Provided("Microsoft.Authorization/roleDefinitions", strings.ToLower(path.Base(role)))
}

// Provided is the ID of a resource within a scope. typ is written like Microsoft.Network/virtualNetworks.
func (id ID) Provided(typ, name string) ID { return id + ID("/providers/"+typ+"/"+name) }

// Child is the ID of a part of a resource, such as one of its subnets.
func (id ID) Child(kind, name string) ID { return id + ID("/"+kind+"/"+name) }

// Parent is the ID of the resource that this is a child of.
func (id ID) Parent() ID { return ID(path.Dir(path.Dir(string(id)))) }

// Name is the resource's own name.
func (id ID) Name() string { return path.Base(string(id)) }

// Subscription is empty for an ID that names none.
func (id ID) Subscription() string { return strings.ToLower(id.segment(1, "subscriptions")) }

// GroupName is empty for an ID that names no resource group.
func (id ID) GroupName() string { return id.segment(3, "resourceGroups") }

func (id ID) segment(at int, label string) string {
	if parts := strings.Split(string(id), "/"); len(parts) > at+1 && strings.EqualFold(parts[at], label) {
		return parts[at+1]
	}
	return ""
}

// Is reports whether two IDs name the same resource.
func (id ID) Is(other ID) bool { return strings.EqualFold(string(id), string(other)) }

// Within reports whether the resource is scope or lies beneath it.
func (id ID) Within(scope ID) bool {
	return strings.HasPrefix(strings.ToLower(string(id))+"/", strings.ToLower(string(scope))+"/")
}
