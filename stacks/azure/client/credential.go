package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/spec"
)

// credential reads the provider's own variables, so that the provider and berth always act as one identity.
func credential(access spec.Access, options azcore.ClientOptions) (azcore.TokenCredential, error) {
	injected := azure.WorkloadIdentity(os.Getenv)
	variable := func(name string) string { return cmp.Or(injected[name], os.Getenv(name)) }
	tenant := cmp.Or(access.Tenant, variable("ARM_TENANT_ID"))
	client := cmp.Or(access.ClientID, variable("ARM_CLIENT_ID"))
	switch {
	case os.Getenv("ARM_CLIENT_CERTIFICATE_PATH") != "":
		data, err := os.ReadFile(os.Getenv("ARM_CLIENT_CERTIFICATE_PATH")) //nolint:gosec // The server's own operator names it.
		if err != nil {
			return nil, fmt.Errorf("reading ARM_CLIENT_CERTIFICATE_PATH: %w", err)
		}
		chain, key, err := azidentity.ParseCertificates(data, []byte(os.Getenv("ARM_CLIENT_CERTIFICATE_PASSWORD")))
		if err != nil {
			return nil, fmt.Errorf("parsing the certificate in ARM_CLIENT_CERTIFICATE_PATH: %w", err)
		}
		return azidentity.NewClientCertificateCredential(tenant, client, chain, key,
			&azidentity.ClientCertificateCredentialOptions{ClientOptions: options})
	case os.Getenv("ARM_CLIENT_SECRET") != "":
		return azidentity.NewClientSecretCredential(tenant, client, os.Getenv("ARM_CLIENT_SECRET"),
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options})
	case variable("ARM_USE_OIDC") == "true" && os.Getenv("ARM_OIDC_TOKEN") != "":
		token := func(context.Context) (string, error) { return os.Getenv("ARM_OIDC_TOKEN"), nil }
		return azidentity.NewClientAssertionCredential(tenant, client, token, &azidentity.ClientAssertionCredentialOptions{ClientOptions: options})
	case variable("ARM_USE_OIDC") == "true":
		return azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: options,
			TenantID:      tenant,
			ClientID:      client,
			TokenFilePath: variable("ARM_OIDC_TOKEN_FILE_PATH"),
		})
	case os.Getenv("ARM_USE_MSI") == "true":
		managed := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: options}
		if client != "" {
			managed.ID = azidentity.ClientID(client)
		}
		return azidentity.NewManagedIdentityCredential(managed)
	case access.ClientID != "":
		return nil, errors.New("the spec names a clientId, but the server has only the Azure CLI's login; set ARM_USE_OIDC or ARM_USE_MSI")
	}
	return azidentity.NewAzureCLICredential(&azidentity.AzureCLICredentialOptions{TenantID: tenant})
}
