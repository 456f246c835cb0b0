package engine

import (
	"slices"
	"testing"
)

func TestTheProviderGetsTheIdentityThatAKSInjects(t *testing.T) {
	for _, name := range []string{"USE_OIDC", "USE_MSI", "CLIENT_ID", "TENANT_ID", "CLIENT_SECRET", "CLIENT_CERTIFICATE_PATH", "OIDC_TOKEN_FILE_PATH"} {
		t.Setenv("ARM_"+name, "")
	}
	t.Setenv("AZURE_CLIENT_ID", "client")
	t.Setenv("AZURE_TENANT_ID", "tenant")
	t.Setenv("AZURE_FEDERATED_TOKEN_FILE", "/token")
	e := &Engine{}
	for _, want := range []string{"ARM_USE_OIDC=true", "ARM_CLIENT_ID=client", "ARM_TENANT_ID=tenant", "ARM_OIDC_TOKEN_FILE_PATH=/token"} {
		if !slices.Contains(e.Environment(), want) || !slices.Contains(e.childEnvironment(), want) {
			t.Errorf("berth env or a run lacks %s", want)
		}
	}
}
