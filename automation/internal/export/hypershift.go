// Package export writes a cluster's outputs as the files that other tools read. It is pure.
package export

import (
	"slices"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/spec"
)

// Source is a cluster's outputs with the defaulted spec that they came from.
type Source struct {
	*spec.Outputs
	Spec spec.Spec
}

type awsZone struct {
	Name     string `json:"name"`
	SubnetID string `json:"subnetID"`
}

// awsInfra has every key that hypershift create infra aws writes, also those of features that berth lacks.
type awsInfra struct {
	Region              string    `json:"region"`
	Zone                string    `json:"zone"`
	InfraID             string    `json:"infraID"`
	MachineCIDR         string    `json:"machineCIDR"`
	VPCID               string    `json:"vpcID"`
	Zones               []awsZone `json:"zones"`
	Name                string    `json:"Name"`
	BaseDomain          string    `json:"baseDomain"`
	BaseDomainPrefix    string    `json:"baseDomainPrefix"`
	PublicZoneID        string    `json:"publicZoneID"`
	PrivateZoneID       string    `json:"privateZoneID"`
	LocalZoneID         string    `json:"localZoneID"`
	ProxyAddr           string    `json:"proxyAddr"`
	SecureProxyAddr     string    `json:"secureProxyAddr"`
	ProxyPrivateSSHKey  string    `json:"proxyPrivateSSHKey"`
	PublicOnly          bool      `json:"publicOnly"`
	ProxyCA             string    `json:"proxyCA"`
	VPCCreatorAccountID string    `json:"vpcCreatorAccountID"`
	ClusterAccountID    string    `json:"clusterAccountID"`
}

type azureIdentity struct {
	ClientID string `json:"clientID"`
}

type azureInfra struct {
	BaseDomain          string    `json:"baseDomain"`
	PublicZoneID        string    `json:"publicZoneID"`
	PrivateZoneID       string    `json:"privateZoneID"`
	Region              string    `json:"region"`
	ResourceGroupName   string    `json:"resourceGroupName"`
	VNetID              string    `json:"vnetID"`
	SubnetID            string    `json:"subnetID"`
	BootImageID         string    `json:"bootImageID"`
	InfraID             string    `json:"infraID"`
	SecurityGroupID     string    `json:"securityGroupID"`
	ControlPlaneMIs     *struct{} `json:"controlPlaneMIs"`
	DataPlaneIdentities struct {
		ImageRegistry string `json:"imageRegistryMSIClientID"`
		Disk          string `json:"diskMSIClientID"`
		File          string `json:"fileMSIClientID"`
	} `json:"dataPlaneIdentities"`
	WorkloadIdentities map[string]azureIdentity `json:"workloadIdentities"`
}

// Infra is the file for hypershift's --infra-json.
func (s Source) Infra() any {
	var zones spec.DNSOutputs
	if s.DNS != nil {
		zones = *s.DNS
	}
	if s.Spec.Azure != nil {
		return azureInfra{
			BaseDomain: s.Spec.DNS.BaseDomain, PublicZoneID: spelled(zones.PublicZoneID), PrivateZoneID: spelled(zones.PrivateZoneID), Region: s.Region,
			ResourceGroupName: s.ResourceGroup, VNetID: spelled(s.Network.ID), SubnetID: spelled(s.Network.WorkerSubnets[0].ID), InfraID: s.InfraID,
			SecurityGroupID: spelled(s.Network.SecurityGroupID), WorkloadIdentities: s.azureIdentities(),
		}
	}
	infra := awsInfra{
		Region: s.Region, InfraID: s.InfraID, MachineCIDR: s.Network.CIDR, VPCID: s.Network.ID, Name: s.Name,
		BaseDomain: s.Spec.DNS.BaseDomain, BaseDomainPrefix: s.Spec.DNS.BaseDomainPrefix,
		PublicZoneID: zones.PublicZoneID, PrivateZoneID: zones.PrivateZoneID, LocalZoneID: zones.LocalZoneID,
	}
	for _, subnet := range s.Network.WorkerSubnets {
		// Each entry becomes a NodePool that is named after its zone.
		if !slices.ContainsFunc(infra.Zones, func(z awsZone) bool { return z.Name == subnet.Zone }) {
			infra.Zones = append(infra.Zones, awsZone{subnet.Zone, subnet.ID})
		}
	}
	if s.Spec.Shared() {
		infra.VPCCreatorAccountID, infra.ClusterAccountID = policy.AccountOf(s.Spec.AWS.SharedVPC.EndpointRoleARN).ID, s.Account
	}
	return infra
}

// HasOperators reports whether the cluster has HyperShift's roles, and they an issuer.
func (s Source) HasOperators() bool {
	return s.Spec.Identity.Preset == spec.PresetHyperShift && s.Identity != nil && s.Identity.IssuerURL != ""
}

// azureIdentities are there before the issuer is. Without them hypershift takes the file for one of Azure's managed service.
func (s Source) azureIdentities() map[string]azureIdentity {
	if s.Spec.Identity.Preset != spec.PresetHyperShift || s.Identity == nil {
		return nil
	}
	identities := map[string]azureIdentity{}
	for _, operator := range policy.AzureOperators() {
		identities[operator.Output] = azureIdentity{s.Identity.Roles[operator.Suffix].ClientID}
	}
	return identities
}

type awsIAM struct {
	Region             string            `json:"region"`
	ProfileName        string            `json:"profileName"`
	InfraID            string            `json:"infraID"`
	IssuerURL          string            `json:"issuerURL"`
	Roles              map[string]string `json:"roles"`
	KMSKeyARN          string            `json:"kmsKeyARN"`
	KMSProviderRoleARN string            `json:"kmsProviderRoleARN"`
	SharedIngress      string            `json:"sharedIngressRoleARN,omitempty"`
	SharedControlPlane string            `json:"sharedControlPlaneRoleARN,omitempty"`
}

// awsRoleKeys has the key in the file for each operator's suffix.
var awsRoleKeys = map[string]string{
	"openshift-ingress": "ingressARN", "openshift-image-registry": "imageRegistryARN", "aws-ebs-csi-driver-controller": "storageARN",
	"cloud-network-config-controller": "networkARN", "cloud-controller": "kubeCloudControllerARN", "node-pool": "nodePoolManagementARN",
	"control-plane-operator": "controlPlaneOperatorARN",
}

// IAM is the file for hypershift's --iam-json, or on Azure for --workload-identities-file. It needs HasOperators.
func (s Source) IAM() any {
	if s.Spec.Azure != nil {
		return s.azureIdentities()
	}
	iam := awsIAM{Region: s.Region, ProfileName: s.Identity.InstanceProfile, InfraID: s.InfraID, IssuerURL: s.Identity.IssuerURL, Roles: map[string]string{}}
	for suffix, key := range awsRoleKeys {
		iam.Roles[key] = s.Identity.Roles[suffix].ARN
	}
	if shared := s.Spec.AWS.SharedVPC; shared != nil {
		iam.SharedIngress, iam.SharedControlPlane = shared.Route53RoleARN, shared.EndpointRoleARN
	}
	return iam
}
