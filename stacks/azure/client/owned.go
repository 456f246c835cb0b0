package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

var _ inspect.Owned = (*subscription)(nil)

// payload is the body of a GET, or nil. It is read once in a batch for each identity, since each sees other resources.
func (s *subscription) payload(ctx context.Context, id arm.ID, version string) ([]byte, error) {
	return inspect.Shared(ctx, s.key(strings.ToLower(string(id)), version), func() ([]byte, error) {
		var response *http.Response
		found, err := s.get(policy.WithCaptureResponse(ctx, &response), id, version)
		if found == nil || err != nil {
			return nil, err
		}
		return runtime.Payload(response)
	})
}

func (s *subscription) Snapshot(ctx context.Context, resources []inspect.Stored) ([]string, error) {
	return azure.Snapshot(ctx, s, resources)
}

// Describe reads with the API version that the provider writes with. It decodes the response's own body,
// because the SDK's generic model has no place for some fields, such as zones.
func (s *subscription) Describe(ctx context.Context, resource cloud.Resource) (*inspect.Description, error) {
	version := cmp.Or(versions[resource.Type], networkVersion)
	if resource.IsSubnet() {
		version = subnetVersion
	}
	payload, err := s.payload(ctx, arm.ID(resource.ID), version)
	if payload == nil || err != nil {
		return nil, err
	}
	var body map[string]any
	var found armresources.GenericResource
	if err := errors.Join(json.Unmarshal(payload, &body), json.Unmarshal(payload, &found)); err != nil {
		return nil, fmt.Errorf("decoding %s: %w", resource.ID, err)
	}
	properties, _ := body["properties"].(map[string]any)
	state, _ := properties["provisioningState"].(string)
	flat := flatten(body)
	// A subnet's one block comes back as a list once someone has written the block as a list.
	if blocks, _ := flat["addressPrefixes"].([]any); len(blocks) == 1 {
		flat["addressPrefix"] = blocks[0]
		delete(flat, "addressPrefixes")
	}
	return &inspect.Description{Tags: texts(found.Tags), Health: azure.HealthOf(state), Properties: flat}, nil
}

// flatten gives an object the provider's shape, without nulls and without the fields that change on their own.
func flatten(object map[string]any) map[string]any {
	flat := map[string]any{}
	if properties, ok := object["properties"].(map[string]any); ok {
		flat = flatten(properties)
	}
	for name, value := range object {
		switch {
		case value == nil, name == "properties", name == "etag", name == "provisioningState":
		case name == "tags", name == "metadata":
			flat[name] = value // Users choose these keys.
		default:
			flat[name] = flattenValue(value)
		}
	}
	return flat
}

func flattenValue(value any) any {
	switch value := value.(type) {
	case map[string]any:
		return flatten(value)
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = flattenValue(element)
		}
		return list
	}
	return value
}
