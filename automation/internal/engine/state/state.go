// Package state is the only package that knows Pulumi's checkpoint and deployment formats. A State answers
// questions about a stack's resources, and takes the edits with which berth recovers from a failed run. The package
// starts no process and touches no file: the engine loads and saves a State, and a test makes one with New or
// ParseCheckpoint.
package state

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// State is a stack's state. The zero value is the state of a stack that has not been created.
type State struct {
	// Exists is false for a stack that has not been created.
	Exists bool
	// Edited is true once the state differs from what is stored.
	Edited bool

	// Edits change only deployment. envelope and file stay as they were read, so that the fields which
	// deployment has no place for can be written back. file is empty unless the state came from a checkpoint.
	deployment apitype.DeploymentV3
	envelope   apitype.UntypedDeployment
	file       json.RawMessage
}

// isCloud reports whether a resource exists outside Pulumi, unlike a component, a provider or the stack.
func isCloud(r apitype.ResourceV3) bool {
	return r.Custom && !strings.HasPrefix(r.Type.String(), "pulumi:")
}

// Stamp returns the UID and the generation of the cluster that last ran on the stack.
func (s *State) Stamp() lifecycle.Stamp {
	stamp := lifecycle.Stamp{Empty: !slices.ContainsFunc(s.deployment.Resources, isCloud) && len(s.Creates()) == 0}
	for _, r := range s.deployment.Resources {
		if r.Type == names.TypeCluster {
			stamp.UID, _ = r.Inputs["uid"].(string)
			generation, _ := r.Inputs["generation"].(float64)
			stamp.Generation = int64(generation)
		}
	}
	return stamp
}

// Nodes returns the cloud resources that exist, as far as the state knows.
func (s *State) Nodes() []lifecycle.Node {
	var nodes []lifecycle.Node
	for _, r := range s.deployment.Resources {
		if isCloud(r) && !r.PendingReplacement {
			nodes = append(nodes, nodeOf(r))
		}
	}
	return nodes
}

// nodeOf turns a resource into a node of the dependency graph.
func nodeOf(r apitype.ResourceV3) lifecycle.Node {
	n := lifecycle.Node{
		Resource: cloud.Resource{Type: TypeOf(r.URN), Name: r.URN.Name(), ID: r.ID.String(), Part: PartOf(r.URN), Replaced: r.Delete},
		URN:      string(r.URN),
	}
	if provider := providerURN(r.Provider); provider.IsValid() {
		n.Provider = spec.Purpose(provider.Name())
	}
	n.ARN, _ = r.Outputs["arn"].(string)
	if observe := n.Kind().Observe; observe != nil {
		observe(&n.Resource, r.Inputs, r.Outputs)
	}
	for _, urn := range r.Dependencies {
		if !chained(r.URN, urn) {
			n.Dependencies = append(n.Dependencies, string(urn))
		}
		if n.Kind().MovesBetweenSubnets && cloud.KindOf(TypeOf(urn)).Function == cloud.Subnet {
			n.Subnets = append(n.Subnets, urn.Name())
		}
	}
	n.Fixed = fixedInputs(r)
	for _, name := range n.Kind().Inherited {
		if n.Inherited == nil {
			n.Inherited = map[string]any{}
		}
		n.Inherited[name] = r.Outputs[name]
	}
	return n
}

// fixedInputs returns the values of the inputs that force a replacement when they change.
func fixedInputs(r apitype.ResourceV3) map[string][]string {
	kind := cloud.KindOf(TypeOf(r.URN))
	if len(kind.Fixed) == 0 {
		return nil
	}
	var element string
	if kind.Writers != nil {
		element = kind.Writers.Element
	}
	fixed := map[string][]string{}
	for _, property := range kind.Fixed {
		fixed[property] = textsAt(r.Inputs, property, element)
	}
	return fixed
}

// textsAt returns the strings at a dotted path, through any lists on the way. If own is set, a list's elements
// that have another name are skipped.
func textsAt(value any, path, own string) (texts []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, element := range value {
			object, _ := element.(map[string]any)
			if name, named := object["name"].(string); own == "" || !named || strings.EqualFold(name, own) {
				texts = append(texts, textsAt(element, path, own)...)
			}
		}
	case map[string]any:
		name, rest, _ := strings.Cut(path, ".")
		return textsAt(value[name], rest, own)
	}
	return texts
}

// Resources returns the existing resources: Nodes without their dependencies.
func (s *State) Resources() []cloud.Resource {
	var resources []cloud.Resource
	for _, n := range s.Nodes() {
		resources = append(resources, n.Resource)
	}
	return resources
}

// Creates returns the pending creates: Pulumi began them, and did not record their outcome.
func (s *State) Creates() []lifecycle.Create {
	var creates []lifecycle.Create
	for _, op := range s.deployment.PendingOperations {
		r := op.Resource
		if op.Type == apitype.OperationTypeCreating && isCloud(r) {
			creates = append(creates, lifecycle.Create{
				URN: string(r.URN), Parent: string(r.Parent), Provider: r.Provider, Inputs: r.Inputs, Dependencies: nodeOf(r).Dependencies,
			})
		}
	}
	return creates
}

// Unread returns the URNs of adopted resources, which a refresh must read before anything else is done with them.
func (s *State) Unread() []string {
	return s.urns(func(r apitype.ResourceV3) bool { return len(r.Outputs) == 0 })
}

// Failed returns the URNs of the resources whose last write failed partway. Until they are read, the state
// holds what was planned for them, and an up would take the write for done.
func (s *State) Failed() []string {
	return s.urns(func(r apitype.ResourceV3) bool { return len(r.InitErrors) > 0 })
}

// Holds reports whether the state already has the outcome of a create. IDs cannot tell, since for some
// kinds the ID that imports a resource differs from the ID that the state stores.
func (s *State) Holds(c lifecycle.Create) bool {
	matches := s.urns(func(r apitype.ResourceV3) bool {
		for name, value := range c.Inputs {
			if text, ok := value.(string); ok && r.Inputs[name] != text {
				return false
			}
		}
		return string(r.URN) == c.URN && !r.Delete
	})
	return len(matches) > 0
}

// urns returns the URNs of the existing cloud resources that match.
func (s *State) urns(match func(apitype.ResourceV3) bool) []string {
	var urns []string
	for _, r := range s.deployment.Resources {
		if isCloud(r) && !r.PendingReplacement && match(r) {
			urns = append(urns, string(r.URN))
		}
	}
	return urns
}

// Held returns the URNs of the resources of the given parts, and of their providers apart from the cluster's own.
func (s *State) Held(parts []spec.Part) []string {
	urns := map[string]bool{}
	for _, r := range s.deployment.Resources {
		if slices.Contains(parts, PartOf(r.URN)) {
			urns[string(r.URN)] = true
			if provider := providerURN(r.Provider); provider.IsValid() && provider.Name() != string(spec.ForCluster) {
				urns[string(provider)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(urns))
}

// Inputs returns the inputs with which a resource was last written.
func (s *State) Inputs(n lifecycle.Node) map[string]any {
	for _, r := range s.deployment.Resources {
		if string(r.URN) == n.URN && r.ID.String() == n.ID {
			return r.Inputs
		}
	}
	return nil
}

// Input returns a text input of the component of a type, or "" if the state has no such component.
func (s *State) Input(typ, name string) string {
	var text string
	for _, r := range s.deployment.Resources {
		if r.Type.String() == typ {
			text, _ = r.Inputs[name].(string)
		}
	}
	return text
}

// Fingerprint returns a digest of everything that decides a drift check: the program's input, the state's
// resources, and the drift that a preview cannot find. While the digest stays the same, the check can skip the preview.
func (s *State) Fingerprint(resolved *spec.Resolved, unseen []status.Drift) string {
	digest := sha256.New()
	encoder := json.NewEncoder(digest)
	_ = encoder.Encode([]any{resolved, unseen}) // All of it came from JSON.
	byURN := func(a, b apitype.ResourceV3) int { return cmp.Compare(a.URN, b.URN) }
	for _, r := range slices.SortedFunc(slices.Values(s.deployment.Resources), byURN) {
		// The providers derive these two outputs from the rest, and parts of them are encrypted anew in every run.
		outputs := maps.Clone(r.Outputs)
		delete(outputs, "__pulumi_raw_state_delta")
		delete(outputs, "__inputs")
		_ = encoder.Encode([]any{r.URN, r.ID, r.Inputs, outputs, r.Delete, r.PendingReplacement})
	}
	return hex.EncodeToString(digest.Sum(nil))
}
