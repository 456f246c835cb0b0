// Package client makes berth's direct calls to Azure, through the Azure SDK.
package client

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	sdk "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	azcloud "github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Cloud is Azure. The zero value uses the same credentials as Pulumi's provider.
type Cloud struct {
	// Credential and Options, if set, replace the environment's.
	Credential azcore.TokenCredential
	Options    azcore.ClientOptions
}

// Settle allows for a PUT that was on its way when its sender died. Once Azure has accepted one, a GET shows it.
func (Cloud) Settle() time.Duration { return 10 * time.Second }

var environments = map[string]azcloud.Configuration{"public": azcloud.AzurePublic, "usgovernment": azcloud.AzureGovernment, "china": azcloud.AzureChina}

// Open implements inspect.Cloud. Every call names its subscription, so credentials cannot land in a wrong one.
func (c Cloud) Open(ctx context.Context, access spec.Access) (_ inspect.Account, err error) {
	c.Options.Cloud = environments[access.Environment]
	if c.Credential == nil {
		c.Credential, err = credential(access, c.Options)
	}
	if err == nil {
		scope := strings.TrimSuffix(c.Options.Cloud.Services[azcloud.ResourceManager].Audience, "/") + "/.default"
		_, err = c.Credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}})
	}
	if err != nil {
		return nil, &inspect.Error{Code: status.CodeNoCredentials, Err: err}
	}
	// The SDK would otherwise register resource providers, which is a write.
	return &subscription{id: access.Account, credential: c.Credential, options: &sdk.ClientOptions{ClientOptions: c.Options, DisableRPRegistration: true}}, nil
}

// credential reads the provider's own variables, so that the two always act as one identity.
func credential(access spec.Access, options azcore.ClientOptions) (azcore.TokenCredential, error) {
	injected := azure.WorkloadIdentity(os.Getenv)
	variable := func(name string) string { return cmp.Or(injected[name], os.Getenv(name)) }
	tenant, client := cmp.Or(access.Tenant, variable("ARM_TENANT_ID")), cmp.Or(access.ClientID, variable("ARM_CLIENT_ID"))
	switch {
	case os.Getenv("ARM_CLIENT_CERTIFICATE_PATH") != "":
		data, err := os.ReadFile(os.Getenv("ARM_CLIENT_CERTIFICATE_PATH")) //nolint:gosec // The server's own operator names it.
		if err != nil {
			return nil, err
		}
		chain, key, err := azidentity.ParseCertificates(data, []byte(os.Getenv("ARM_CLIENT_CERTIFICATE_PASSWORD")))
		if err != nil {
			return nil, err
		}
		return azidentity.NewClientCertificateCredential(tenant, client, chain, key, &azidentity.ClientCertificateCredentialOptions{ClientOptions: options})
	case os.Getenv("ARM_CLIENT_SECRET") != "":
		return azidentity.NewClientSecretCredential(tenant, client, os.Getenv("ARM_CLIENT_SECRET"), &azidentity.ClientSecretCredentialOptions{ClientOptions: options})
	case variable("ARM_USE_OIDC") == "true" && os.Getenv("ARM_OIDC_TOKEN") != "":
		token := func(context.Context) (string, error) { return os.Getenv("ARM_OIDC_TOKEN"), nil }
		return azidentity.NewClientAssertionCredential(tenant, client, token, &azidentity.ClientAssertionCredentialOptions{ClientOptions: options})
	case variable("ARM_USE_OIDC") == "true":
		return azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: options, TenantID: tenant, ClientID: client, TokenFilePath: variable("ARM_OIDC_TOKEN_FILE_PATH"),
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

type subscription struct {
	id         string
	credential azcore.TokenCredential
	options    *sdk.ClientOptions

	// visible holds the subscriptions that the credentials can see, once they have been listed.
	visible     []arm.ID
	visibleLock sync.Mutex
}

var _ azure.Account = (*subscription)(nil)

func (s *subscription) ID() string { return s.id }

// with makes a call through a client for the subscription of an ID. What does not exist gives nil.
func with[Client, Result any](
	s *subscription, id arm.ID, newClient func(string, azcore.TokenCredential, *sdk.ClientOptions) (Client, error), call func(Client) (Result, error),
) (*Result, error) {
	client, err := newClient(id.Subscription(), s.credential, s.options)
	if err != nil {
		return nil, err
	}
	result, err := call(client)
	refusal, refused := errors.AsType[*azcore.ResponseError](err)
	switch {
	case !refused:
		return &result, err
	case refusal.StatusCode == http.StatusNotFound && refusal.ErrorCode != "SubscriptionNotFound":
		return nil, nil // That one is also what credentials of another tenant are told.
	}
	failure := &inspect.Error{Code: cmp.Or(refusal.ErrorCode, strings.ReplaceAll(http.StatusText(refusal.StatusCode), " ", "")), HTTPStatus: refusal.StatusCode, Err: err}
	if refusal.StatusCode == http.StatusTooManyRequests {
		failure.Code = "TooManyRequests"
	}
	if refusal.RawResponse != nil {
		seconds, _ := strconv.Atoi(refusal.RawResponse.Header.Get("Retry-After")) // Without one, berth's own backoff applies.
		failure.RetryAfter = time.Duration(seconds) * time.Second
	}
	return nil, failure
}

// of is what a pointer points to, or the zero value. Every field of the SDK's models is optional.
func of[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func texts(tags map[string]*string) map[string]string {
	plain := map[string]string{}
	for key, value := range tags {
		plain[key] = of(value)
	}
	return plain
}
