// Package api calls IBM Cloud: IAM for tokens, the VPC API, tagging, search and resource groups. Both berth's provider
// and its direct reads use it. Every error that the cloud sends is an *inspect.Error, whose text ibm.Cloud.ReadError
// can read back.
package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/IBM/go-sdk-core/v5/core"
	"github.com/IBM/platform-services-go-sdk/globalsearchv2"
	"github.com/IBM/platform-services-go-sdk/globaltaggingv1"
	"github.com/IBM/platform-services-go-sdk/resourcemanagerv2"
	"github.com/golang-jwt/jwt/v5"

	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/ibm"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// The variables that a session reads. The key's and the endpoints' have the names that Terraform's provider uses.
const (
	KeyVariable      = "IBMCLOUD_API_KEY"
	ShortKeyVariable = "IC_API_KEY"
	// TokenFileVariable names the file with a pod's compute resource token.
	TokenFileVariable = "IBMCLOUD_CR_TOKEN_FILE" //nolint:gosec // It is the name of a variable.

	// VPCEndpointVariable may hold {region}, which stands for the cluster's region.
	VPCEndpointVariable     = "IBMCLOUD_IS_NG_API_ENDPOINT"
	IAMEndpointVariable     = "IBMCLOUD_IAM_API_ENDPOINT"
	TaggingEndpointVariable = "IBMCLOUD_GT_API_ENDPOINT"
	SearchEndpointVariable  = "IBMCLOUD_GS_API_ENDPOINT"
	GroupsEndpointVariable  = "IBMCLOUD_RESOURCE_MANAGEMENT_API_ENDPOINT"
)

const (
	vpcDomain = ".iaas.cloud.ibm.com"
	// retries is how often a call is repeated after throttling, a server's error or a broken connection.
	retries = 3
	// longestWait is the longest Retry-After that a call waits for. A longer wait is for berth's queue, which frees the worker.
	longestWait = 30 * time.Second
)

// callsPerSecond is how fast berth's own checks may call one service in an account. It rests on no published limit.
const callsPerSecond = 10

// paced makes each attempt at a call wait for its turn.
type paced inspect.Allowance

func (p paced) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := inspect.Pace(request.Context(), inspect.Allowance(p)); err != nil {
		return nil, err
	}
	return transport.RoundTrip(request)
}

// transport is shared by all sessions, so that they share connections. It holds no credentials.
var transport = core.DefaultHTTPClient().Transport

// Session is one identity's way into one region. It renews its token by itself.
type Session struct {
	// Account is the account that the token belongs to.
	Account string
	Region  string

	// vpc repeats a call that fails, and creator does not: a create that seems to have failed may have taken effect.
	vpc, creator *core.BaseService
	tagging      *globaltaggingv1.GlobalTaggingV1
	search       *globalsearchv2.GlobalSearchV2
	groups       *resourcemanagerv2.ResourceManagerV2
}

// tokenSource is an authenticator that also hands out its token.
type tokenSource interface {
	core.Authenticator
	GetToken() (string, error)
}

// Connect gets a token for an access, with the credentials that getenv names.
func Connect(getenv func(string) string, access spec.Access) (*Session, error) {
	vpcURL, err := vpcEndpoint(getenv, access.Region)
	if err != nil {
		return nil, err
	}
	source, err := newTokenSource(getenv, access.ClientID)
	if err != nil {
		return nil, err
	}
	account, err := accountOf(source)
	if err != nil {
		return nil, err
	}
	service := func(url string) *core.BaseService {
		return &core.BaseService{
			Options:   &core.ServiceOptions{URL: url, Authenticator: source},
			Client:    &http.Client{Transport: paced{Service: "IBM Cloud", Bucket: account + " " + url, PerSecond: callsPerSecond}, Timeout: 2 * time.Minute},
			UserAgent: "berth",
		}
	}
	repeating := func(url string) *core.BaseService {
		s := service(url)
		client := core.NewRetryableClientWithHTTPClient(s.Client)
		client.RetryMax = retries
		client.CheckRetry = worthRepeating
		s.Client = client.StandardClient()
		return s
	}
	return &Session{
		Account: account,
		Region:  access.Region,
		vpc:     repeating(vpcURL),
		creator: service(vpcURL),
		tagging: &globaltaggingv1.GlobalTaggingV1{Service: repeating(cmp.Or(getenv(TaggingEndpointVariable), globaltaggingv1.DefaultServiceURL))},
		search:  &globalsearchv2.GlobalSearchV2{Service: repeating(cmp.Or(getenv(SearchEndpointVariable), globalsearchv2.DefaultServiceURL))},
		groups:  &resourcemanagerv2.ResourceManagerV2{Service: repeating(cmp.Or(getenv(GroupsEndpointVariable), resourcemanagerv2.DefaultServiceURL))},
	}, nil
}

func worthRepeating(ctx context.Context, response *http.Response, err error) (bool, error) {
	if response != nil && retryAfter(response.Header) > longestWait {
		return false, nil
	}
	return core.IBMCloudSDKRetryPolicy(ctx, response, err)
}

// vpcEndpoint refuses another region's endpoint, at which a cluster would be made in the wrong place or read as gone.
// A session without a region can only tell its account.
func vpcEndpoint(getenv func(string) string, region string) (string, error) {
	if region == "" {
		return "", nil
	}
	if !ibm.RegionForm.MatchString(region) {
		return "", Failure(status.ReasonUnresolvable, "%q is not a region; give one such as us-south", region)
	}
	endpoint := strings.ReplaceAll(cmp.Or(getenv(VPCEndpointVariable), "https://{region}"+vpcDomain+"/v1"), "{region}", region)
	parsed, err := url.Parse(endpoint)
	if err != nil {
		return "", fmt.Errorf("reading %s: %w", VPCEndpointVariable, err)
	}
	if host := strings.ToLower(parsed.Hostname()); strings.HasSuffix(host, vpcDomain) && !strings.HasPrefix(host, region+".") {
		return "", Failure(status.CodeNoCredentials,
			"%s leads to %s, and the cluster is in %s; write {region} there in place of the region", VPCEndpointVariable, host, region)
	}
	return endpoint, nil
}

// newTokenSource uses the API key if there is one, and otherwise the token that a pod has for a trusted profile.
func newTokenSource(getenv func(string) string, profileID string) (tokenSource, error) {
	key := strings.TrimSpace(cmp.Or(getenv(ShortKeyVariable), getenv(KeyVariable)))
	endpoint := getenv(IAMEndpointVariable)
	client := &http.Client{Transport: transport, Timeout: 30 * time.Second}
	var source tokenSource
	var err error
	switch {
	case key == "" && profileID == "":
		return nil, Failure(status.CodeNoCredentials, "there is no API key; set %s, or give a trustedProfileId that trusts the server's pod", KeyVariable)
	case key == "":
		source, err = core.NewContainerAuthenticatorBuilder().
			SetCRTokenFilename(getenv(TokenFileVariable)).SetIAMProfileID(profileID).SetURL(endpoint).SetClient(client).Build()
	case profileID == "":
		source, err = core.NewIamAuthenticatorBuilder().SetApiKey(key).SetURL(endpoint).SetClient(client).Build()
	default:
		source, err = core.NewIamAssumeAuthenticatorBuilder().SetApiKey(key).SetIAMProfileID(profileID).SetURL(endpoint).SetClient(client).Build()
	}
	if err != nil {
		return nil, Failure(status.CodeNoCredentials, "%s", err)
	}
	return source, nil
}

// accountOf gets a token and reads its account. The token came straight from IAM, so its signature is not checked.
func accountOf(source tokenSource) (string, error) {
	token, err := source.GetToken()
	if err != nil {
		return "", tokenError(err)
	}
	var claims struct {
		jwt.RegisteredClaims
		Account struct {
			ID string `json:"bss"`
		} `json:"account"`
	}
	if _, _, err := jwt.NewParser().ParseUnverified(token, &claims); err != nil {
		return "", Failure(ibm.CodeTokenRefused, "IAM's token cannot be read: %s", err)
	}
	return claims.Account.ID, nil
}
