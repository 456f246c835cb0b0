package lifecycle

import (
	"bytes"
	"maps"
	"reflect"
	"slices"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Stack is the part that a cluster and its tombstone share: the spec, and what berth knows of the resources that
// were made for it. It is all that recovery and a teardown read and write.
type Stack struct {
	spec.StoredCluster
	Queue

	// Resolved is committed before each up starts.
	Resolved *spec.Resolved `json:"resolved,omitempty"`
	// Applied is set once an up has run to its end.
	Applied *Applied `json:"applied,omitempty"`
	// Overtaken are the ups that began after the applied one, granted something else than their successors, and never ended.
	Overtaken []*spec.Resolved `json:"overtaken,omitempty"`
	// Outputs are those of the last successful up, or nil.
	Outputs *spec.Outputs `json:"outputs,omitempty"`
	// Existing mirrors the resources in the stack's state.
	Existing []cloud.Resource `json:"standing,omitempty"`
	// Recorded keeps, by logical name, the IDs of the network and its subnets, even after a refresh has dropped
	// those resources from the state.
	Recorded map[string]string `json:"recorded,omitempty"`
	// Vacating names the subnets that an up is deleting ahead of their successors, and the network and
	// subnets that a cancelled deletion may have reached. Their absence is berth's own doing.
	Vacating []string `json:"vacating,omitempty"`
	// Adopted are the IDs in spec.adopt that the cluster has taken over. One that has gone since is not adopted again.
	Adopted []string `json:"adopted,omitempty"`
	// Adopting are the resources whose adoption has begun and not ended.
	Adopting []Takeover `json:"adopting,omitempty"`
	// Behind is true from when the record is found to be from a backup until a person applies a whole spec.
	Behind bool `json:"behind,omitempty"`

	Sync Sync `json:"sync,omitzero"`
	// Teardown is set from the first attempt of a deletion.
	Teardown *Teardown `json:"teardown,omitempty"`
}

// Applied is the last spec that an up carried out in full.
type Applied struct {
	Spec     spec.Spec      `json:"spec"`
	Resolved *spec.Resolved `json:"resolved"`
	// Existing are the resources as that up left them.
	Existing []cloud.Resource `json:"standing,omitempty"`
}

// Owned implements StackRecord for the types that embed a stack.
func (s *Stack) Owned() *Stack { return s }

// Header implements Record for the types that embed a stack.
func (s *Stack) Header() Header {
	return Header{Name: s.Name, Cluster: s.Name, UID: s.UID, Generation: s.Generation, Labels: s.Labels, Spec: s.Spec, Sandbox: s.Sandbox}
}

// input is what a spec resolves from, as far as the stack decides that.
func (s *Stack) input(next spec.Spec) cloud.Input {
	in := cloud.Input{
		Name: s.Name, UID: s.UID, Generation: s.Generation, Spec: next, Previous: s.Resolved,
		Recorded: maps.Clone(s.Recorded), Resources: s.Existing, Displace: true, Vacating: s.Vacating, Adopted: s.Adopted,
	}
	if unreleased := s.Unreleased(); len(unreleased) > 0 {
		in.Resources = slices.DeleteFunc(slices.Clone(s.Existing), func(resource cloud.Resource) bool {
			return slices.ContainsFunc(unreleased, func(takeover Takeover) bool { return takeover.Name == resource.Name })
		})
	}
	in.PreviousApplied = s.Applied != nil && bytes.Equal(cloud.Encode(s.Resolved), cloud.Encode(s.Applied.Resolved))
	// A spec that goes back to the applied network gets that network's addresses, whatever an unfinished change chose.
	unfinished := s.Applied != nil && s.Resolved != nil && s.Resolved.Generation != s.Applied.Resolved.Generation
	if unfinished && reflect.DeepEqual(next.Network, s.Applied.Spec.Network) {
		in.Previous = cloud.Recalling(s.Resolved, s.Applied.Resolved)
	}
	return in
}

// Observe mirrors the stack's state.
func (s *Stack) Observe(existing []cloud.Resource) {
	s.Existing = existing
	wanted := map[string]bool{cloud.NetworkName.VPC(): s.Spec.Network.ID != ""}
	if s.Resolved != nil && !s.Teardown.deleting() {
		for _, planned := range cloud.Inventory(s.Resolved) {
			wanted[planned.Name] = true
		}
	}
	recorded := map[string]string{}
	for name, id := range s.Recorded {
		if wanted[name] {
			recorded[name] = id
		}
	}
	for _, resource := range existing {
		if cloud.KindOf(resource.Type).Anchor && !resource.Replaced {
			recorded[resource.Name] = resource.ID
		}
	}
	s.Recorded = recorded
}

// Vacate records that subnets are about to be deleted ahead of an up.
func (s *Stack) Vacate(names []string) {
	vacating := slices.Concat(s.Vacating, names)
	slices.Sort(vacating)
	s.Vacating = slices.Compact(vacating)
}

// EndVacating forgets what was deleted, and expects the rest to exist again. The cloud must have been read,
// since a delete that was cut short may have taken effect all the same.
func (s *Stack) EndVacating() {
	for _, name := range s.Vacating {
		if !s.exists(name) {
			delete(s.Recorded, name)
		}
	}
	s.Vacating = nil
}

func (s *Stack) exists(name string) bool {
	return slices.ContainsFunc(s.Existing, func(resource cloud.Resource) bool { return resource.Name == name })
}

// anchors names the network and the subnets that the cluster has made.
func (s *Stack) anchors() []string {
	var names []string
	for _, resource := range s.Existing {
		if cloud.KindOf(resource.Type).Anchor {
			names = append(names, resource.Name)
		}
	}
	return names
}

// Commit records what the next up is to do, before it starts.
func (s *Stack) Commit(r *spec.Resolved) {
	s.Run.Stamped = max(s.Run.Stamped, r.Generation)
	s.Run.NoteTags(r.Tags)
	if !r.Declares(spec.PartNetwork) {
		return
	}
	s.Run.Dropped = s.Run.Dropped.With(s.Resolved).without(r)
	s.Overtaken = slices.DeleteFunc(s.Unfinished(), func(begun *spec.Resolved) bool { return sameGrants(begun, r) })
	s.Resolved = r
	s.EndVacating()
	s.Observe(s.Existing)
	s.tidyAdopted()
	if r.Network.NetworkID != "" {
		s.Recorded[cloud.NetworkName.VPC()] = r.Network.NetworkID
	}
}

// Resources lists what the cluster made, then what it borrows.
func (s *Stack) Resources() []status.Resource {
	list := []status.Resource{}
	for _, resource := range s.Existing {
		list = append(list, status.Resource{Type: resource.Type, Name: resource.Name, ID: resource.ID, ARN: resource.ARN, Owned: true})
	}
	if s.Resolved != nil {
		list = append(list, cloud.Borrowed(s.Resolved)...)
	}
	return list
}

// Accepted lists the current spec and the last one that was applied. A new cluster has neither.
func (s *Stack) Accepted() []spec.Spec {
	switch {
	case s.UID == "":
		return nil
	case s.Applied == nil:
		return []spec.Spec{s.Spec}
	}
	return []spec.Spec{s.Spec, s.Applied.Spec}
}

// checkUpdate finds what next changes although it must not.
func (s *Stack) checkUpdate(next spec.Spec) spec.Faults {
	if s.UID == "" {
		return nil
	}
	if s.Applied != nil && cloud.Equivalent(s.Name, s.Applied.Spec, next) {
		return nil // Going back is always allowed.
	}
	faults := cloud.CheckUpdate(s.Name, s.comparable(next), next)
	if len(faults) == 0 && s.Applied != nil {
		// A change that never ran must not open the way for a change that would have been refused.
		faults = cloud.CheckUpdate(s.Name, s.Applied.Spec, next)
	}
	if len(faults) == 0 && next.Platform() != "" {
		return s.checkOwnBorrowing(next)
	}
	return faults
}
