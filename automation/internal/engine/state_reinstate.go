package engine

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
)

// Reinstate undoes a replacement whose old resource has not been deleted yet. That resource takes its
// place again, with the old fittings that name it, and their successors are then due for deletion.
func (s *State) Reinstate(name, id string) {
	list := s.deployment.Resources
	i := slices.IndexFunc(list, func(r apitype.ResourceV3) bool { return r.Delete && r.URN.Name() == name && r.ID.String() == id })
	if i < 0 {
		return
	}
	s.swapIn(i)
	for j, r := range list {
		inputs, _ := json.Marshal(r.Inputs) // They came from JSON.
		if r.Delete && spec.Kinds[typeOf(r.URN)].Loss == "" && strings.Contains(string(inputs), `"`+id+`"`) {
			s.swapIn(j)
		}
	}
	s.deployment.Resources = inOrder(list)
	s.Edited = true
}

func (s *State) swapIn(index int) {
	list := s.deployment.Resources
	for i := range list {
		if list[i].URN == list[index].URN {
			list[i].Delete = i != index
		}
	}
}

// Inputs are those with which a resource was last written.
func (s *State) Inputs(n lifecycle.Node) map[string]any {
	for _, r := range s.deployment.Resources {
		if string(r.URN) == n.URN && r.ID.String() == n.ID {
			return r.Inputs
		}
	}
	return nil
}
