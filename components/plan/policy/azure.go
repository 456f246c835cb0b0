package policy

// AzureAudience is the aud of the tokens that Microsoft Entra takes by default.
const AzureAudience = "api://AzureADTokenExchange"

// AzureOperator is one of HyperShift's workload identities on Azure. Each has its role on the cluster's
// resource group, and on whichever of the other things it uses that lie outside that group.
type AzureOperator struct {
	Suffix string
	// Output is its key in the files that hypershift reads.
	Output          string
	ServiceAccounts []string
	// Role is the GUID of a built-in role.
	Role                          string
	Network, SecurityGroup, Zones bool
}

// AzureOperators lists the identities that HyperShift needs.
func AzureOperators() []AzureOperator {
	const (
		contributor = "b24988ac-6180-42a0-ab88-20f7382dd24c"
		csi         = "openshift-cluster-csi-drivers/azure-"
		registry    = "openshift-image-registry/"
	)
	driver := func(name string) []string {
		return []string{csi + name + "-csi-driver-controller-sa", csi + name + "-csi-driver-node-sa", csi + name + "-csi-driver-operator"}
	}
	return []AzureOperator{
		{Suffix: "disk", Output: "disk", ServiceAccounts: driver("disk"), Role: "5b7237c5-45e1-49d6-bc18-a1f62f400748"},
		{Suffix: "file", Output: "file", ServiceAccounts: driver("file"), Role: "0d7aedc0-15fd-4a67-a412-efad370c947e", Network: true, SecurityGroup: true},
		{
			Suffix: "image-registry", Output: "imageRegistry", ServiceAccounts: []string{registry + "cluster-image-registry-operator", registry + "registry"},
			Role: "8b32b316-c2f5-4ddf-b05b-83dacd2d08b5",
		},
		{
			Suffix: "ingress", Output: "ingress", ServiceAccounts: []string{"openshift-ingress-operator/ingress-operator"},
			Role: "0336e1d3-7a87-462b-b6db-342b63f7802c", Network: true, Zones: true,
		},
		{
			Suffix: "cloud-provider", Output: "cloudProvider", ServiceAccounts: []string{"kube-system/azure-cloud-provider"},
			Role: "a1f96423-95ce-4224-ab27-4e3dc72facd4", Network: true, SecurityGroup: true,
		},
		{Suffix: "node-pool-mgmt", Output: "nodePoolManagement", ServiceAccounts: []string{"kube-system/capi-provider"}, Role: contributor, Network: true},
		{
			Suffix: "network", Output: "network", ServiceAccounts: []string{"openshift-cloud-network-config-controller/cloud-network-config-controller"},
			Role: "be7a6435-15ae-4171-8f30-4a343eff9e8f", Network: true,
		},
		{
			Suffix: "control-plane-operator", Output: "controlPlaneOperator", ServiceAccounts: []string{"kube-system/control-plane-operator"},
			Role: contributor, Network: true, SecurityGroup: true,
		},
	}
}
