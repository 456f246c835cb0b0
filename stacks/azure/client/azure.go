// Package client makes berth's direct calls to Azure, through the Azure SDK.
package client

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	sdk "github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	azcloud "github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Cloud is Azure. The zero value uses the same credentials as Pulumi's provider.
type Cloud struct {
	// Credential and Options, if set, replace what the environment gives.
	Credential azcore.TokenCredential
	Options    azcore.ClientOptions
}

// ConsistencyDelay allows for a PUT that was on its way when its sender died. Once Azure has accepted a PUT, a GET shows it.
func (Cloud) ConsistencyDelay() time.Duration { return 10 * time.Second }

var environments = map[string]azcloud.Configuration{
	"public":       azcloud.AzurePublic,
	"usgovernment": azcloud.AzureGovernment,
	"china":        azcloud.AzureChina,
}

// Open implements inspect.Cloud. Every call names its subscription, so credentials cannot act in a wrong subscription.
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
	c.Options.PerRetryPolicies = append(slices.Clip(c.Options.PerRetryPolicies), paced(access))
	// The SDK would otherwise register resource providers, which is a write.
	return &subscription{
		id:         access.Account,
		access:     access,
		credential: c.Credential,
		options:    &sdk.ClientOptions{ClientOptions: c.Options, DisableRPRegistration: true},
	}, nil
}

type subscription struct {
	id         string
	access     spec.Access
	credential azcore.TokenCredential
	options    *sdk.ClientOptions

	// visible holds the subscriptions that the credentials can see, once they have been listed.
	visible     []arm.ID
	visibleLock sync.Mutex
}

var _ azure.Account = (*subscription)(nil)

func (s *subscription) ID() string { return s.id }

// key names a read by these credentials, for inspect.Shared.
func (s *subscription) key(read ...string) string { return fmt.Sprint(s.access, read) }

// paced makes each attempt at a call wait for its turn.
type paced spec.Access

func (p paced) Do(request *policy.Request) (*http.Response, error) {
	if err := inspect.Pace(request.Raw().Context(), azure.Allowances(spec.Access(p), request.Raw().URL.Path)...); err != nil {
		return nil, err
	}
	return request.Next()
}
