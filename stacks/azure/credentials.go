package azure

import (
	"cmp"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Accesses implements cloud.Specs.
func (Cloud) Accesses(s cloud.Spec) spec.Accesses {
	a := s.Azure
	access := spec.Access{Platform: spec.PlatformAzure, Account: a.Subscription, Region: a.Location, Environment: a.Environment, Tenant: a.Tenant, ClientID: a.ClientID}
	accesses := spec.Accesses{spec.ForCluster: access}
	if access.Account = s.PrivateLink.Subscription; access.Account != a.Subscription {
		accesses[spec.ForServices] = access
	}
	return accesses
}

// AmbientAccess implements cloud.Specs.
func (Cloud) AmbientAccess(getenv func(string) string) spec.Access {
	return spec.Access{Platform: spec.PlatformAzure, Environment: cmp.Or(getenv("ARM_ENVIRONMENT"), "public")}
}

// WorkloadIdentity translates the variables that AKS injects into a pod into those of the azure-native
// provider, which reads only names that begin with ARM_. Where both are set, the provider's own wins. It
// returns nil unless the way to log in is a federated token.
func WorkloadIdentity(getenv func(string) string) map[string]string {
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
