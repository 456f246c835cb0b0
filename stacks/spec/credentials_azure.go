package spec

import "cmp"

// AzureWorkloadIdentity translates the variables that AKS injects into a pod into those of the azure-native
// provider, which reads only names that begin with ARM_. Where both are set, the provider's own wins. It
// returns nil unless the way to log in is a federated token.
func AzureWorkloadIdentity(getenv func(string) string) map[string]string {
	oidc := getenv("ARM_USE_OIDC")
	switch {
	case getenv("ARM_CLIENT_CERTIFICATE_PATH") != "", getenv("ARM_CLIENT_SECRET") != "":
		return nil
	case oidc == "" && (getenv("AZURE_FEDERATED_TOKEN_FILE") == "" || getenv("ARM_USE_MSI") == "true"):
		return nil
	case oidc != "" && oidc != "true":
		return nil
	}
	variables := map[string]string{"ARM_USE_OIDC": "true"}
	for providers, injected := range map[string]string{
		"ARM_CLIENT_ID": "AZURE_CLIENT_ID", "ARM_TENANT_ID": "AZURE_TENANT_ID", "ARM_OIDC_TOKEN_FILE_PATH": "AZURE_FEDERATED_TOKEN_FILE",
	} {
		if value := cmp.Or(getenv(providers), getenv(injected)); value != "" {
			variables[providers] = value
		}
	}
	return variables
}
