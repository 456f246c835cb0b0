package client_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azfake "github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	network "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	networkfake "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8/fake"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/privatedns/armprivatedns"
	dnsfake "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/privatedns/armprivatedns/fake"
	resources "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	resourcesfake "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3/fake"
	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/azure/client"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	_ "github.com/berth-infra/berth/stacks/clouds"
	"github.com/berth-infra/berth/stacks/spec"
)

const (
	group = "/subscriptions/s/resourceGroups/g"
	in    = group + "/providers/Microsoft.Network/"
)

func open(t *testing.T, transport policy.Transporter) azure.Account {
	t.Parallel()
	cloud := client.Cloud{Credential: &azfake.TokenCredential{}, Options: azcore.ClientOptions{Transport: transport, Retry: policy.RetryOptions{MaxRetries: -1}}}
	account, err := cloud.Open(t.Context(), spec.Access{Account: "s", Environment: "public"})
	if err != nil {
		t.Fatal(err)
	}
	return account.(azure.Account)
}

// model decodes what Azure would send, written in YAML.
func model[T any](text string) (value T) {
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		panic(err)
	}
	return value
}

// answer gives the body under a name, or a 404.
func answer[T any](name string, bodies map[string]string) (r azfake.Responder[T], e azfake.ErrorResponder) {
	if body, ok := bodies[name]; ok {
		r.SetResponse(http.StatusOK, model[T](body), nil)
	} else {
		e.SetResponseError(http.StatusNotFound, "ResourceNotFound")
	}
	return r, e
}

func pages[T any](bodies ...string) (r azfake.PagerResponder[T]) {
	for _, body := range bodies {
		r.AddPage(http.StatusOK, model[T](body), nil)
	}
	return r
}

func is[T any](got T, err error) func(*testing.T, T) {
	return func(t *testing.T, want T) {
		t.Helper()
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("error %v\n%s", err, diff)
		}
	}
}

func TestNetworksAndFrontends(t *testing.T) {
	a := open(t, networkfake.NewServerFactoryTransport(&networkfake.ServerFactory{
		VirtualNetworksServer: networkfake.VirtualNetworksServer{
			Get: func(_ context.Context, g, name string, _ *network.VirtualNetworksClientGetOptions) (azfake.Responder[network.VirtualNetworksClientGetResponse], azfake.ErrorResponder) {
				return answer[network.VirtualNetworksClientGetResponse](g+"/"+name, map[string]string{"g/n": `{location: East US, properties: {
					addressSpace: {addressPrefixes: ["fd00::/48", 10.0.0.0/16]}, subnets: [
					{id: a, properties: {addressPrefix: 10.0.0.0/24, privateLinkServiceNetworkPolicies: Disabled}},
					{id: b, properties: {addressPrefixes: [10.0.1.0/24, "fd00::/64"]}}]}}`})
			},
		},
		LoadBalancerFrontendIPConfigurationsServer: networkfake.LoadBalancerFrontendIPConfigurationsServer{
			Get: func(_ context.Context, _, lb, name string, _ *network.LoadBalancerFrontendIPConfigurationsClientGetOptions) (azfake.Responder[network.LoadBalancerFrontendIPConfigurationsClientGetResponse], azfake.ErrorResponder) {
				return answer[network.LoadBalancerFrontendIPConfigurationsClientGetResponse](lb+"/"+name, map[string]string{
					"lb/internal": "properties: {subnet: {id: a}}", "lb/public": "properties: {publicIPAddress: {id: ip}}",
				})
			},
		},
	}))
	is(a.Network(t.Context(), in+"virtualNetworks/n"))(t, &inspect.Network{
		ID: in + "virtualNetworks/n", Owner: "s", Location: "eastus", Ranges: []string{"10.0.0.0/16"},
		Subnets: []inspect.Subnet{{ID: "a", CIDR: "10.0.0.0/24", Linkable: true}, {ID: "b", CIDR: "10.0.1.0/24"}},
	})
	is(a.Network(t.Context(), in+"virtualNetworks/gone"))(t, nil)
	for frontend, want := range map[string]string{"internal": "a", "public": "", "gone": ""} {
		is(a.FrontendSubnet(t.Context(), in+"loadBalancers/lb/frontendIPConfigurations/"+frontend))(t, want)
	}
}

func TestOccupantsAreTheOwnersOfTheirInterfaces(t *testing.T) {
	a := open(t, networkfake.NewServerFactoryTransport(&networkfake.ServerFactory{
		SubnetsServer: networkfake.SubnetsServer{
			Get: func(_ context.Context, _, vnet, name string, _ *network.SubnetsClientGetOptions) (azfake.Responder[network.SubnetsClientGetResponse], azfake.ErrorResponder) {
				return answer[network.SubnetsClientGetResponse](vnet+"/"+name, map[string]string{"n/a": strings.ReplaceAll(`properties: {ipConfigurations: [
					{id: IN/loadBalancers/lb/frontendIPConfigurations/f}, {id: IN/networkInterfaces/vm/ipConfigurations/c},
					{id: IN/networkInterfaces/PE.NIC.1/ipConfigurations/c}]}`, "IN/", in)})
			},
		},
		InterfacesServer: networkfake.InterfacesServer{
			Get: func(_ context.Context, _, name string, _ *network.InterfacesClientGetOptions) (azfake.Responder[network.InterfacesClientGetResponse], azfake.ErrorResponder) {
				return answer[network.InterfacesClientGetResponse](name, map[string]string{"PE.NIC.1": "properties: {privateEndpoint: {id: pe}}"})
			},
		},
	}))
	const subnet = in + "virtualNetworks/n/subnets/a"
	var want []inspect.Occupant
	for _, id := range []string{in + "loadBalancers/lb", in + "networkInterfaces/vm", "pe"} {
		want = append(want, inspect.Occupant{ID: id, Noun: "resource", SubnetID: subnet})
	}
	is(a.Occupants(t.Context(), []string{subnet, subnet + "-gone"}))(t, want)
}

func TestConnections(t *testing.T) {
	connection := func(name, state string) string {
		return "{name: " + name + ", properties: {privateEndpoint: {id: pe-" + name + "}, privateLinkServiceConnectionState: {status: " + state + "}}}"
	}
	set := map[string]string{}
	a := open(t, networkfake.NewServerFactoryTransport(&networkfake.ServerFactory{
		PrivateEndpointsServer: networkfake.PrivateEndpointsServer{
			Get: func(_ context.Context, _, name string, _ *network.PrivateEndpointsClientGetOptions) (azfake.Responder[network.PrivateEndpointsClientGetResponse], azfake.ErrorResponder) {
				body := "properties: {provisioningState: " + name + ", manualPrivateLinkServiceConnections: [" + connection("c", strings.Replace(name, "Failed", "Approved", 1)) + "]}"
				return answer[network.PrivateEndpointsClientGetResponse](name, map[string]string{"Approved": body, "Pending": body, "Failed": body})
			},
		},
		PrivateLinkServicesServer: networkfake.PrivateLinkServicesServer{
			Get: func(_ context.Context, _, name string, _ *network.PrivateLinkServicesClientGetOptions) (azfake.Responder[network.PrivateLinkServicesClientGetResponse], azfake.ErrorResponder) {
				all := connection("a", "Approved") + ", " + connection("b", "Pending") + ", " + connection("c", "Disconnected")
				return answer[network.PrivateLinkServicesClientGetResponse](name, map[string]string{"pls": "properties: {privateEndpointConnections: [" + all + "]}"})
			},
			UpdatePrivateEndpointConnection: func(_ context.Context, _, _, name string, c network.PrivateEndpointConnection, _ *network.PrivateLinkServicesClientUpdatePrivateEndpointConnectionOptions) (azfake.Responder[network.PrivateLinkServicesClientUpdatePrivateEndpointConnectionResponse], azfake.ErrorResponder) {
				set[name] = *c.Properties.PrivateLinkServiceConnectionState.Status
				return answer[network.PrivateLinkServicesClientUpdatePrivateEndpointConnectionResponse](name, map[string]string{name: "{}"})
			},
		},
	}))
	for name, want := range map[string]string{"Approved": inspect.EndpointAvailable, "Pending": "pending", "Failed": "failed", "gone": ""} {
		is(a.EndpointState(t.Context(), in+"privateEndpoints/"+name))(t, want)
	}
	is(a.RejectConnections(t.Context(), in+"privateLinkServices/pls"))(t, []string{"pe-a", "pe-b"})
	is(a.RejectConnections(t.Context(), in+"privateLinkServices/gone"))(t, nil)
	is(set, nil)(t, map[string]string{"a": "Rejected", "b": "Rejected"})
}

func TestPrivateZoneListsEveryPageOfLinks(t *testing.T) {
	a := open(t, dnsfake.NewVirtualNetworkLinksServerTransport(&dnsfake.VirtualNetworkLinksServer{
		NewListPager: func(_, _ string, _ *armprivatedns.VirtualNetworkLinksClientListOptions) azfake.PagerResponder[armprivatedns.VirtualNetworkLinksClientListResponse] {
			return pages[armprivatedns.VirtualNetworkLinksClientListResponse]("value: [{properties: {virtualNetwork: {id: a}}}]", "value: [{properties: {virtualNetwork: {id: b}}}]")
		},
	}))
	is(a.HostedZone(t.Context(), in+"privateDnsZones/Z.example"))(t, &cloud.HostedZone{Name: "z.example", Private: true, VPCIDs: []string{"a", "b"}})
}

func TestContentsListsEveryPage(t *testing.T) {
	a := open(t, resourcesfake.NewServerTransport(&resourcesfake.Server{
		NewListByResourceGroupPager: func(string, *resources.ClientListByResourceGroupOptions) azfake.PagerResponder[resources.ClientListByResourceGroupResponse] {
			return pages[resources.ClientListByResourceGroupResponse]("value: []", "value: [{id: disk, tags: {k: v}}]")
		},
	}))
	is(a.Contents(t.Context(), group))(t, []inspect.Candidate{{ID: "disk", Tags: map[string]string{"k": "v"}}})
}

// wire answers by hand, for what the SDK's fake servers cannot: IDs with slashes, and headers on an error.
type wire func(*http.Request) (code int, body string)

func (w wire) Do(req *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	code, body := w(req)
	recorder.Header().Set("Retry-After", "17")
	recorder.WriteHeader(code)
	_, err := recorder.WriteString(body)
	response := recorder.Result()
	response.Request = req
	return response, err
}

func TestInterruptedCreatesAreProvedByTagsOrValue(t *testing.T) {
	a := open(t, wire(func(req *http.Request) (int, string) {
		body, ok := map[string]string{
			in + "virtualNetworks/n?2023-02-01":                  `{"tags": {"berth-uid": "u", "berth-resource": "x"}}`,
			in + "virtualNetworks/n/subnets/a?2023-02-01":        `{"properties": {"addressPrefix": "10.0.0.0/24", "networkSecurityGroup": {"id": "NSG"}}}`,
			in + "privateDnsZones/z.example/A/*.apps?2020-06-01": `{"properties": {"aRecords": [{"ipv4Address": "10.0.0.9"}]}}`,
			group + "?2022-09-01":                                `{}`,
		}[req.URL.Path+"?"+req.URL.Query().Get("api-version")]
		if !ok {
			return http.StatusNotFound, `{"error": {"code": "ResourceNotFound"}}`
		}
		return http.StatusOK, body
	}))
	inputs := model[azure.Inputs]("{resourceGroupName: g, virtualNetworkName: 'n', subnetName: a, privateZoneName: z.example, relativeRecordSetName: '*.apps'}")
	subnet, record := inputs, inputs
	subnet.Prefix, subnet.Guard.ID = "10.0.0.0/24", "nsg"
	record.ARecords = model[azure.Inputs]("aRecords: [{ipv4Address: 10.0.0.4}]").ARecords
	for typ := range (azure.Cloud{}).Traits().Kinds {
		given := inputs
		if own, ok := map[string]azure.Inputs{azure.TypeSubnet: subnet, azure.TypeRecord: record}[typ]; ok {
			given = own
		}
		given.Scope = group
		create := inspect.Create{Type: typ, Name: "x", UID: "u", Inputs: given}
		ours, others, err := inspect.Find(t.Context(), a, create, nil)
		is([2]int{len(ours), len(others)}, err)(t, map[string][2]int{
			azure.TypeNetwork: {1, 0}, azure.TypeSubnet: {1, 0}, azure.TypeRecord: {0, 1}, azure.TypeGroup: {0, 1},
		}[typ])
	}
	is(a.Exists(t.Context(), group))(t, true)
	is(a.Exists(t.Context(), in+"networkSecurityGroups/gone"))(t, false)
}

func TestRefusalsAreNeverTakenForAbsence(t *testing.T) {
	statuses := map[string]int{"AuthorizationFailed": 403, "SubscriptionNotFound": 404, "TooManyRequests": 429}
	a := open(t, wire(func(req *http.Request) (int, string) {
		code := req.URL.Path[strings.LastIndex(req.URL.Path, "/")+1:]
		return statuses[code], `{"error": {"code": "` + code + `"}}`
	}))
	for code := range statuses {
		_, err := a.Network(t.Context(), in+"virtualNetworks/"+code)
		if refusal, ok := errors.AsType[*inspect.Error](err); !ok || refusal.Code != code || refusal.HTTPStatus != statuses[code] || refusal.RetryAfter != 17*time.Second {
			t.Errorf("%s gave %#v", code, err)
		}
	}
}
