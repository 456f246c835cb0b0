package inspect

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/spec"
)

// This file words what a survey of Azure finds, so that the SDK's answers and the sandbox's are the same.

// TypeAzureInterface is the type token of a network interface, which berth never declares.
const TypeAzureInterface = "azure-native:network:NetworkInterface"

const (
	typeAzurePeering = "azure-native:network:VirtualNetworkPeering"
	typeAzureRule    = "azure-native:network:SecurityRule"
	typeAzureMachine = "azure-native:compute:VirtualMachine"
	typeAzureDisk    = "azure-native:compute:Disk"
	typeAzureStorage = "azure-native:storage:StorageAccount"
	// typeAzureOther is the provider's token for a resource of any type.
	typeAzureOther = "azure-native:resources:Resource"
)

// azureTokens has the type token of each of Azure's own type names, which are in lower case here.
var azureTokens = map[string]string{
	"microsoft.network/virtualnetworks":                        spec.TypeAzureNetwork,
	"microsoft.network/virtualnetworks/subnets":                spec.TypeAzureSubnet,
	"microsoft.network/virtualnetworks/virtualnetworkpeerings": typeAzurePeering,
	"microsoft.network/networksecuritygroups":                  spec.TypeAzureSecurityGroup,
	"microsoft.network/networksecuritygroups/securityrules":    typeAzureRule,
	"microsoft.network/networkinterfaces":                      TypeAzureInterface,
	"microsoft.network/publicipaddresses":                      spec.TypeAzureAddress,
	"microsoft.network/natgateways":                            spec.TypeAzureNAT,
	"microsoft.network/loadbalancers":                          spec.TypeAzureLoadBalancer,
	"microsoft.network/privatelinkservices":                    spec.TypeAzureService,
	"microsoft.network/privateendpoints":                       spec.TypeAzureEndpoint,
	"microsoft.network/privatednszones":                        spec.TypeAzureZone,
	"microsoft.network/privatednszones/virtualnetworklinks":    spec.TypeAzureZoneLink,
	"microsoft.managedidentity/userassignedidentities":         spec.TypeAzureIdentity,
	"microsoft.compute/virtualmachines":                        typeAzureMachine,
	"microsoft.compute/disks":                                  typeAzureDisk,
	"microsoft.storage/storageaccounts":                        typeAzureStorage,
}

// azureNouns has the nouns of the types that are not in spec.Kinds.
var azureNouns = map[string]string{
	TypeAzureInterface: "network interface", typeAzurePeering: "peering", typeAzureRule: "security rule",
	typeAzureMachine: "virtual machine", typeAzureDisk: "disk", typeAzureStorage: "storage account", typeAzureOther: "resource",
}

// AzureType is the type token of the resource with an ID.
func AzureType(id arm.ID) string {
	if id.Is(arm.Group(id.Subscription(), id.GroupName())) {
		return spec.TypeAzureGroup
	}
	name := id.Type()
	// A record set's type is its zone's, followed by A, CNAME or the like.
	if azureTokens[name] == "" && strings.HasPrefix(name, "microsoft.network/privatednszones/") {
		return spec.TypeAzureRecord
	}
	return cmp.Or(azureTokens[name], typeAzureOther)
}

// AzureMarked judges whether a resource with some tags bears a cluster's mark.
func AzureMarked(id arm.ID, held map[string]string, mark Mark) (Marked, bool) {
	found := Marked{Type: AzureType(id), Name: azureTag(held, tags.KeyResource), ID: string(id)}
	// The interface of an endpoint or a service has its owner's tags, but is of no kind that berth declares.
	declared := spec.Kinds[found.Type].TagLimit > 0
	return found, declared && !copied(found.Type, found.Name) && mark.UID != "" && azureTag(held, tags.KeyUID) == mark.UID
}

// azureTag ignores letter case in a tag's name, as Azure does.
func azureTag(held map[string]string, key string) string {
	for name, value := range held {
		if strings.EqualFold(name, key) {
			return value
		}
	}
	return ""
}

// AzureUser describes a resource that refers to its host, or that keeps it from being deleted.
func AzureUser(id arm.ID) Attachment {
	typ := AzureType(id)
	return Attachment{Type: typ, ID: string(id), Noun: cmp.Or(spec.Kinds[typ].Noun, azureNouns[typ]), Label: string(id)}
}

// controllersRule matches the names that Kubernetes' cloud controller gives its security rules: today's, and the
// earlier ones that begin with a Service's UID. Those rules are the cluster's own, and go with it.
var controllersRule = regexp.MustCompile(`^(k8s-azure-lb_|a[0-9a-f]{31}-)`)

// AzureContent describes a resource that Azure deletes with its host.
func AzureContent(id arm.ID) Attachment {
	content := AzureUser(id)
	content.Contained = true
	content.Rule = content.Type == typeAzureRule && controllersRule.MatchString(id.Name())
	return content
}

// AzureCredential describes an identity's federated credential.
func AzureCredential(id, issuer, subject string) Attachment {
	return Attachment{
		Type: spec.TypeAzureCredential, ID: id, Noun: spec.Kinds[spec.TypeAzureCredential].Noun, Label: subject + " of " + issuer, Trusts: true,
	}
}

// AzureAssignment describes the assignment of a role, given as any ID of its definition, to an identity.
func AzureAssignment(id, role string) Attachment {
	label := arm.ID(role).Name() + " on " + cmp.Or(string(arm.ID(id).Scope()), "/")
	return Attachment{Type: spec.TypeAzureAssignment, ID: id, Noun: spec.Kinds[spec.TypeAzureAssignment].Noun, Label: label}
}

// AzureConnection describes an endpoint's connection to a Private Link service.
func AzureConnection(endpoint arm.ID) Attachment {
	return Attachment{Type: spec.TypeAzureEndpoint, ID: string(endpoint), Noun: "connection", Label: string(endpoint), Consumer: endpoint.Subscription()}
}

// AzureConnected reports whether a connection in some state carries traffic, or would once it is approved.
func AzureConnected(state string) bool {
	return strings.EqualFold(state, "Approved") || strings.EqualFold(state, "Pending")
}
