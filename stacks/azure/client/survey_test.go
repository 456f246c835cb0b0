package client_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	azfake "github.com/Azure/azure-sdk-for-go/sdk/azcore/fake"
	"sigs.k8s.io/yaml"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/azure/client"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

const (
	identity    = group + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/i"
	assignments = "/providers/Microsoft.Authorization/roleAssignments"
	byPrincipal = assignments + " principalId eq 'p'"
	byTag       = " tagName eq 'berth-uid' and tagValue eq 'u'"
)

// canned is Azure as a table. A key is a path, followed by the filter or the page if there is one, and preceded by
// any method but GET. A value is a body in YAML or a status, and "429 " before it throttles the first call. NEXT
// in a body links to the second page. Any other call gets a 404.
type canned struct {
	sync.Mutex
	answers map[string]string
	calls   []string
}

func (c *canned) Do(req *http.Request) (*http.Response, error) {
	c.Lock()
	defer c.Unlock()
	if strings.Contains(req.URL.RawQuery, " ") {
		return nil, errors.New("the query is not escaped: " + req.URL.RawQuery)
	}
	query := req.URL.Query()
	path := strings.Replace(req.URL.Path, "/resourcegroups", "/resourceGroups", 1)
	key := strings.TrimSpace(strings.TrimPrefix(req.Method+" "+path, "GET ") + " " + query.Get("$filter") + query.Get("page"))
	call := key
	if req.Body != nil {
		body, _ := io.ReadAll(req.Body) // It is in memory.
		call += " " + string(body)
	}
	c.calls = append(c.calls, call)
	answer, known := c.answers[key]
	if rest, throttled := strings.CutPrefix(answer, "429 "); throttled {
		c.answers[key] = rest
		answer = "429"
	}
	if !known {
		answer = "404"
	}
	recorder := httptest.NewRecorder()
	if code, err := strconv.Atoi(answer); err == nil {
		recorder.Header().Set("Retry-After-Ms", "20")
		recorder.WriteHeader(code)
		answer = map[int]string{403: "error: {code: AuthorizationFailed}"}[code]
	}
	body, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(answer, "NEXT", "nextLink: 'https://management.azure.com"+path+"?page=2'")))
	recorder.Body.Write(body)
	response := recorder.Result()
	response.Request = req
	return response, err
}

func (c *canned) writes() []string {
	return slices.DeleteFunc(slices.Clone(c.calls), func(call string) bool { return strings.HasPrefix(call, "/") })
}

// surveyed opens a table with the SDK's own policy of retries.
func surveyed(t *testing.T, answers map[string]string) (inspect.Account, *canned) {
	t.Helper()
	served := &canned{answers: answers}
	cloud := client.Cloud{Credential: &azfake.TokenCredential{}, Options: azcore.ClientOptions{Transport: served}}
	account, err := cloud.Open(t.Context(), spec.Access{Account: "s", Environment: "public"})
	if err != nil {
		t.Fatal(err)
	}
	return account, served
}

func wantRefusal(t *testing.T, what string, err error, code string) {
	t.Helper()
	if refusal, ok := errors.AsType[*inspect.Error](err); !ok || refusal.Code != code {
		t.Errorf("%s gave %v, want %s", what, err, code)
	}
}

// ids is a page that lists some IDs.
func ids(list ...string) string { return "value: [{id: " + strings.Join(list, "}, {id: ") + "}]" }

func TestMarkedConfirmsWhatTheListingsShow(t *testing.T) {
	t.Parallel()
	tagged := func(name string) string { return "tags: {Berth-UID: u, berth-resource: " + name + "}" }
	const link = in + "privateDnsZones/z.example/virtualNetworkLinks/l"
	a, served := surveyed(t, map[string]string{
		"/subscriptions/s/resourceGroups" + byTag: ids(group),
		"/subscriptions/s/resources" + byTag:      "{" + ids(in+"natGateways/nat", in+"natGateways/gone", in+"networkInterfaces/pe.nic.1") + ", NEXT}",
		"/subscriptions/s/resources 2":            "429 " + ids(link, in+"natGateways/going", in+"natGateways/retagged", in+"loadBalancers/inherits"),
		group:                                     tagged("network-group"),
		link:                                      tagged("dns-link"),
		in + "natGateways/nat":                    tagged("network-nat"),
		in + "networkInterfaces/pe.nic.1":         tagged("link-endpoint"),
		in + "natGateways/going":                  "{" + tagged("network-nat") + ", properties: {provisioningState: Deleting}}",
		in + "natGateways/retagged":               "tags: {berth-uid: other}",
		in + "loadBalancers/inherits":             tagged("network-group"),
	})
	began := time.Now()
	is(a.Marked(t.Context(), inspect.Mark{UID: "u"}))(t, []inspect.Marked{
		{Type: azure.TypeGroup, Name: "network-group", ID: group, UID: "u"},
		{Type: azure.TypeNAT, Name: "network-nat", ID: in + "natGateways/nat", UID: "u"},
		{Type: azure.TypeZoneLink, Name: "dns-link", ID: link, UID: "u"},
	})
	if waited := time.Since(began); waited < 20*time.Millisecond {
		t.Errorf("it came back after %s, sooner than Azure asked", waited)
	}

	served.answers["/subscriptions/s/resources 2"] = "429"
	_, err := a.Marked(t.Context(), inspect.Mark{UID: "u"})
	wantRefusal(t, "a page that stays throttled", err, "TooManyRequests")
}

func TestMarkedMakesDoWithRightsOnSomeGroups(t *testing.T) {
	t.Parallel()
	a, served := surveyed(t, map[string]string{
		"/subscriptions/s/resourceGroups" + byTag: "value: []",
		"/subscriptions/s/resourceGroups":         ids(group+"-closed", group),
		"/subscriptions/s/resources" + byTag:      "403",
		group + "-closed/resources" + byTag:       "403",
		group + "/resources" + byTag:              ids(in + "natGateways/nat"),
		in + "natGateways/nat":                    "tags: {berth-uid: u, berth-resource: network-nat}",
	})
	is(a.Marked(t.Context(), inspect.Mark{UID: "u"}))(t, []inspect.Marked{{Type: azure.TypeNAT, Name: "network-nat", ID: in + "natGateways/nat", UID: "u"}})
	for _, denied := range []string{in + "natGateways/nat", group + "/resources" + byTag, "/subscriptions/s/resourceGroups"} {
		served.answers[denied] = "403"
		_, err := a.Marked(t.Context(), inspect.Mark{UID: "u"})
		wantRefusal(t, denied, err, "AuthorizationFailed")
	}
}

func assignment(scope, principal string) string {
	return "{id: " + scope + assignments + "/a, properties: {principalId: " + principal + ", roleDefinitionId: /providers/Microsoft.Authorization/roleDefinitions/owner}}"
}

func TestAnIdentitysGrantsAreFoundInEverySubscription(t *testing.T) {
	t.Parallel()
	const credentials, root, elsewhere = identity + "/federatedIdentityCredentials", "/providers/Microsoft.Management/managementGroups/m", "/subscriptions/t/resourceGroups/h"
	a, served := surveyed(t, map[string]string{
		identity:                                "properties: {principalId: p}",
		credentials:                             "{value: [{name: a, properties: {issuer: 'https://a', subject: one}}], NEXT}",
		credentials + " 2":                      "429 value: [{name: b, properties: {issuer: 'https://b', subject: two}}]",
		"/subscriptions":                        "{" + ids("/subscriptions/closed", "/subscriptions/s") + ", NEXT}",
		"/subscriptions 2":                      ids("/subscriptions/t"),
		"/subscriptions/s" + byPrincipal:        "{value: [" + assignment(root, "p") + ", " + assignment(in+"natGateways/n", "someone") + "], NEXT}",
		"/subscriptions/s" + assignments + " 2": "value: [" + assignment(group, "P") + "]",
		"/subscriptions/closed" + byPrincipal:   "403",
		"/subscriptions/closed/resourceGroups":  "403",
		"/subscriptions/t" + byPrincipal:        "403",
		"/subscriptions/t/resourceGroups":       ids(elsewhere),
		elsewhere + byPrincipal:                 "value: [" + assignment(root, "p") + ", " + assignment(elsewhere, "p") + "]",
		"DELETE " + credentials + "/b":          "200",
		"DELETE " + root + assignments + "/a":   "204",
	})
	want := []inspect.Attachment{
		{Type: azure.TypeCredential, ID: credentials + "/a", Noun: "federated credential", Label: "one of https://a", Trusts: true},
		{Type: azure.TypeCredential, ID: credentials + "/b", Noun: "federated credential", Label: "two of https://b", Trusts: true},
	}
	for _, scope := range []string{root, group, elsewhere} {
		want = append(want, inspect.Attachment{Type: azure.TypeAssignment, ID: scope + assignments + "/a", Noun: "role assignment", Label: "owner on " + scope})
	}
	host := cloud.Resource{Type: azure.TypeIdentity, ID: identity}
	is(a.Grants(t.Context(), host))(t, want)
	is(a.Grants(t.Context(), cloud.Resource{Type: host.Type, ID: identity + "-gone", PrincipalID: "p"}))(t, nil)

	// The first and the last are gone already.
	for _, grant := range want[:4] {
		is(0, a.Detach(t.Context(), host, grant))(t, 0)
	}
	is(served.writes(), nil)(t, []string{"DELETE " + want[0].ID, "DELETE " + want[1].ID, "DELETE " + want[2].ID, "DELETE " + want[3].ID})
	served.answers["DELETE "+want[2].ID] = "403"
	wantRefusal(t, "a denied removal", a.Detach(t.Context(), host, want[2]), "AuthorizationFailed")

	// Another group of the subscription answers, but the identity's own does not.
	served.answers["/subscriptions/s"+byPrincipal] = "403"
	served.answers["/subscriptions/s/resourceGroups"] = ids(group+"2", group)
	served.answers[group+"2"+byPrincipal] = "value: []"
	served.answers[group+byPrincipal] = "403"
	_, err := a.Grants(t.Context(), host)
	wantRefusal(t, "a denied listing", err, "AuthorizationFailed")
}

func TestDetachRejectsOneConnection(t *testing.T) {
	t.Parallel()
	const service, endpoints = in + "privateLinkServices/pls", "/subscriptions/T/resourceGroups/h/providers/Microsoft.Network/privateEndpoints/"
	connection := func(state string) string {
		return "{name: c-" + state + ", properties: {privateEndpoint: {id: " + endpoints + state + "}, privateLinkServiceConnectionState: {status: " + state + "}}}"
	}
	a, served := surveyed(t, map[string]string{
		service: "properties: {privateEndpointConnections: [" + connection("Approved") + ", " + connection("Pending") + ", " + connection("Rejected") + "]}",
		"PUT " + service + "/privateEndpointConnections/c-Pending": "{}",
	})
	var want []inspect.Attachment
	for _, state := range []string{"Approved", "Pending"} {
		want = append(want, inspect.Attachment{Type: azure.TypeEndpoint, ID: endpoints + state, Noun: "connection", Label: endpoints + state, Consumer: "t"})
	}
	host := cloud.Resource{Type: azure.TypeService, ID: service}
	is(a.Grants(t.Context(), host))(t, want)
	is(0, a.Detach(t.Context(), host, want[1]))(t, 0)
	is(0, a.Detach(t.Context(), host, azure.Connection(endpoints+"Rejected")))(t, 0)
	is(served.writes(), nil)(t, []string{"PUT " + service + `/privateEndpointConnections/c-Pending {"name":"c-Pending","properties":{` +
		`"privateLinkServiceConnectionState":{"description":"The subscription is not allowed to connect.","status":"Rejected"}}}`})
}

func TestDependents(t *testing.T) {
	t.Parallel()
	const (
		zone, network, guard = in + "privateDnsZones/z.example", in + "virtualNetworks/n", in + "networkSecurityGroups/nsg"
		gateway, balancer    = in + "natGateways/nat", in + "loadBalancers/lb"
		disks, vault         = group + "/providers/Microsoft.Compute/disks/", group + "/providers/Microsoft.KeyVault/vaults/v"
		services             = "/subscriptions/s/providers/Microsoft.Network/privateLinkServices"
	)
	over := func(name, balancer string) string {
		return "{id: " + in + "privateLinkServices/" + name + ", properties: {loadBalancerFrontendIpConfigurations: [{id: " + balancer + "/frontendIPConfigurations/f}]}}"
	}
	a, served := surveyed(t, map[string]string{
		zone + "/ALL":                 "{value: [{name: '@', type: Microsoft.Network/privateDnsZones/SOA}, {name: api, type: Microsoft.Network/privateDnsZones/A}], NEXT}",
		zone + "/ALL 2":               "429 value: [{name: '@', type: Microsoft.Network/privateDnsZones/TXT}]",
		zone + "/virtualNetworkLinks": "value: [{name: l}]",
		network:                       "properties: {subnets: [{name: a}], virtualNetworkPeerings: [{name: p}]}",
		guard: "properties: {securityRules: [{name: k8s-azure-lb_r}], defaultSecurityRules: [{name: DenyAllInBound}], subnets: [{id: " + network + "/subnets/a}], " +
			"networkInterfaces: [{id: " + in + "networkInterfaces/vm}]}",
		gateway:                "properties: {subnets: [{id: " + network + "/subnets/a}]}",
		services:               "{value: [" + over("other", balancer+"2") + "], NEXT}",
		services + " 2":        "value: [" + over("pls", strings.ToUpper(balancer)) + "]",
		group + "/resources":   "{" + ids(disks+"d", disks+"gone", vault, gateway) + ", NEXT}",
		group + "/resources 2": ids(in+"networkInterfaces/vm", in+"networkInterfaces/pe", in+"networkInterfaces/pls", in+"loadBalancers/gone"),
		"/subscriptions/s/providers/microsoft.compute":  "resourceTypes: [{resourceType: disks, apiVersions: ['2025-01-01-preview', '2024-03-02']}]",
		"/subscriptions/s/providers/microsoft.keyvault": "403",
		disks + "d":                  "{}",
		in + "networkInterfaces/vm":  "properties: {virtualMachine: {id: vm}}",
		in + "networkInterfaces/pe":  "properties: {privateEndpoint: {id: pe}}",
		in + "networkInterfaces/pls": "properties: {privateLinkService: {id: pls}}",
	})
	for _, c := range []struct {
		typ, id, firstCall string
		want               []string
	}{
		{azure.TypeZone, zone, zone + "/ALL", []string{
			"DNS record " + zone + "/A/api contained", "DNS record " + zone + "/TXT/@ contained", "DNS zone link " + zone + "/virtualNetworkLinks/l",
		}},
		{azure.TypeNetwork, network, network, []string{"subnet " + network + "/subnets/a contained", "peering " + network + "/virtualNetworkPeerings/p contained"}},
		{azure.TypeSecurityGroup, guard, guard, []string{
			"security rule " + guard + "/securityRules/k8s-azure-lb_r contained rule", "subnet " + network + "/subnets/a", "network interface " + in + "networkInterfaces/vm",
		}},
		{azure.TypeGroup, group, group + "/resources", []string{
			"disk " + disks + "d contained", "resource " + vault + " contained", "NAT gateway " + gateway + " contained",
			"network interface " + in + "networkInterfaces/vm contained",
		}},
		{azure.TypeNAT, gateway, gateway, []string{"subnet " + network + "/subnets/a"}},
		{azure.TypeLoadBalancer, balancer, services, []string{"Private Link service " + in + "privateLinkServices/pls"}},
	} {
		found, err := a.Dependents(t.Context(), cloud.Resource{Type: c.typ, ID: c.id})
		var got []string
		for _, d := range found {
			got = append(got, d.Noun+" "+d.ID+map[bool]string{true: " contained"}[d.Contained]+map[bool]string{true: " rule"}[d.Rule])
		}
		is(got, err)(t, c.want)
		is(a.Dependents(t.Context(), cloud.Resource{Type: c.typ, ID: c.id + "-gone"}))(t, nil)
		served.answers[c.firstCall] = "403"
		_, err = a.Dependents(t.Context(), cloud.Resource{Type: c.typ, ID: c.id})
		wantRefusal(t, c.firstCall, err, "AuthorizationFailed")
	}

	served.calls = nil
	is(a.Dependents(t.Context(), cloud.Resource{Type: azure.TypeRecord, ID: zone + "/A/api"}))(t, nil)
	is(a.Grants(t.Context(), cloud.Resource{Type: azure.TypeZone, ID: zone}))(t, nil)
	is(served.calls, nil)(t, nil)
}

func TestOccupantsIncludeInjectedServices(t *testing.T) {
	t.Parallel()
	const subnet = in + "virtualNetworks/n/subnets/a"
	a, _ := surveyed(t, map[string]string{subnet: "properties: {serviceAssociationLinks: [{id: link, properties: {link: plan}}], " +
		"applicationGatewayIPConfigurations: [{id: /gateway/gatewayIPConfigurations/c}]}"})
	is(a.Occupants(t.Context(), []string{subnet}))(t, []inspect.Occupant{
		{ID: "plan", Noun: "resource", SubnetID: subnet}, {ID: "/gateway", Noun: "resource", SubnetID: subnet},
	})
}

func TestFactsOfFitness(t *testing.T) {
	t.Parallel()
	const (
		network, named = in + "virtualNetworks/n", "/resources resourceType eq 'Microsoft.Network/privateDnsZones' and name eq 'z.example'"
		near, far      = in + "privateDnsZones/z.example", "/subscriptions/t/resourceGroups/dns/providers/Microsoft.Network/privateDnsZones/z.example"
	)
	account, _ := surveyed(t, map[string]string{
		in + "loadBalancers/basic": "sku: {name: Basic}",
		in + "loadBalancers/lb": `{sku: {name: Standard}, properties: {backendAddressPools: [
			{name: nic, properties: {loadBalancerBackendAddresses: [{properties: {ipAddress: 10.0.0.4, networkInterfaceIPConfiguration: {id: c}}}]}},
			{name: ip, properties: {loadBalancerBackendAddresses: [{properties: {ipAddress: 10.0.0.5}}]}}]}}`,
		in + "networkSecurityGroups/nsg": "location: West US",
		network:                          "properties: {subnets: [{id: a}, {id: b, properties: {delegations: [{properties: {serviceName: Microsoft.Web/serverFarms}}]}}]}",
		"/subscriptions":                 ids("/subscriptions/s", "/subscriptions/t"),
		"/subscriptions/s" + named:       ids(near),
		"/subscriptions/t" + named:       ids(far),
		near + "/virtualNetworkLinks":    "value: [{properties: {virtualNetwork: {id: " + network + "2}}}]",
		far + "/virtualNetworkLinks":     "value: [{properties: {virtualNetwork: {id: " + strings.ToUpper(network) + "}}}]",
	})
	a := account.(azure.Fitness)
	is(a.Balancer(t.Context(), in+"loadBalancers/basic"))(t, &azure.Balancer{Basic: true, Pools: []string{}})
	is(a.Balancer(t.Context(), in+"loadBalancers/lb"))(t, &azure.Balancer{Pools: []string{"nic", "ip"}, PoolsByAddress: []string{"ip"}})
	is(a.Balancer(t.Context(), in+"loadBalancers/gone"))(t, nil)
	is(a.SecurityGroupLocation(t.Context(), in+"networkSecurityGroups/nsg"))(t, "westus")
	is(a.Delegations(t.Context(), network))(t, []azure.Delegation{{Subnet: "b", Service: "Microsoft.Web/serverFarms"}})
	is(a.LinkedZones(t.Context(), network, "z.example"))(t, []arm.ID{far})
}
