package inspect

import (
	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/spec"
)

// AzureInputs are those of a create's inputs that say where to look on Azure, under Pulumi's names.
type AzureInputs struct {
	Group         string `json:"resourceGroupName"`
	Network       string `json:"virtualNetworkName"`
	Subnet        string `json:"subnetName"`
	SecurityGroup string `json:"networkSecurityGroupName"`
	Address       string `json:"publicIpAddressName"`
	NAT           string `json:"natGatewayName"`
	LoadBalancer  string `json:"loadBalancerName"`
	Service       string `json:"serviceName"`
	Endpoint      string `json:"privateEndpointName"`
	Zone          string `json:"privateZoneName"`
	Link          string `json:"virtualNetworkLinkName"`
	Record        string `json:"relativeRecordSetName"`
	Identity      string `json:"resourceName"`
	Credential    string `json:"federatedIdentityCredentialResourceName"`
	Assignment    string `json:"roleAssignmentName"`
	Scope         string `json:"scope"`

	Prefix    string `json:"addressPrefix"`
	Principal string `json:"principalId"`
	Guard     struct {
		ID string `json:"id"`
	} `json:"networkSecurityGroup"`
	ARecords []struct {
		Address string `json:"ipv4Address"`
	} `json:"aRecords"`
}

// ID is the one that the resource has if the create took effect: on Azure it follows from the inputs.
// It is empty for a type that is not Azure's.
func (in AzureInputs) ID(typ, subscription string) arm.ID {
	group := arm.Group(subscription, in.Group)
	network := func(kind, name string) arm.ID { return group.Provided("Microsoft.Network/"+kind, name) }
	identity := group.Provided("Microsoft.ManagedIdentity/userAssignedIdentities", in.Identity)
	return map[string]arm.ID{
		spec.TypeAzureGroup:         group,
		spec.TypeAzureNetwork:       network("virtualNetworks", in.Network),
		spec.TypeAzureSubnet:        network("virtualNetworks", in.Network).Child("subnets", in.Subnet),
		spec.TypeAzureSecurityGroup: network("networkSecurityGroups", in.SecurityGroup),
		spec.TypeAzureAddress:       network("publicIPAddresses", in.Address),
		spec.TypeAzureNAT:           network("natGateways", in.NAT),
		spec.TypeAzureLoadBalancer:  network("loadBalancers", in.LoadBalancer),
		spec.TypeAzureService:       network("privateLinkServices", in.Service),
		spec.TypeAzureEndpoint:      network("privateEndpoints", in.Endpoint),
		spec.TypeAzureZone:          network("privateDnsZones", in.Zone),
		spec.TypeAzureZoneLink:      network("privateDnsZones", in.Zone).Child("virtualNetworkLinks", in.Link),
		spec.TypeAzureRecord:        network("privateDnsZones", in.Zone).Child("A", in.Record),
		spec.TypeAzureIdentity:      identity,
		spec.TypeAzureCredential:    identity.Child("federatedIdentityCredentials", in.Credential),
		spec.TypeAzureAssignment:    arm.ID(in.Scope).Provided("Microsoft.Authorization/roleAssignments", in.Assignment),
	}[typ]
}

// Value is what a Candidate of a kind that cannot be marked must hold: for a subnet its block directly
// followed by the ID of its security group, if any; for a record its one address; for a role assignment
// its principal.
func (in AzureInputs) Value() string {
	if len(in.ARecords) == 1 {
		return in.ARecords[0].Address
	}
	return in.Prefix + in.Guard.ID + in.Principal
}
