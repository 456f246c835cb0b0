package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// State is a stack's state as it was read.
type State struct {
	// Exists is false for a stack that has not been created.
	Exists bool
	// Edited is true once the state differs from what is stored.
	Edited bool

	// deployment is what edits change. envelope, and file where berth read one itself, stay as they were
	// read, with the fields that deployment has no place for.
	deployment apitype.DeploymentV3
	envelope   apitype.UntypedDeployment
	file       json.RawMessage
}

func parseState(envelope apitype.UntypedDeployment) (*State, error) {
	if err := checkStateVersion(envelope.Version); err != nil {
		return nil, err
	}
	s := &State{Exists: true, envelope: envelope}
	if len(envelope.Deployment) == 0 {
		return s, nil
	}
	return s, json.Unmarshal(envelope.Deployment, &s.deployment)
}

func (s *State) encode() ([]byte, error) {
	edited, err := json.Marshal(s.deployment)
	if err != nil {
		return nil, err
	}
	envelope := s.envelope
	envelope.Deployment, _, err = keepUnknown[*apitype.DeploymentV3](s.envelope.Deployment, edited)
	if err != nil {
		return nil, err
	}
	return json.Marshal(envelope)
}

func (s *State) secrets() (found secrets) {
	if provider := s.deployment.SecretsProviders; provider != nil {
		_ = json.Unmarshal(provider.State, &found) // The CLI reports a provider's state that it cannot use.
	}
	return found
}

// Reshape decodes loosely typed values into a struct, and leaves out what does not fit.
func Reshape(values, target any) {
	data, _ := json.Marshal(values) // They came from JSON.
	_ = json.Unmarshal(data, target)
}

func isCloud(r apitype.ResourceV3) bool {
	return r.Custom && !strings.HasPrefix(r.Type.String(), "pulumi:")
}

// Stamp is what the state says of its cluster.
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

// Nodes are the cloud resources that exist, as far as the state knows.
func (s *State) Nodes() []lifecycle.Node {
	var nodes []lifecycle.Node
	for _, r := range s.deployment.Resources {
		if isCloud(r) && !r.PendingReplacement {
			nodes = append(nodes, nodeOf(r))
		}
	}
	return nodes
}

func nodeOf(r apitype.ResourceV3) lifecycle.Node {
	n := lifecycle.Node{
		Standing: spec.Standing{Type: typeOf(r.URN), Name: r.URN.Name(), ID: r.ID.String(), Part: partOf(r.URN), Replaced: r.Delete},
		URN:      string(r.URN),
	}
	if provider := providerURN(r.Provider); provider.IsValid() {
		n.Provider = spec.Purpose(provider.Name())
	}
	n.ARN, _ = r.Outputs["arn"].(string)
	switch n.Type {
	case spec.TypeEndpointService:
		n.ServiceName, _ = r.Outputs["serviceName"].(string)
	case spec.TypeAzureService:
		n.ServiceName, _ = r.Outputs["alias"].(string)
	case spec.TypeRole:
		n.Boundary, _ = r.Outputs["permissionsBoundary"].(string)
	case spec.TypeAzureIdentity:
		n.PrincipalID, _ = r.Outputs["principalId"].(string)
	case spec.TypeOIDCProvider:
		_, n.Thumbprinted = r.Inputs["thumbprintLists"]
	}
	for _, urn := range r.Dependencies {
		if !chained(r.URN, urn) {
			n.Dependencies = append(n.Dependencies, string(urn))
		}
		if n.Type == spec.TypeEndpoint && urn.Type() == spec.TypeSubnet {
			n.Subnets = append(n.Subnets, urn.Name())
		}
	}
	kind, element := spec.Kinds[n.Type], ""
	if kind.Writers != nil {
		element = kind.Writers.Element
	}
	for _, property := range kind.Fixed {
		if n.Fixed == nil {
			n.Fixed = map[string][]string{}
		}
		n.Fixed[property] = textsAt(r.Inputs, property, element)
	}
	return n
}

// typeOf is a resource's key in the table of kinds.
func typeOf(urn resource.URN) string { return spec.TypeOf(urn.Type().String()) }

// chained reports whether a dependency only puts two writes in order.
func chained(from, to resource.URN) bool {
	return typeOf(from) == typeOf(to) && spec.Kinds[typeOf(from)].Chained
}

// textsAt are the strings at a dotted path, through any lists on the way. If own is set, it passes over
// the elements that have another name.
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

// providerURN takes the ID off a reference to a provider.
func providerURN(reference string) resource.URN {
	return resource.URN(reference[:max(strings.LastIndex(reference, "::"), 0)])
}

// Standing is Nodes without the graph.
func (s *State) Standing() []spec.Standing {
	var standing []spec.Standing
	for _, n := range s.Nodes() {
		standing = append(standing, n.Standing)
	}
	return standing
}

// Creates are the creates that the engine began and never saw end.
func (s *State) Creates() []lifecycle.Create {
	var creates []lifecycle.Create
	for _, op := range s.deployment.PendingOperations {
		if r := op.Resource; op.Type == apitype.OperationTypeCreating && isCloud(r) {
			creates = append(creates, lifecycle.Create{
				URN: string(r.URN), Parent: string(r.Parent), Provider: r.Provider, Inputs: r.Inputs, Dependencies: nodeOf(r).Dependencies,
			})
		}
	}
	return creates
}

// Unread are the URNs of adopted resources, which a refresh must read before anything else is done with them.
func (s *State) Unread() []string {
	return s.urns(func(r apitype.ResourceV3) bool { return len(r.Outputs) == 0 })
}

// Failed are the URNs of the resources whose last write failed partway. Until they are read, the state
// holds what was planned for them, and an up would take that for done.
func (s *State) Failed() []string {
	return s.urns(func(r apitype.ResourceV3) bool { return len(r.InitErrors) > 0 })
}

// Holds reports whether the state already has the outcome of a create. IDs cannot tell, since for some
// kinds the one that finds a resource is not the one that it is stored under.
func (s *State) Holds(c lifecycle.Create) bool {
	return len(s.urns(func(r apitype.ResourceV3) bool {
		for name, value := range c.Inputs {
			if text, ok := value.(string); ok && r.Inputs[name] != text {
				return false
			}
		}
		return string(r.URN) == c.URN && !r.Delete
	})) > 0
}

func (s *State) urns(match func(apitype.ResourceV3) bool) []string {
	var urns []string
	for _, r := range s.deployment.Resources {
		if isCloud(r) && !r.PendingReplacement && match(r) {
			urns = append(urns, string(r.URN))
		}
	}
	return urns
}

// Held are the URNs of all that belongs to some parts, with the providers that serve only those.
func (s *State) Held(parts []spec.Part) []string {
	urns := map[string]bool{}
	for _, r := range s.deployment.Resources {
		if slices.Contains(parts, partOf(r.URN)) {
			urns[string(r.URN)] = true
			if provider := providerURN(r.Provider); provider.IsValid() && provider.Name() != string(spec.ForCluster) {
				urns[string(provider)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(urns))
}

// ObjectURNs are the URNs of those Kubernetes objects that the state has, and with providers of theirs too.
func (s *State) ObjectURNs(objects []spec.Object, providers bool) []string {
	var urns []string
	for _, r := range s.deployment.Resources {
		if slices.ContainsFunc(objects, func(o spec.Object) bool {
			return r.URN.Name() == o.Logical() || providers && r.URN.Name() == spec.ContextProvider(o.Context)
		}) {
			urns = append(urns, string(r.URN))
		}
	}
	return urns
}

// Fingerprint changes whenever a preview of a program's input against the state could, and with the drift
// that no preview finds.
func (s *State) Fingerprint(r *spec.Resolved, unseen []status.Drift) string {
	digest := sha256.New()
	encoder := json.NewEncoder(digest)
	_ = encoder.Encode([]any{r, unseen}) // All of it came from JSON.
	for _, resource := range slices.SortedFunc(slices.Values(s.deployment.Resources), func(a, b apitype.ResourceV3) int { return cmp.Compare(a.URN, b.URN) }) {
		// The providers derive these from the rest, and parts of them are encrypted anew in every run.
		outputs := maps.Clone(resource.Outputs)
		delete(outputs, "__pulumi_raw_state_delta")
		delete(outputs, "__inputs")
		_ = encoder.Encode([]any{resource.URN, resource.ID, resource.Inputs, outputs, resource.Delete, resource.PendingReplacement})
	}
	return hex.EncodeToString(digest.Sum(nil))
}

// Outputs are the stack's outputs. They can be trusted only straight after an up that succeeded.
func (s *State) Outputs() *spec.Outputs {
	var outputs spec.Outputs
	for _, r := range s.deployment.Resources {
		if r.Type == resource.RootStackType {
			Reshape(r.Outputs, &outputs)
		}
	}
	return &outputs
}
