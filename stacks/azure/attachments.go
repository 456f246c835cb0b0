package azure

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

// This file describes what a survey of Azure finds, so that the SDK's answers and the sandbox's are the same.

// TypeInterface is the type token of a network interface, which berth never declares.
const TypeInterface = "azure-native:network:NetworkInterface"

const (
	typePeering        = "azure-native:network:VirtualNetworkPeering"
	typeRule           = "azure-native:network:SecurityRule"
	typeMachine        = "azure-native:compute:VirtualMachine"
	typeDisk           = "azure-native:compute:Disk"
	typeStorage        = "azure-native:storage:StorageAccount"
	typeRouteTable     = "azure-native:network:RouteTable"
	typeManagedCluster = "azure-native:containerservice:ManagedCluster"
	// typeOther is the provider's token for a resource of any type.
	typeOther = "azure-native:resources:Resource"
)

// typeTokens has the type token of each of Azure's own type names, which are in lower case here.
var typeTokens = map[string]string{
	"microsoft.network/virtualnetworks":                        TypeNetwork,
	"microsoft.network/virtualnetworks/subnets":                TypeSubnet,
	"microsoft.network/virtualnetworks/virtualnetworkpeerings": typePeering,
	"microsoft.network/networksecuritygroups":                  TypeSecurityGroup,
	"microsoft.network/networksecuritygroups/securityrules":    typeRule,
	"microsoft.network/networkinterfaces":                      TypeInterface,
	"microsoft.network/publicipaddresses":                      TypeAddress,
	"microsoft.network/natgateways":                            TypeNAT,
	"microsoft.network/loadbalancers":                          TypeLoadBalancer,
	"microsoft.network/privatelinkservices":                    TypeService,
	"microsoft.network/privateendpoints":                       TypeEndpoint,
	"microsoft.network/privatednszones":                        TypeZone,
	"microsoft.network/privatednszones/virtualnetworklinks":    TypeZoneLink,
	"microsoft.managedidentity/userassignedidentities":         TypeIdentity,
	"microsoft.network/routetables":                            typeRouteTable,
	"microsoft.containerservice/managedclusters":               typeManagedCluster,
	"microsoft.compute/virtualmachines":                        typeMachine,
	"microsoft.compute/disks":                                  typeDisk,
	"microsoft.storage/storageaccounts":                        typeStorage,
}

// nouns has the nouns of the types that are not in the table of kinds.
var nouns = map[string]string{
	TypeInterface: "network interface", typePeering: "peering", typeRule: "security rule",
	typeMachine: "virtual machine", typeDisk: "disk", typeStorage: "storage account", typeOther: "resource",
	typeRouteTable: "route table", typeManagedCluster: "AKS cluster",
}

// TypeOfID is the type token of the resource with an ID.
func TypeOfID(id arm.ID) string {
	if id.Is(arm.Group(id.Subscription(), id.GroupName())) {
		return TypeGroup
	}
	name := id.Type()
	// A record set's type is its zone's, followed by A, CNAME or the like.
	if typeTokens[name] == "" && strings.HasPrefix(name, "microsoft.network/privatednszones/") {
		return TypeRecord
	}
	return cmp.Or(typeTokens[name], typeOther)
}

// MarkOn judges whether a resource with some tags bears a cluster's mark.
func MarkOn(id arm.ID, held map[string]string, mark inspect.Mark) (inspect.Marked, bool) {
	found := inspect.Marked{Type: TypeOfID(id), Name: tagValue(held, tags.KeyResource), ID: string(id), UID: tagValue(held, tags.KeyUID)}
	// The interface of an endpoint or a service has its owner's tags, but is of no kind that berth declares.
	declared := cloud.KindOf(found.Type).TagLimit > 0
	return found, declared && !inspect.Copied(found.Type, found.Name) && mark.Matches(found.UID)
}

// tagValue ignores letter case in a tag's name, as Azure does.
func tagValue(held map[string]string, key string) string {
	for name, value := range held {
		if strings.EqualFold(name, key) {
			return value
		}
	}
	return ""
}

// User describes a resource that refers to its host, or that keeps it from being deleted.
func User(id arm.ID) inspect.Attachment {
	typ := TypeOfID(id)
	return inspect.Attachment{Type: typ, ID: string(id), Noun: cmp.Or(cloud.KindOf(typ).Noun, nouns[typ]), Label: string(id)}
}

// controllersRule matches the names that Kubernetes' cloud controller gives its security rules: today's names, and
// the earlier names that begin with a Service's UID. Those rules are the cluster's own, and go with it.
var controllersRule = regexp.MustCompile(`^(k8s-azure-lb_|a[0-9a-f]{31}-)`)

// Content describes a resource that Azure deletes with its host.
func Content(id arm.ID) inspect.Attachment {
	content := User(id)
	content.Contained = true
	content.Rule = content.Type == typeRule && controllersRule.MatchString(id.Name())
	return content
}

// Credential describes an identity's federated credential.
func Credential(id, issuer, subject string) inspect.Attachment {
	return inspect.Attachment{
		Type:   TypeCredential,
		ID:     id,
		Noun:   cloud.KindOf(TypeCredential).Noun,
		Label:  subject + " of " + issuer,
		Trusts: true,
	}
}

// RoleAssignment describes the assignment of a role, given as any ID of its definition, to an identity.
func RoleAssignment(id, role string) inspect.Attachment {
	label := arm.RoleName(role) + " on " + cmp.Or(string(arm.ID(id).Scope()), "/")
	return inspect.Attachment{Type: TypeAssignment, ID: id, Noun: cloud.KindOf(TypeAssignment).Noun, Label: label}
}

// Connection describes an endpoint's connection to a Private Link service.
func Connection(endpoint arm.ID) inspect.Attachment {
	return inspect.Attachment{
		Type:     TypeEndpoint,
		ID:       string(endpoint),
		Noun:     "connection",
		Label:    string(endpoint),
		Consumer: endpoint.Subscription(),
	}
}

// Connected reports whether a connection in some state carries traffic, or would once it is approved.
func Connected(state string) bool {
	return strings.EqualFold(state, "Approved") || strings.EqualFold(state, "Pending")
}

// AttachmentID implements inspect.Inspector. Every attachment is listed under its ID in the state.
func (Cloud) AttachmentID(string, map[string]any) string { return "" }

// MarkFor implements inspect.Inspector. Azure can filter every kind by tag.
func (Cloud) MarkFor(uid string, s cloud.Spec, _ spec.Access) inspect.Mark {
	return inspect.Mark{UID: uid, InfraID: s.InfraID}
}
