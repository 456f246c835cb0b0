package sim

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/authorization/armauthorization/v2"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"

	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// conform decodes a resource's inputs into the Azure SDK's model of its body, which is generated from
// Azure's REST specification. The SDK passes over a field that it does not know, so that shows as one
// which is lost on the way back out.
func conform(model any, body sandbox.Properties) error {
	t := reflect.TypeOf(model)
	nested, err := nest(map[string]any(body), t)
	if err != nil {
		return err
	}
	decoded := reflect.New(t).Interface()
	if err := json.Unmarshal([]byte(sandbox.Encode(nested)), decoded); err != nil {
		return err
	}
	var again any
	if err := json.Unmarshal([]byte(sandbox.Encode(decoded)), &again); err != nil {
		return err
	}
	if !sandbox.Same(nested, again) {
		return fmt.Errorf("%s knows only %s of %s", t, sandbox.Encode(again), sandbox.Encode(nested))
	}
	return nil
}

// enumerations are the values that the SDK lists for some of its types. It would let any other through.
var enumerations = []any{
	armnetwork.PossibleIPAllocationMethodValues(), armnetwork.PossibleIPVersionValues(), armnetwork.PossibleLoadBalancerSKUNameValues(),
	armnetwork.PossibleNatGatewaySKUNameValues(), armnetwork.PossibleProbeProtocolValues(), armnetwork.PossiblePublicIPAddressSKUNameValues(),
	armnetwork.PossibleTransportProtocolValues(), armnetwork.PossibleVirtualNetworkPrivateEndpointNetworkPoliciesValues(),
	armnetwork.PossibleVirtualNetworkPrivateLinkServiceNetworkPoliciesValues(), armauthorization.PossiblePrincipalTypeValues(),
}

// nest puts back the objects named properties, which Pulumi flattens.
func nest(value any, t reflect.Type) (any, error) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			nested, err := nest(element, t)
			if err != nil {
				return nil, err
			}
			list[i] = nested
		}
		return list, nil
	case map[string]any:
		if t.Kind() == reflect.Struct {
			return nestObject(value, t)
		}
	case string:
		i := slices.IndexFunc(enumerations, func(values any) bool { return reflect.TypeOf(values).Elem() == t })
		if i >= 0 && !strings.Contains(sandbox.Encode(enumerations[i]), sandbox.Encode(value)) {
			return nil, fmt.Errorf("%q is not a %s", value, t)
		}
	}
	return value, nil
}

func nestObject(value map[string]any, t reflect.Type) (any, error) {
	object := map[string]any{}
	flattened := map[string]any{}
	for key, element := range value {
		field, known := t.FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, key) })
		if !known {
			flattened[key] = element
			continue
		}
		nested, err := nest(element, field.Type)
		if err != nil {
			return nil, err
		}
		object[key] = nested
	}
	if len(flattened) == 0 {
		return object, nil
	}
	field, has := t.FieldByName("Properties")
	if !has {
		return nil, fmt.Errorf("%s has no place for %s", t, sandbox.Encode(flattened))
	}
	nested, err := nest(flattened, field.Type)
	if err != nil {
		return nil, err
	}
	object["properties"] = nested
	return object, nil
}
