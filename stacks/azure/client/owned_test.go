package client_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

func owned(t *testing.T, transport policy.Transporter) inspect.Owned {
	account, ok := open(t, transport).(inspect.Owned)
	if !ok {
		t.Fatal("a subscription does not implement inspect.Owned")
	}
	return account
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[*inspect.Error](err); ok {
		return refusal.Code
	}
	return ""
}

func TestDescribeFlattensTheWholeBody(t *testing.T) {
	a := owned(t, wire(func(req *http.Request) (int, string) {
		body, ok := map[string]string{
			in + "loadBalancers/lb?2023-02-01": `{"name": "lb", "etag": "1", "zones": ["1"], "tags": {"etag": "mine", "properties": "too"}, "properties": {
				"provisioningState": "Failed", "inboundNatRules": [], "probes": null,
				"frontendIPConfigurations": [{"name": "f", "etag": "1", "properties": {"provisioningState": "Failed", "subnet": {"id": "a"}}}]}}`,
			in + "virtualNetworks/n/subnets/a?2023-09-01": `{"properties": {"provisioningState": "Updating", "defaultOutboundAccess": false, "addressPrefixes": ["10.0.0.0/24"]}}`,
			in + "privateDnsZones/z/A/api?2020-06-01":     `{"properties": {"metadata": {"etag": "mine"}}}`,
		}[req.URL.Path+"?"+req.URL.Query().Get("api-version")]
		if !ok {
			return http.StatusNotFound, `{"error": {"code": "ResourceNotFound"}}`
		}
		return http.StatusOK, body
	}))
	is(a.Describe(t.Context(), cloud.Resource{Type: azure.TypeLoadBalancer, ID: in + "loadBalancers/lb"}))(t, &inspect.Description{
		Tags: map[string]string{"etag": "mine", "properties": "too"}, Health: inspect.Broken, Properties: model[map[string]any](
			"{name: lb, zones: ['1'], tags: {etag: mine, properties: too}, inboundNatRules: [], frontendIPConfigurations: [{name: f, subnet: {id: a}}]}"),
	})
	is(a.Describe(t.Context(), cloud.Resource{Type: azure.TypeSubnet, ID: in + "virtualNetworks/n/subnets/a"}))(t, &inspect.Description{
		Tags: map[string]string{}, Health: inspect.Busy, Properties: map[string]any{"defaultOutboundAccess": false, "addressPrefix": "10.0.0.0/24"},
	})
	is(a.Describe(t.Context(), cloud.Resource{Type: azure.TypeRecord, ID: in + "privateDnsZones/z/A/api"}))(t, &inspect.Description{
		Tags: map[string]string{}, Properties: model[map[string]any]("metadata: {etag: mine}"),
	})
	is(a.Describe(t.Context(), cloud.Resource{Type: azure.TypeNAT, ID: in + "natGateways/gone"}))(t, nil)
}

func TestRetagDeletesAndThenMerges(t *testing.T) {
	var requests []string
	a := owned(t, accepting{func(req *http.Request) (int, string) {
		switch {
		case strings.Contains(req.URL.Path, "/gone/"):
			return http.StatusNotFound, `{"error": {"code": "ResourceNotFound"}}`
		case strings.Contains(req.URL.Path, "/denied/"):
			return http.StatusForbidden, `{"error": {"code": "AuthorizationFailed"}}`
		}
		body, _ := io.ReadAll(req.Body)
		requests = append(requests, req.Method+" "+req.URL.Path+" "+string(body))
		return http.StatusOK, "{}"
	}})
	change := inspect.TagChange{Remove: map[string]string{"old": "1"}, Set: map[string]string{"a": "2", "b": "3"}}
	network := cloud.Resource{Type: azure.TypeNetwork, ID: in + "virtualNetworks/n"}
	err := errors.Join(a.Retag(t.Context(), network, change), a.Retag(t.Context(), network, inspect.TagChange{}))
	const patch = "PATCH " + in + "virtualNetworks/n/providers/Microsoft.Resources/tags/default "
	is(requests, err)(t, []string{
		patch + `{"operation":"Delete","properties":{"tags":{"old":"1"}}}`, patch + `{"operation":"Merge","properties":{"tags":{"a":"2","b":"3"}}}`,
	})
	for name, want := range map[string]string{"gone": "ResourceNotFound", "denied": "AuthorizationFailed"} {
		is(codeOf(a.Retag(t.Context(), cloud.Resource{Type: azure.TypeNetwork, ID: in + "virtualNetworks/" + name}, change)), nil)(t, want)
	}
}

// accepting is a wire that asks for no wait, and whose every 202 names an address to poll.
type accepting struct{ wire }

func (a accepting) Do(req *http.Request) (*http.Response, error) {
	response, err := a.wire.Do(req)
	response.Header.Del("Retry-After")
	if response.StatusCode == http.StatusAccepted {
		response.Header.Set("Location", "https://"+req.URL.Host+req.URL.Path+"/poll")
	}
	return response, err
}

func TestAnAcceptedRetagIsFollowedToItsEnd(t *testing.T) {
	reads := []string{`{"tags": {"k": "old"}}`, `{"tags": {"K": "new"}}`}
	a := owned(t, accepting{func(req *http.Request) (int, string) {
		switch {
		case req.Method == http.MethodPatch:
			return http.StatusAccepted, ""
		case strings.Contains(req.URL.Path, "/failing/"):
			return http.StatusConflict, `{"error": {"code": "Conflict"}}`
		case strings.HasSuffix(req.URL.Path, "/poll"):
			return http.StatusNotFound, `{"error": {"code": "InvalidResourceType"}}`
		}
		body := reads[0]
		reads = reads[1:]
		return http.StatusOK, body
	}})
	change := inspect.TagChange{Set: map[string]string{"k": "new"}}
	err := a.Retag(t.Context(), cloud.Resource{Type: azure.TypeZone, ID: in + "privateDnsZones/z"}, change)
	is(len(reads), err)(t, 0)
	is(codeOf(a.Retag(t.Context(), cloud.Resource{Type: azure.TypeZone, ID: in + "privateDnsZones/failing"}, change)), nil)(t, "Conflict")
}
