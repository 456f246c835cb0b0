package aws

import (
	"slices"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

var exports = map[string]cloud.Export{
	"hypershift-infra": {File: exportInfra},
	"hypershift-iam":   {File: exportIAM},
	"eksctl":           {File: exportEksctl, Obstacles: eksctlObstacles},
	cloud.FormatTFVars: {File: exportTFVars},
}

type infraZone struct {
	Name     string `json:"name"`
	SubnetID string `json:"subnetID"`
}

// infraFile has every key that hypershift create infra aws writes, also the keys of features that berth lacks.
type infraFile struct {
	Region              string      `json:"region"`
	Zone                string      `json:"zone"`
	InfraID             string      `json:"infraID"`
	MachineCIDR         string      `json:"machineCIDR"`
	VPCID               string      `json:"vpcID"`
	Zones               []infraZone `json:"zones"`
	Name                string      `json:"Name"`
	BaseDomain          string      `json:"baseDomain"`
	BaseDomainPrefix    string      `json:"baseDomainPrefix"`
	PublicZoneID        string      `json:"publicZoneID"`
	PrivateZoneID       string      `json:"privateZoneID"`
	LocalZoneID         string      `json:"localZoneID"`
	ProxyAddr           string      `json:"proxyAddr"`
	SecureProxyAddr     string      `json:"secureProxyAddr"`
	ProxyPrivateSSHKey  string      `json:"proxyPrivateSSHKey"`
	PublicOnly          bool        `json:"publicOnly"`
	ProxyCA             string      `json:"proxyCA"`
	VPCCreatorAccountID string      `json:"vpcCreatorAccountID"`
	ClusterAccountID    string      `json:"clusterAccountID"`
}

// exportInfra makes the file for hypershift's --infra-json.
func exportInfra(s cloud.Spec, outputs *spec.Outputs) any {
	var zones spec.DNSOutputs
	if outputs.DNS != nil {
		zones = *outputs.DNS
	}
	infra := infraFile{
		Region:           outputs.Region,
		InfraID:          outputs.InfraID,
		MachineCIDR:      outputs.Network.CIDR,
		VPCID:            outputs.Network.ID,
		Name:             outputs.Name,
		BaseDomain:       s.DNS.BaseDomain,
		BaseDomainPrefix: s.DNS.BaseDomainPrefix,
		PublicZoneID:     zones.PublicZoneID,
		PrivateZoneID:    zones.PrivateZoneID,
		LocalZoneID:      zones.LocalZoneID,
	}
	for _, subnet := range outputs.Network.WorkerSubnets {
		// Each entry becomes a NodePool that is named after its zone.
		if !slices.ContainsFunc(infra.Zones, func(z infraZone) bool { return z.Name == subnet.Zone }) {
			infra.Zones = append(infra.Zones, infraZone{subnet.Zone, subnet.ID})
		}
	}
	if s.Shared() {
		infra.VPCCreatorAccountID = policy.AccountOf(s.AWS.SharedVPC.EndpointRoleARN).ID
		infra.ClusterAccountID = outputs.Account
	}
	return infra
}

type iamFile struct {
	Region             string            `json:"region"`
	ProfileName        string            `json:"profileName"`
	InfraID            string            `json:"infraID"`
	IssuerURL          string            `json:"issuerURL"`
	Roles              map[string]string `json:"roles"`
	KMSKeyARN          string            `json:"kmsKeyARN"`
	KMSProviderRoleARN string            `json:"kmsProviderRoleARN"`
	KarpenterRoleARN   string            `json:"karpenterRoleARN,omitempty"`
	SharedIngress      string            `json:"sharedIngressRoleARN,omitempty"`
	SharedControlPlane string            `json:"sharedControlPlaneRoleARN,omitempty"`
}

// roleKeys has the key in the file for each operator's suffix.
var roleKeys = map[string]string{
	"openshift-ingress":               "ingressARN",
	"openshift-image-registry":        "imageRegistryARN",
	"aws-ebs-csi-driver-controller":   "storageARN",
	"cloud-network-config-controller": "networkARN",
	"cloud-controller":                "kubeCloudControllerARN",
	"node-pool":                       "nodePoolManagementARN",
	"control-plane-operator":          "controlPlaneOperatorARN",
}

// exportIAM makes the file for hypershift's --iam-json. It needs the preset and an issuer.
func exportIAM(s cloud.Spec, outputs *spec.Outputs) any {
	iam := iamFile{
		Region:      outputs.Region,
		ProfileName: outputs.Identity.InstanceProfile,
		InfraID:     outputs.InfraID,
		IssuerURL:   outputs.Identity.IssuerURL,
		Roles:       map[string]string{},
	}
	for suffix, key := range roleKeys {
		iam.Roles[key] = outputs.Identity.Roles[suffix].ARN
	}
	if shared := s.AWS.SharedVPC; shared != nil {
		iam.SharedIngress = shared.Route53RoleARN
		iam.SharedControlPlane = shared.EndpointRoleARN
	}
	return iam
}
