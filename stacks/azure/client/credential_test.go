package client_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/azure/client"
	"github.com/berth-infra/berth/stacks/spec"
)

// login opens Azure against a stand-in for Microsoft Entra ID, and returns the tenant, client and proof that it was shown.
func login(t *testing.T) (shown string, err error) {
	entra := wire(func(req *http.Request) (int, string) {
		tenant := strings.Split(req.URL.Path, "/")[1]
		if req.Method == http.MethodGet {
			base := "https://" + req.URL.Host + "/" + tenant
			return http.StatusOK, fmt.Sprintf(`{"token_endpoint": "%[1]s/token", "authorization_endpoint": "%[1]s/authorize", "issuer": "%[1]s/v2.0"}`, base)
		}
		shown = tenant + " " + req.FormValue("client_id") + " " + req.FormValue("client_assertion") + req.FormValue("client_secret")
		return http.StatusOK, `{"access_token": "t", "expires_in": 3600}`
	})
	_, err = client.Cloud{Options: azcore.ClientOptions{Transport: entra}}.Open(t.Context(), spec.Access{Account: "s", Environment: "public"})
	return shown, err
}

func TestBerthAndTheProviderLogInAsOneIdentity(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(file, []byte("pods"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", t.TempDir()) // No Azure CLI is in reach.
	aks := "AZURE_TENANT_ID=aks AZURE_CLIENT_ID=pod AZURE_FEDERATED_TOKEN_FILE=" + file
	for _, tc := range []struct{ set, shown, providers string }{
		{"", "aks pod pods", "aks pod " + file},
		{"ARM_USE_OIDC=true", "aks pod pods", "aks pod " + file},
		{"ARM_CLIENT_ID=own", "aks own pods", "aks own " + file},
		{"ARM_OIDC_TOKEN=given", "aks pod given", "aks pod " + file},
		{"ARM_TENANT_ID=home ARM_CLIENT_ID=own ARM_CLIENT_SECRET=secret", "home own secret", "  "},
	} {
		t.Run(tc.set, func(t *testing.T) {
			for _, variable := range os.Environ() {
				if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "ARM_") || strings.HasPrefix(name, "AZURE_") {
					t.Setenv(name, "")
				}
			}
			for variable := range strings.FieldsSeq(aks + " " + tc.set) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			is(login(t))(t, tc.shown)
			added := azure.WorkloadIdentity(os.Getenv)
			is(added["ARM_TENANT_ID"]+" "+added["ARM_CLIENT_ID"]+" "+added["ARM_OIDC_TOKEN_FILE_PATH"], nil)(t, tc.providers)
		})
	}
}

func TestAnotherChosenLoginLeavesThePodsIdentityAlone(t *testing.T) {
	t.Parallel()
	for name, value := range map[string]string{"ARM_USE_MSI": "true", "ARM_USE_OIDC": "false", "ARM_CLIENT_CERTIFICATE_PATH": "c", "AZURE_FEDERATED_TOKEN_FILE": ""} {
		env := map[string]string{"AZURE_CLIENT_ID": "pod", "AZURE_FEDERATED_TOKEN_FILE": "/token"}
		env[name] = value
		is(azure.WorkloadIdentity(func(name string) string { return env[name] }), nil)(t, nil)
	}
}
