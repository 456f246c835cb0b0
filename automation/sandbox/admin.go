package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
)

// The methods here act behind berth's back. Faults do not apply to them, and they are not logged as calls.

// List returns every resource, oldest first.
func (c *Cloud) List(ctx context.Context) (list []Resource, err error) {
	err = c.atomically(ctx, func(t *tx) error {
		list = documents[Resource](t, `SELECT doc FROM resources ORDER BY seq`)
		return nil
	})
	return list, err
}

// Calls returns every write so far, in order.
func (c *Cloud) Calls(ctx context.Context) (list []Call, err error) {
	err = c.atomically(ctx, func(t *tx) error {
		list = documents[Call](t, `SELECT doc FROM calls ORDER BY seq`)
		return nil
	})
	return list, err
}

// Add makes a resource as if someone else had. It may leave out properties that a provider would require.
func (c *Cloud) Add(ctx context.Context, r Resource) (Resource, error) {
	r.Type = storedType(r.Type)
	if kinds[r.Type] == nil {
		return r, unknownType(r.Type)
	}
	r.Properties = r.Properties.clone()
	err := c.atomically(ctx, func(t *tx) error {
		if onAzure(r.Type) {
			r.Account, r.Region, r.CreatedBy = cmp.Or(r.Account, defaultSubscription), cmp.Or(r.Region, defaultLocation), "someone-else"
		} else {
			t.placeWithHost(&r)
			r.Account, r.Region = cmp.Or(r.Account, AmbientAccount), cmp.Or(r.Region, "us-east-1")
			r.CreatedBy = "arn:" + policy.Partition(r.Region) + ":iam::" + r.Account + ":user/someone-else"
		}
		who := caller{account: r.Account, region: r.Region, principal: r.CreatedBy}
		if r.ID != "" && t.own(who, r.Type, r.ID) != nil {
			return fmt.Errorf("%s already exists; leave the id out to have one chosen", r.ID)
		}
		return (&change{tx: t, Resource: &r, who: who, lenient: true}).apply()
	})
	return r, err
}

// Set changes properties. A key such as tags.team changes one entry of a map, and a nil value removes.
func (c *Cloud) Set(ctx context.Context, id string, values map[string]any) error {
	return c.onAny(ctx, id, func(t *tx, r *Resource) {
		for _, path := range slices.Sorted(maps.Keys(values)) {
			r.Properties.put(path, values[path])
		}
		t.save(r)
	})
}

// Remove deletes a resource whatever depends on it.
func (c *Cloud) Remove(ctx context.Context, id string) error {
	return c.onAny(ctx, id, (*tx).remove)
}

func (c *Cloud) onAny(ctx context.Context, id string, act func(*tx, *Resource)) error {
	return c.atomically(ctx, func(t *tx) error {
		found := slices.DeleteFunc(t.mentioning(id), func(r *Resource) bool { return r.ID != id && r.Properties.Text("arn") != id })
		switch len(found) {
		case 0:
			return fmt.Errorf("the sandbox has nothing with the ID %q; berth sandbox ls lists what it has", id)
		case 1:
			act(t, found[0])
			return nil
		}
		arns := make([]string, len(found))
		for i, r := range found {
			arns[i] = r.Properties.Text("arn")
		}
		return fmt.Errorf("%d resources have the ID %q; give one of their ARNs: %s", len(found), id, strings.Join(arns, ", "))
	})
}
