package state

import (
	"maps"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// The methods here put into the state what berth has read from the cloud, or written to it, without the provider.

// live returns a node's entry, or nil. It skips a replaced resource, which has the same URN until it is deleted.
func (s *State) live(n lifecycle.Node) *apitype.ResourceV3 {
	i := slices.IndexFunc(s.deployment.Resources, func(r apitype.ResourceV3) bool { return string(r.URN) == n.URN && !r.Delete })
	if i < 0 {
		return nil
	}
	return &s.deployment.Resources[i]
}

// Compared returns the tags and properties with which the provider will compare a resource's new inputs: the
// old inputs where an update replaces the whole resource, and otherwise the outputs.
func (s *State) Compared(n lifecycle.Node) (tags map[string]string, properties map[string]any) {
	r := s.live(n)
	properties = r.Outputs
	if cloud.KindOf(n.Type).Writers != nil {
		properties = r.Inputs
	}
	cloud.Reshape(properties["tags"], &tags)
	return tags, properties
}

// SetProperties makes the inputs of a kind that has Writers what the cloud holds. The provider's own refresh
// only copies in what changed between two of its reads, and so misses a write that failed, and adds lists
// that would empty the real ones.
func (s *State) SetProperties(n lifecycle.Node, properties map[string]any) {
	r := s.live(n)
	writers := cloud.KindOf(n.Type).Writers
	inputs := writers.Pick(properties)
	for name, value := range r.Inputs {
		if name == "tags" || slices.Contains(writers.Address, name) {
			inputs[name] = value
		}
	}
	s.setInputs(r, withoutNested(inputs, writers))
}

// DropNested takes out of all inputs the lists that must never reach an update.
func (s *State) DropNested() {
	for i := range s.deployment.Resources {
		r := &s.deployment.Resources[i]
		if writers := cloud.KindOf(TypeOf(r.URN)).Writers; writers != nil {
			s.setInputs(r, withoutNested(r.Inputs, writers))
		}
	}
}

func withoutNested(inputs map[string]any, writers *cloud.Writers) map[string]any {
	inputs = maps.Clone(inputs)
	maps.DeleteFunc(inputs, func(name string, _ any) bool { return slices.Contains(writers.Nested, name) })
	return inputs
}

// SetTags records all the tags that a resource has.
func (s *State) SetTags(n lifecycle.Node, tags map[string]string) {
	r := s.live(n)
	var value map[string]any
	cloud.Reshape(tags, &value)
	withTags := func(properties map[string]any) map[string]any {
		properties = maps.Clone(properties)
		properties["tags"] = value
		if properties["tagsAll"] != nil {
			properties["tagsAll"] = value
		}
		return properties
	}
	// An adopted resource must have no outputs until it is read: Unread finds it by that.
	if len(r.Outputs) > 0 && !reflect.DeepEqual(r.Outputs, withTags(r.Outputs)) {
		r.Outputs = withTags(r.Outputs)
		s.Edited = true
	}
	s.setInputs(r, withTags(r.Inputs))
}

func (s *State) setInputs(r *apitype.ResourceV3, inputs map[string]any) {
	s.Edited = s.Edited || !reflect.DeepEqual(r.Inputs, inputs)
	r.Inputs = inputs
}

// Rewrite has the next up update a resource although its inputs have not changed.
func (s *State) Rewrite(n lifecycle.Node, reason string) {
	s.live(n).InitErrors = []string{reason}
	s.Edited = true
}

// SetOutputTags brings the stack's outputs into line with the tags of a resolved spec.
func (s *State) SetOutputTags(r *spec.Resolved) {
	for i := range s.deployment.Resources {
		stack := &s.deployment.Resources[i]
		if stack.Type != resource.RootStackType || len(stack.Outputs) == 0 {
			continue
		}
		outputs := maps.Clone(stack.Outputs)
		tags := map[string]any{}
		cloud.Reshape(r.Tags, &tags)
		outputs["tags"] = tags
		delete(outputs, "defaultTags")
		if flag := cloud.DefaultTags(r); flag != "" {
			outputs["defaultTags"] = flag
		}
		s.Edited = s.Edited || !reflect.DeepEqual(stack.Outputs, outputs)
		stack.Outputs = outputs
	}
}
