package sim

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"sigs.k8s.io/yaml"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec"
)

// world is a group with a network and a subnet, and a stand-in for the engine's state. Properties are
// in YAML's flow style, in which NET/ stands for the start of the ID of a network resource.
type world struct {
	*sandbox.Cloud
	t               *testing.T
	provider        *provider
	network, subnet *stateEntry
}

type stateEntry struct {
	token, id       string
	inputs, outputs sandbox.Properties
}

func (e *stateEntry) urn() string { return "urn:pulumi:s::p::" + e.token + "::r" }

const networkIDs = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/"

func newWorld(t *testing.T) *world {
	t.Parallel()
	box, err := sandbox.Open(t.Context(), t.TempDir(), []sandbox.Simulation{Simulation{}})
	wantCode(t, err, "")
	t.Cleanup(func() { wantCode(t, box.Close(), "") })
	api, err := box.API(Simulation{}.Profile().Plugin.Name)
	wantCode(t, err, "")
	w := &world{Cloud: box, t: t, provider: newProvider(api)}
	w.provider.who = callerOf(spec.Access{Account: "s", Region: "eastus"})
	w.make(typeGroup, "")
	w.network = w.make(typeNetwork, "virtualNetworkName: net, addressSpace: {addressPrefixes: [10.0.0.0/16]}")
	w.subnet = w.make(typeSubnet2023, "virtualNetworkName: net, subnetName: a, addressPrefix: 10.0.0.0/24, defaultOutboundAccess: false, privateLinkServiceNetworkPolicies: Disabled")
	return w
}

func (w *world) parse(text string) (p sandbox.Properties) {
	w.t.Helper()
	wantCode(w.t, yaml.Unmarshal([]byte("{"+strings.ReplaceAll(text, "NET/", networkIDs)+"}"), &p), "")
	return p
}

func (w *world) try(token, text string) (*stateEntry, error) {
	e := &stateEntry{token: token, inputs: w.parse("resourceGroupName: g, location: eastus, " + text)}
	if storedType(token) == typeSubnet {
		delete(e.inputs, "location")
	}
	made, err := w.provider.Create(w.t.Context(), &rpc.CreateRequest{Urn: e.urn(), Properties: wire(e.inputs)})
	e.id = made.GetId()
	e.outputs = sandbox.PropertiesOf(made.GetProperties())
	return e, err
}

func (w *world) make(token, text string) *stateEntry {
	w.t.Helper()
	e, err := w.try(token, text)
	wantCode(w.t, err, "")
	return e
}

// with is an entry's inputs with some laid over them.
func (w *world) with(e *stateEntry, text string) sandbox.Properties {
	inputs := e.inputs.Clone()
	maps.Copy(inputs, w.parse(text))
	return inputs
}

func (w *world) update(e *stateEntry, inputs sandbox.Properties) error {
	updated, err := w.provider.Update(w.t.Context(), &rpc.UpdateRequest{Urn: e.urn(), Id: e.id, Olds: wire(e.outputs), News: wire(inputs)})
	if err == nil {
		e.inputs = inputs
		e.outputs = sandbox.PropertiesOf(updated.GetProperties())
	}
	return err
}

func (w *world) refresh(e *stateEntry) {
	w.t.Helper()
	request := &rpc.ReadRequest{Urn: e.urn(), Id: e.id, Properties: wire(e.outputs)}
	if e.inputs != nil {
		request.Inputs = wire(e.inputs)
	}
	read, err := w.provider.Read(w.t.Context(), request)
	wantCode(w.t, err, "")
	e.inputs = sandbox.PropertiesOf(read.GetInputs())
	e.outputs = sandbox.PropertiesOf(read.GetProperties())
}

func (w *world) set(e *stateEntry, text string) {
	w.t.Helper()
	wantCode(w.t, w.Set(w.t.Context(), e.id, w.parse(text)), "")
}

// stored is what `sandbox ls` shows of a resource, or nil.
func (w *world) stored(id string) sandbox.Properties {
	w.t.Helper()
	list, err := w.List(w.t.Context())
	wantCode(w.t, err, "")
	for _, r := range list {
		if r.ID == id {
			return r.Properties
		}
	}
	return nil
}

// has asserts some of a set of properties. A null stands for one that is absent.
func (w *world) has(what string, got sandbox.Properties, text string) {
	w.t.Helper()
	for name, want := range w.parse(text) {
		if diff := cmp.Diff(want, got[name]); diff != "" {
			w.t.Errorf("%s of %s:\n%s", name, what, diff)
		}
	}
}

func (w *world) direct() subscription {
	return subscription{cloud: w.provider.cloud, caller: w.provider.who}
}

func (w *world) describe(e *stateEntry) *inspect.Description {
	w.t.Helper()
	description, err := w.direct().Describe(w.t.Context(), cloud.Resource{Type: e.token, ID: e.id})
	wantCode(w.t, err, "")
	return description
}

func (w *world) fault(f sandbox.Fault) {
	w.t.Helper()
	f.Times = 1
	wantCode(w.t, w.AddFault(w.t.Context(), f), "")
}

func (w *world) balancer() *stateEntry {
	return w.make(typeLoadBalancer, `loadBalancerName: lb, sku: {name: Standard}, backendAddressPools: [{name: p}],
		frontendIPConfigurations: [{name: f, subnet: {id: NET/virtualNetworks/net/subnets/a}}]`)
}

func (w *world) endpoint() *stateEntry {
	w.balancer()
	w.make(typeService, `serviceName: pls, loadBalancerFrontendIpConfigurations: [{id: NET/loadBalancers/lb/frontendIPConfigurations/f}],
		ipConfigurations: [{name: nat, subnet: {id: NET/virtualNetworks/net/subnets/a}}]`)
	return w.make(typeEndpoint, `privateEndpointName: pe, subnet: {id: NET/virtualNetworks/net/subnets/a},
		manualPrivateLinkServiceConnections: [{name: c, privateLinkServiceId: NET/privateLinkServices/pls}]`)
}

// wantCode takes the empty code for success.
func wantCode(t *testing.T, err error, code string) {
	t.Helper()
	if refusal, ok := errors.AsType[*inspect.Error](err); ok && refusal.Code != code || !ok && (err != nil || code != "") {
		t.Fatalf("got %v; want %q", err, code)
	}
}
