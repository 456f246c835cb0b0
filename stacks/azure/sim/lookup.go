package sim

import (
	"cmp"
	"slices"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// find is the resource with an ID, in any letter case, or nil.
func (t *tx) find(id string) *sandbox.Resource { return cmp.Or(t.WithIDFold(id)...) }

// findOfType is like find, but passes over a resource of another type.
func (t *tx) findOfType(typ, id string) *sandbox.Resource {
	return sandbox.First(t.WithIDFold(id), func(r *sandbox.Resource) bool { return r.Type == typ })
}

// within lists a resource and all whose IDs lie beneath its own.
func (t *tx) within(id string) []*sandbox.Resource { return t.BeneathFold(id) }

// users are the resources outside an ID that refer to it or to something beneath it.
func (t *tx) users(id string) []*sandbox.Resource {
	return slices.DeleteFunc(t.ContainingFold(id), func(r *sandbox.Resource) bool {
		return arm.ID(r.ID).Within(arm.ID(id)) || !slices.ContainsFunc(uses(r), func(used string) bool { return arm.ID(used).Within(arm.ID(id)) })
	})
}

func uses(r *sandbox.Resource) (ids []string) {
	for _, path := range kinds[r.Type].uses {
		ids = append(ids, r.Properties.Texts(path)...)
	}
	return ids
}

// holder is the resource with an ID or, for a frontend's, its load balancer.
func (t *tx) holder(id string) *sandbox.Resource {
	if balancer, frontend := t.frontend(id); frontend != nil {
		return balancer
	}
	return t.find(id)
}

func (t *tx) frontend(id string) (balancer *sandbox.Resource, frontend sandbox.Properties) {
	balancer = t.find(string(arm.ID(id).Parent()))
	if balancer != nil && balancer.Type == typeLoadBalancer {
		frontend = partOf(balancer, id)
	}
	return balancer, frontend
}

// partOf is the element of one of a resource's lists that an ID names, or nil.
func partOf(r *sandbox.Resource, id string) sandbox.Properties {
	for list := range r.Properties {
		for _, value := range r.Properties.Values(list) {
			if part, _ := value.(map[string]any); arm.ID(r.ID).Child(list, sandbox.Properties(part).Text("name")).Is(arm.ID(id)) {
				return part
			}
		}
	}
	return nil
}
