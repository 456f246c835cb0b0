package lifecycle

import (
	"cmp"
	"slices"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// resourceOf names a Kubernetes object as the lists of a deletion name a cloud resource.
func resourceOf(o cloud.Object) cloud.Resource {
	return cloud.Resource{Type: "kubernetes:" + o.APIVersion + ":" + o.Kind, Name: o.Logical(), ID: o.String() + " in context " + o.Context}
}

// RemainingBindings is what is left of a deletion that has emptied the cloud but could not take the cluster's
// access off its hub. It is nil if there is no such access.
func (s *Stack) RemainingBindings() *Remains {
	code := status.CodeUnreachable
	message := "berth could not reach the hub"
	if s.Sync.Failure != nil {
		code = cmp.Or(s.Sync.Failure.Code, code)
		message = s.Sync.Failure.Message
	}
	remains := &Remains{Codes: map[string]string{}, Messages: map[string]string{}}
	for _, o := range s.Sync.Known {
		if o.Binds() {
			remains.Resources = append(remains.Resources, Node{Resource: resourceOf(o), URN: o.Logical()})
			remains.Codes[o.Logical()] = code
			remains.Messages[o.Logical()] = message
		}
	}
	if len(remains.Resources) == 0 {
		return nil
	}
	return remains
}

// onlyBindings reports whether the remains of a pass are those of RemainingBindings. They become orphans at
// once, since Kubernetes must not hold up a deletion.
func (s *Stack) onlyBindings(remains []Node) bool {
	bindings := s.RemainingBindings()
	return bindings != nil && slices.EqualFunc(remains, bindings.Resources, func(a, b Node) bool { return a.URN == b.URN })
}

// leftObjects lists the Kubernetes objects that a deletion which ends now has not removed. Others' objects, from
// which it could not take berth's fields, count as borrowed.
func (s *Stack) leftObjects() []status.Resource {
	var left []status.Resource
	for _, o := range s.Sync.Known {
		r := resourceOf(o)
		left = append(left, status.Resource{Type: r.Type, Name: r.Name, ID: r.ID, Owned: !o.Patched(), Borrowed: o.Patched()})
	}
	return left
}
