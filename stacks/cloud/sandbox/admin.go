package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The methods here act behind berth's back. Faults do not apply to them, and they are not logged as calls.

// List returns every resource, oldest first.
func (c *Cloud) List(ctx context.Context) ([]Resource, error) {
	return readAll[Resource](ctx, c, `SELECT doc FROM resources ORDER BY seq`)
}

// Calls returns every write so far, in order.
func (c *Cloud) Calls(ctx context.Context) ([]Call, error) {
	return readAll[Call](ctx, c, `SELECT doc FROM calls ORDER BY seq`)
}

func readAll[T any](ctx context.Context, c *Cloud, query string) ([]T, error) {
	var list []T
	err := c.atomically(ctx, func(t *Tx) error {
		list = documents[T](t, query)
		return nil
	})
	return list, err
}

// Add makes a resource as if someone else had. The resource may lack properties that a provider would require.
func (c *Cloud) Add(ctx context.Context, r Resource) (Resource, error) {
	api, err := c.apiOfType(r.Type)
	if err != nil {
		return r, err
	}
	r.Type = api.profile.storedType(r.Type)
	r.Properties = r.Properties.Clone()
	err = api.Atomically(ctx, func(t *Tx) error { return api.simulation.Add(t, &r) })
	return r, err
}

// Set changes properties. A key such as tags.team changes one entry of a map, and a nil value removes.
func (c *Cloud) Set(ctx context.Context, id string, values map[string]any) error {
	return c.atomically(ctx, func(t *Tx) error {
		r, _, err := c.findOne(t, id)
		if err != nil {
			return err
		}
		for _, path := range slices.Sorted(maps.Keys(values)) {
			r.Properties.Put(path, values[path])
		}
		t.Save(r)
		return nil
	})
}

// Remove deletes a resource whatever depends on it.
func (c *Cloud) Remove(ctx context.Context, id string) error {
	return c.atomically(ctx, func(t *Tx) error {
		r, api, err := c.findOne(t, id)
		if err != nil {
			return err
		}
		t.profile = &api.profile
		api.simulation.Remove(t, r)
		return nil
	})
}

// findOne returns the only resource, in any cloud, that has an ID or a long ID, and the API of its cloud.
func (c *Cloud) findOne(t *Tx, id string) (*Resource, *API, error) {
	var found *Resource
	var owner *API
	var longIDs []string
	var noun string
	for _, r := range t.Mentioning(id) {
		api, err := c.apiOfType(r.Type)
		if err != nil {
			return nil, nil, err
		}
		if !api.profile.identifies(id, r) {
			continue
		}
		found = r
		owner = api
		longIDs = append(longIDs, r.Properties.Text(api.profile.LongID.Property))
		noun = cmp.Or(noun, api.profile.LongID.Noun)
	}
	switch len(longIDs) {
	case 0:
		return nil, nil, fmt.Errorf("the sandbox has nothing with the ID %q; berth sandbox ls lists what it has", id)
	case 1:
		return found, owner, nil
	}
	return nil, nil, fmt.Errorf("%d resources have the ID %q; give one of their %ss: %s", len(longIDs), id, noun, strings.Join(longIDs, ", "))
}
