package state

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/cloud"
)

// Node returns the node that a create would add to the graph. A create that came from an event lists no
// dependencies, so every create is also taken to depend on each resource that its inputs name.
func (s *State) Node(c lifecycle.Create) lifecycle.Node { return nodeOf(s.resourceOf(c)) }

func (s *State) resourceOf(c lifecycle.Create) apitype.ResourceV3 {
	urn := resource.URN(c.URN)
	r := apitype.ResourceV3{URN: urn, Custom: true, Type: urn.Type(), Inputs: c.Inputs, Parent: resource.URN(c.Parent), Provider: c.Provider}
	inputs, _ := json.Marshal(c.Inputs) // They came from JSON.
	for _, n := range s.Nodes() {
		handles := cloud.OfType(n.Type).Mentions(n.Resource)
		named := slices.ContainsFunc(handles, func(handle string) bool { return len(handle) > 1 && strings.Contains(string(inputs), `"`+handle) })
		if n.URN != c.URN && (named || slices.Contains(c.Dependencies, n.URN)) {
			r.Dependencies = append(r.Dependencies, resource.URN(n.URN))
		}
	}
	return r
}

// Adopt puts the outcome of a create in the state. It gets no outputs, so that the next refresh reads
// it as an import would: with its inputs for outputs, the provider would judge it deleted.
func (s *State) Adopt(c lifecycle.Create, id string) {
	adopted := s.resourceOf(c)
	adopted.ID = resource.ID(id)
	// If the create was a replacement, the old resource is either gone already or now due for deletion.
	list := slices.DeleteFunc(s.deployment.Resources, func(r apitype.ResourceV3) bool { return r.URN == adopted.URN && r.PendingReplacement })
	for i := range list {
		list[i].Delete = list[i].Delete || list[i].URN == adopted.URN
	}
	s.deployment.Resources = inOrder(append(list, adopted))
	s.Edited = true
	s.Clear(c.URN)
}

// inOrder moves each resource after all that it refers to, and a replaced resource after its successor.
func inOrder(list []apitype.ResourceV3) []apitype.ResourceV3 {
	index := map[resource.URN]int{}
	for i, r := range list {
		if _, seen := index[r.URN]; !seen || !r.Delete {
			index[r.URN] = i
		}
	}
	ordered := make([]apitype.ResourceV3, 0, len(list))
	visited := make([]bool, len(list))
	var visit func(i int)
	visit = func(i int) {
		if visited[i] {
			return
		}
		visited[i] = true
		r := list[i]
		for _, urn := range append([]resource.URN{r.Parent, providerURN(r.Provider), r.URN}, r.Dependencies...) {
			if j, ok := index[urn]; ok {
				visit(j)
			}
		}
		ordered = append(ordered, r)
	}
	for i := range list {
		visit(i)
	}
	return ordered
}

// SetGeneration changes the generation in the stack's stamp.
func (s *State) SetGeneration(generation int64) {
	for _, r := range s.deployment.Resources {
		if r.Type == names.TypeCluster {
			r.Inputs["generation"] = float64(generation)
			s.Edited = true
		}
	}
}

// Clear drops the pending create of a URN.
func (s *State) Clear(urn string) {
	s.dropPending(func(op apitype.OperationV2) bool { return string(op.Resource.URN) == urn })
}

// ClearChanges drops every pending operation but the creates of cloud resources. What became of an update
// or a delete shows in the read that every up begins with.
func (s *State) ClearChanges() {
	s.dropPending(func(op apitype.OperationV2) bool {
		return op.Type != apitype.OperationTypeCreating || !isCloud(op.Resource)
	})
}

// DropPending drops every pending operation. It suits only a stack in which a write can safely be repeated.
func (s *State) DropPending() { s.dropPending(func(apitype.OperationV2) bool { return true }) }

func (s *State) dropPending(match func(apitype.OperationV2) bool) {
	before := len(s.deployment.PendingOperations)
	s.deployment.PendingOperations = slices.DeleteFunc(s.deployment.PendingOperations, match)
	s.Edited = s.Edited || len(s.deployment.PendingOperations) < before
}

// Forget drops resources that are known to be gone: the resources with these URNs, and any that a
// replacement deleted before it created the successor.
func (s *State) Forget(urns ...string) {
	before := len(s.deployment.Resources)
	s.deployment.Resources = slices.DeleteFunc(s.deployment.Resources, func(r apitype.ResourceV3) bool {
		return r.PendingReplacement || slices.Contains(urns, string(r.URN))
	})
	s.Edited = s.Edited || len(s.deployment.Resources) < before
	left := map[resource.URN]bool{}
	for _, r := range s.deployment.Resources {
		left[r.URN] = true
	}
	s.dropEdges(func(_, to resource.URN) bool { return !left[to] })
}

// FreeIdentity drops the edges from policies to the zones that they name. The cloud does not need
// these edges, and they would keep a teardown from deleting identity last.
func (s *State) FreeIdentity() {
	phase := func(urn resource.URN) cloud.Phase { return cloud.KindOf(TypeOf(urn)).Phase }
	s.dropEdges(func(from, to resource.URN) bool {
		return phase(from) == cloud.PhaseIdentity && phase(to) < cloud.PhaseIdentity
	})
}

// Unchain drops the edges that only order writes, so that the targets can be deleted without the resources
// that were written after them.
func (s *State) Unchain(targets []lifecycle.Node) {
	targeted := func(urn resource.URN) bool {
		return slices.ContainsFunc(targets, func(n lifecycle.Node) bool { return n.URN == string(urn) })
	}
	s.dropEdges(func(from, to resource.URN) bool { return chained(from, to) && targeted(to) && !targeted(from) })
}

func (s *State) dropEdges(match func(from, to resource.URN) bool) {
	for i := range s.deployment.Resources {
		r := &s.deployment.Resources[i]
		drop := func(urns []resource.URN) []resource.URN {
			kept := slices.DeleteFunc(slices.Clone(urns), func(to resource.URN) bool { return match(r.URN, to) })
			s.Edited = s.Edited || len(kept) < len(urns)
			return kept
		}
		r.Dependencies = drop(r.Dependencies)
		for property, urns := range r.PropertyDependencies {
			r.PropertyDependencies[property] = drop(urns)
		}
	}
}
