package sim

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// provisioningState is the property that tells how the last write went. A resource that lacks it has succeeded.
const (
	provisioningState = "provisioningState"
	stateSucceeded    = "Succeeded"
	stateFailed       = "Failed"
)

// subResources are the lists whose elements have IDs of their own, beneath their holder's.
var subResources = []string{
	"backendAddressPools", "delegations", "frontendIPConfigurations", "inboundNatPools", "inboundNatRules", "ipConfigurations", "loadBalancingRules",
	"manualPrivateLinkServiceConnections", "outboundRules", "probes", "securityRules", "virtualNetworkPeerings",
}

// get is a GET, subject to read faults. It returns nil for a 404.
func (c *backend) get(ctx context.Context, api versionedKind, id string) (body sandbox.Properties, err error) {
	err = c.onStored(ctx, sandbox.OpRead, api.typ, id, func(t *tx, r *sandbox.Resource) error {
		if r != nil {
			body = t.show(api, r)
		}
		return nil
	})
	if refusal, refused := errors.AsType[*armError](err); refused && refusal.status == http.StatusNotFound {
		return nil, nil
	}
	return body, err
}

// show is the body of a GET in the provider's shape. It follows the examples in Azure's REST specification:
// the parts of the path are no properties, and a list of sub-resources is there even when it is empty.
func (t *tx) show(api versionedKind, r *sandbox.Resource) sandbox.Properties {
	body := r.Properties.Clone()
	for _, name := range slices.Concat(api.pathInputs(), api.newer) {
		if name != "scope" {
			delete(body, name)
		}
	}
	body["id"] = r.ID
	if api.polled {
		body[provisioningState] = cmp.Or(body.Text(provisioningState), stateSucceeded)
	}
	for _, list := range api.absentLists(body) {
		body[list] = []any{}
	}
	for _, list := range subResources {
		for _, element := range objects(body[list]) {
			if element["id"] == nil && element.Text("name") != "" {
				element["id"] = string(arm.ID(r.ID).Child(list, element.Text("name")))
			}
		}
	}
	switch r.Type {
	case typeNetwork:
		t.showSubnets(r, body)
	case typeAddress:
		if gateway := sandbox.First(t.users(r.ID), func(user *sandbox.Resource) bool { return user.Type == typeNAT }); gateway != nil {
			body["natGateway"] = map[string]any{"id": gateway.ID}
		}
	case typeEndpoint:
		showConnection(body)
	}
	return body
}

func (t *tx) subnetsOf(network string) []*sandbox.Resource {
	return slices.DeleteFunc(t.within(network), func(r *sandbox.Resource) bool { return r.Type != typeSubnet })
}

// inlineSubnets is how a network's own API version shows and writes its subnets.
func inlineSubnets() versionedKind {
	return versionedKind{kind: kinds[typeSubnet], typ: typeSubnet, newer: []string{outboundAccess}}
}

func (t *tx) showSubnets(network *sandbox.Resource, body sandbox.Properties) {
	list, _ := body["subnets"].([]any)
	for _, subnet := range t.subnetsOf(network.ID) {
		list = append(list, map[string]any(t.show(inlineSubnets(), subnet)))
	}
	body["subnets"] = list
}

// connectionState is where a GET of an endpoint tells what the sandbox stores as state.
const connectionState = "privateLinkServiceConnectionState"

func showConnection(body sandbox.Properties) {
	for _, connection := range objects(body["manualPrivateLinkServiceConnections"]) {
		state, _ := connection[connectionState].(map[string]any)
		if state == nil {
			connection[connectionState] = map[string]any{"status": body.Text("state"), "description": body.Text("state"), "actionsRequired": "None"}
		}
	}
	if id := body.Joined(endpointSubnet); id != "" {
		body["subnet"] = map[string]any{"id": id} // Azure keeps only the ID of a reference.
	}
	for _, private := range []string{"state", "connectedTo", interfaceAddress} {
		delete(body, private)
	}
}

// objects are the elements of a list that are objects. They are not copies.
func objects(list any) []sandbox.Properties {
	var found []sandbox.Properties
	elements, _ := list.([]any)
	for _, element := range elements {
		if object, ok := element.(map[string]any); ok {
			found = append(found, object)
		}
	}
	return found
}

// named is the element of a list that has a name, in any letter case, or nil.
func named(list any, name string) sandbox.Properties {
	for _, element := range objects(list) {
		if name != "" && strings.EqualFold(element.Text("name"), name) {
			return element
		}
	}
	return nil
}
