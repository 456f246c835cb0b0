package lifecycle

import (
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Takeover is a resource whose adoption has begun and not ended. It may bear the cluster's mark and be in its state,
// and is still not the cluster's to delete.
type Takeover struct {
	cloud.Adoption
	// Former are the ownership tags that the resource had before.
	Former map[string]string `json:"former,omitempty"`
	// Released is true once the resource has those tags again. It stays on record, since the cloud's searches lag.
	Released bool `json:"released,omitempty"`
}

// BeginAdoption records resources before the first of them is marked.
func (s *Stack) BeginAdoption(takeovers []Takeover) {
	for _, takeover := range takeovers {
		i := slices.IndexFunc(s.Adopting, func(earlier Takeover) bool { return earlier.Type == takeover.Type && earlier.ID == takeover.ID })
		if i < 0 {
			s.Adopting = append(s.Adopting, takeover)
			continue
		}
		if !s.Adopting[i].Released {
			takeover.Former = s.Adopting[i].Former // The tags that were just read may be the earlier attempt's.
		}
		s.Adopting[i] = takeover
	}
}

// Unreleased lists the resources that an unfinished adoption may have marked, or put in the state.
func (s *Stack) Unreleased() []Takeover {
	return slices.DeleteFunc(slices.Clone(s.Adopting), func(takeover Takeover) bool { return takeover.Released })
}

// Release records that a resource is as it was before its adoption began.
func (s *Stack) Release(adoption cloud.Adoption) {
	for i := range s.Adopting {
		if s.Adopting[i].Adoption == adoption {
			s.Adopting[i].Released = true
		}
	}
}

// FinishAdoption makes resources the cluster's own. named are the IDs by which the spec lists them.
func (s *Stack) FinishAdoption(adoptions []cloud.Adoption, named []spec.AdoptedID) {
	s.Adopting = slices.DeleteFunc(s.Adopting, func(takeover Takeover) bool { return slices.Contains(adoptions, takeover.Adoption) })
	s.noteAdopted(named)
	if slices.ContainsFunc(adoptions, func(adoption cloud.Adoption) bool { return adoption.Resource().Is(cloud.Network) }) {
		s.Outbox.TookNetworkOf = s.Spec.Adopted().From
	}
}

func (s *Stack) noteAdopted(named []spec.AdoptedID) {
	for _, one := range named {
		s.Adopted = cloud.Set(s.Adopted, []string{one.ID})
	}
}

// tidyAdopted forgets an ID once neither a spec nor the stack has it, so that a namesake can be adopted later. It also
// notes what the stack holds although the record missed its adoption, as a record from a backup has.
func (s *Stack) tidyAdopted() {
	var listed []spec.AdoptedID
	for _, accepted := range s.Accepted() {
		listed = append(listed, accepted.Adopt.IDs()...)
	}
	s.Adopted = slices.DeleteFunc(slices.Clone(s.Adopted), func(id string) bool {
		return !s.holds(id) && !slices.ContainsFunc(listed, func(one spec.AdoptedID) bool { return one.ID == id })
	})
	s.noteAdopted(slices.DeleteFunc(listed, func(one spec.AdoptedID) bool { return !s.holds(one.ID) }))
}

// lacksAdopted reports whether an adopted resource has vanished. Its successor would have berth's settings and not the
// ones that it came with, and so might let in more.
func (s *Stack) lacksAdopted() bool {
	return s.Applied != nil && slices.ContainsFunc(s.Status.Drift, func(d status.Drift) bool {
		return d.Kind == status.DriftMissing && s.Applied.Resolved.IsAdopted(d.Name) && cloud.KindOf(d.Type).TagLimit > 0
	})
}

func (s *Stack) holds(id string) bool {
	return slices.ContainsFunc(s.Existing, func(resource cloud.Resource) bool { return strings.EqualFold(resource.ID, id) })
}

// Succeeds reports whether a stack of the cluster's name is that of the retained cluster whose resources this cluster
// is yet to adopt. The adoption then replaces that stack.
func (s *Stack) Succeeds(stamp Stamp) bool {
	return s.Foreign(stamp) && stamp.UID != "" && stamp.UID == s.Spec.Adopted().From && len(s.Existing) == 0 && s.unbuilt()
}

// unbuilt reports whether the cluster has neither begun to make a network nor adopted anything.
func (s *Stack) unbuilt() bool { return s.Resolved == nil && len(s.Adopted) == 0 }

// comparable is the stored spec as checkUpdate compares it with next. Until something is adopted, a refused adoption
// can be corrected in any way.
func (s *Stack) comparable(next spec.Spec) spec.Spec {
	old := s.Spec
	if s.unbuilt() && !s.has((*Operation).active) && (old.Adopt != nil || next.Adopt != nil) && old.Network.Pool == "" {
		old.Adopt = next.Adopt
		old.Network.CIDR = next.Network.CIDR
	}
	return old
}
