package state

import (
	"reflect"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Written returns when Pulumi last ran on the stack.
func (s *State) Written() time.Time { return s.deployment.Manifest.Time }

// Outputs returns the stack's outputs. They can be trusted only straight after an up that succeeded.
func (s *State) Outputs() *spec.Outputs {
	var outputs spec.Outputs
	for _, r := range s.deployment.Resources {
		if r.Type == resource.RootStackType {
			cloud.Reshape(r.Outputs, &outputs)
		}
	}
	return &outputs
}

// Published returns the stack's outputs, or nil if it has none.
func (s *State) Published() *spec.Outputs {
	outputs := s.Outputs()
	if outputs.SchemaVersion == 0 {
		return nil
	}
	return outputs
}

// Publish replaces the stack's outputs, or with nil removes them. It reports whether they differed.
func (s *State) Publish(outputs *spec.Outputs) bool {
	var wanted, held map[string]any
	cloud.Reshape(outputs, &wanted)
	cloud.Reshape(s.Outputs(), &held)
	for i := range s.deployment.Resources {
		root := &s.deployment.Resources[i]
		if root.Type != resource.RootStackType {
			continue
		}
		if len(wanted)+len(root.Outputs) == 0 || reflect.DeepEqual(wanted, held) {
			return false
		}
		root.Outputs = wanted
		s.Edited = true
		return true
	}
	return false
}
