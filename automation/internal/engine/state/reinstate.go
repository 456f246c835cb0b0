package state

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/berth-infra/berth/stacks/cloud"
)

// Reinstate undoes a replacement whose old resource has not been deleted yet. The old resource takes its
// place again, with the old fittings that name it, and their successors are then due for deletion.
func (s *State) Reinstate(name, id string) {
	list := s.deployment.Resources
	i := slices.IndexFunc(list, func(r apitype.ResourceV3) bool { return r.Delete && r.URN.Name() == name && r.ID.String() == id })
	if i < 0 {
		return
	}
	s.swapIn(i)
	for j, r := range list {
		if r.Delete && isFittingOf(r, id) {
			s.swapIn(j)
		}
	}
	s.deployment.Resources = inOrder(list)
	s.Edited = true
}

// isFittingOf reports whether a resource only serves others, and has the given ID among its inputs.
func isFittingOf(r apitype.ResourceV3, id string) bool {
	inputs, _ := json.Marshal(r.Inputs) // They came from JSON.
	return cloud.KindOf(TypeOf(r.URN)).Loss == "" && strings.Contains(string(inputs), `"`+id+`"`)
}

// SetAside gives URNs of their own to a resource that is due for deletion and to its fittings, and returns them.
// A destroy goes by URN, and would also delete the resources that have taken their places.
func (s *State) SetAside(id string) (urns []string) {
	list := s.deployment.Resources
	renamed := map[resource.URN]resource.URN{}
	var aside []*apitype.ResourceV3
	for i, r := range list {
		if r.Delete && (r.ID.String() == id || isFittingOf(r, id)) {
			renamed[r.URN] = r.URN.Rename(r.URN.Name() + "-undone")
			aside = append(aside, &list[i])
		}
	}
	for _, r := range aside {
		r.URN = renamed[r.URN]
		r.Delete = false
		r.PropertyDependencies = nil
		for i, urn := range r.Dependencies {
			r.Dependencies[i] = cmp.Or(renamed[urn], urn)
		}
		urns = append(urns, string(r.URN))
		s.Edited = true
	}
	s.deployment.Resources = inOrder(list)
	return urns
}

// swapIn makes the entry at index the live entry of its URN, and marks the others for deletion.
func (s *State) swapIn(index int) {
	list := s.deployment.Resources
	for i := range list {
		if list[i].URN == list[index].URN {
			list[i].Delete = i != index
		}
	}
}
