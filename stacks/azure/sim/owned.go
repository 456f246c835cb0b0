package sim

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

var _ inspect.Owned = subscription{}

// Describe is a GET. It reads a subnet through the newer API version, whichever token the subnet has.
func (s subscription) Describe(ctx context.Context, resource cloud.Resource) (*inspect.Description, error) {
	api, err := apiOfToken(resource.Type)
	if err != nil {
		return nil, err
	}
	api.newer = nil
	body, err := s.cloud.get(ctx, api, resource.ID)
	if body == nil || err != nil {
		return nil, err
	}
	description := &inspect.Description{Tags: body.Tags(), Health: azure.HealthOf(body.Text(provisioningState))}
	for _, name := range bookkeeping {
		delete(body, name)
	}
	description.Properties = without(body, bookkeeping)
	return description, nil
}

// Retag follows "Tags - Update At Scope" in Azure's REST reference: Delete takes a tag only if its value
// is the one given, and Merge overwrites a tag whose name differs only in letter case.
func (s subscription) Retag(ctx context.Context, resource cloud.Resource, wanted inspect.TagChange) error {
	api, err := apiOfToken(resource.Type)
	if err != nil || len(wanted.Remove)+len(wanted.Set) == 0 {
		return err
	}
	return s.cloud.onStored(ctx, sandbox.OpUpdate, api.typ, resource.ID, func(t *tx, r *sandbox.Resource) error {
		if r == nil {
			return reject("ResourceNotFound", "%s was not found", resource.ID)
		}
		c := &change{tx: t, Resource: r, old: r.Properties.Clone()}
		for key, value := range wanted.Remove {
			if held := spellingOf(r, key); r.Properties.Tags()[held] == value {
				r.Properties.Put("tags."+held, nil)
			}
		}
		for key, value := range wanted.Set {
			r.Properties.Put("tags."+spellingOf(r, key), value)
		}
		if err := c.checkTags(api.kind); err != nil {
			return err
		}
		t.Save(r)
		t.Log(sandbox.OpUpdate, r, s.principal)
		return nil
	})
}

// spellingOf is a tag's name as the resource has it, if it has that tag.
func spellingOf(r *sandbox.Resource, key string) string {
	for _, held := range slices.Sorted(maps.Keys(r.Properties.Tags())) {
		if strings.EqualFold(held, key) {
			return held
		}
	}
	return key
}

func (s subscription) Snapshot(ctx context.Context, resources []inspect.Stored) ([]string, error) {
	return azure.Snapshot(ctx, s, resources)
}
