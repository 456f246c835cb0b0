package client

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// Marked reads each resource that Azure lists under the tag, because a listing by tag has no tags in it, and lags.
func (s *subscription) Marked(ctx context.Context, mark inspect.Mark) ([]inspect.Marked, error) {
	scope := subscriptionScope(s.id)
	filter := "tagName eq " + quoted(tags.KeyUID)
	if mark.UID != "" {
		filter += " and tagValue eq " + quoted(mark.UID)
	}
	groups, err := s.groups(ctx, scope, &filter)
	if err != nil {
		return nil, fmt.Errorf("listing resource groups by tag: %w", err)
	}
	resources, err := throughout(ctx, s, scope, func(ctx context.Context, scope arm.ID) ([]arm.ID, error) {
		return s.resources(ctx, scope, &filter)
	})
	if err != nil {
		return nil, fmt.Errorf("listing resources by tag: %w", err)
	}
	return forEach(ctx, append(groups, resources...), func(ctx context.Context, id arm.ID) ([]inspect.Marked, error) {
		typ := azure.TypeOfID(id)
		if _, declared := cloud.LookupKind(typ); !declared {
			return nil, nil
		}
		payload, err := s.payload(ctx, id, cmp.Or(versions[typ], networkVersion))
		if payload == nil || err != nil {
			return nil, err
		}
		var found armresources.GenericResource
		if err := json.Unmarshal(payload, &found); err != nil {
			return nil, fmt.Errorf("decoding %s: %w", id, err)
		}
		marked, ok := azure.MarkOn(id, texts(found.Tags), mark)
		if !ok || deleting(found.Properties) {
			return nil, nil
		}
		return []inspect.Marked{marked}, nil
	})
}

// property is one of the properties of a resource of any type, or nil.
func property(properties any, name string) any {
	object, _ := properties.(map[string]any)
	return object[name]
}

func deleting(properties any) bool {
	state, _ := property(properties, "provisioningState").(string)
	return strings.EqualFold(state, "Deleting")
}
