package sandbox

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
)

// provisioningState is the property that tells how the last write went. A resource that lacks it has succeeded.
const provisioningState, stateSucceeded, stateFailed = "provisioningState", "Succeeded", "Failed"

// subResources are the lists whose elements have IDs of their own, beneath their holder's.
var subResources = []string{
	"backendAddressPools", "delegations", "frontendIPConfigurations", "inboundNatPools", "inboundNatRules", "ipConfigurations", "loadBalancingRules",
	"manualPrivateLinkServiceConnections", "outboundRules", "probes", "securityRules", "virtualNetworkPeerings",
}

// get is a GET, subject to read faults. It returns nil for a 404.
func (c *Cloud) get(ctx context.Context, who caller, api azureAPI, id string) (body Properties, err error) {
	err = c.onStored(ctx, who, OpRead, api.typ, id, func(t *tx, r *Resource) error {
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
func (t *tx) show(api azureAPI, r *Resource) Properties {
	body := r.Properties.clone()
	for _, name := range slices.Concat(api.pathInputs(), api.newer) {
		if name != "scope" {
			delete(body, name)
		}
	}
	body["id"] = r.ID
	if api.arm.polled {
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
	case azureNetwork:
		t.showSubnets(r, body)
	case azureAddress:
		if gateway := first(t.users(r.ID), func(user *Resource) bool { return user.Type == azureNAT }); gateway != nil {
			body["natGateway"] = map[string]any{"id": gateway.ID}
		}
	case azureEndpoint:
		showConnection(body)
	}
	return body
}

func (t *tx) subnetsOf(network string) []*Resource {
	return slices.DeleteFunc(t.within(network), func(r *Resource) bool { return r.Type != azureSubnet })
}

// inlineSubnets is how a network's own API version shows and writes its subnets.
func inlineSubnets() azureAPI {
	return azureAPI{kind: kinds[azureSubnet], typ: azureSubnet, newer: []string{outboundAccess}}
}

func (t *tx) showSubnets(network *Resource, body Properties) {
	list, _ := body["subnets"].([]any)
	for _, subnet := range t.subnetsOf(network.ID) {
		list = append(list, map[string]any(t.show(inlineSubnets(), subnet)))
	}
	body["subnets"] = list
}

// connectionState is where a GET of an endpoint tells what the sandbox stores as state.
const connectionState = "privateLinkServiceConnectionState"

func showConnection(body Properties) {
	for _, connection := range objects(body["manualPrivateLinkServiceConnections"]) {
		state, _ := connection[connectionState].(map[string]any)
		if state == nil {
			connection[connectionState] = map[string]any{"status": body.Text("state"), "description": body.Text("state"), "actionsRequired": "None"}
		}
	}
	if id := body.one(endpointSubnet); id != "" {
		body["subnet"] = map[string]any{"id": id} // Azure keeps only the ID of a reference.
	}
	for _, private := range []string{"state", "connectedTo", interfaceAddress} {
		delete(body, private)
	}
}

// objects are the elements of a list that are objects. They are not copies.
func objects(list any) []Properties {
	var found []Properties
	elements, _ := list.([]any)
	for _, element := range elements {
		if object, ok := element.(map[string]any); ok {
			found = append(found, object)
		}
	}
	return found
}

// named is the element of a list that has a name, in any letter case, or nil.
func named(list any, name string) Properties {
	for _, element := range objects(list) {
		if name != "" && strings.EqualFold(element.Text("name"), name) {
			return element
		}
	}
	return nil
}
