package engine

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag/colors"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Event is something that happened in a run.
type Event struct {
	Type status.EventType `json:"type"`
	URN  string           `json:"urn,omitempty"`
	// Step is nil for a message.
	Step    *status.Step `json:"step,omitempty"`
	Message string       `json:"message,omitempty"`
	// Create is set when a create is about to be called.
	Create *lifecycle.Create `json:"create,omitempty"`
	// Changes are a previewed step's differences, or all the inputs of a create.
	Changes []status.Property `json:"changes,omitempty"`
	// Leftover is true for the delete that belongs to a replacement.
	Leftover bool `json:"leftover,omitempty"`
}

// stepOps are the engine's steps that call the cloud to change it. A replacement is reported by its create.
var stepOps = map[apitype.OpType]string{
	apitype.OpCreate: status.OpCreate, apitype.OpUpdate: status.OpUpdate, apitype.OpDelete: status.OpDelete,
	apitype.OpCreateReplacement: status.OpReplace, apitype.OpDeleteReplaced: status.OpDelete,
}

// translate turns one of Pulumi's events into an Event. It reports false for an event that berth has no use for.
func translate(raw apitype.EngineEvent) (Event, bool) {
	switch {
	case raw.ResourcePreEvent != nil:
		m := raw.ResourcePreEvent.Metadata
		event, ok := stepEvent(status.EventStepStarted, m)
		switch {
		case !ok:
		case raw.ResourcePreEvent.Planning:
			event.Changes = changes(m)
		case m.Op == apitype.OpCreate || m.Op == apitype.OpCreateReplacement:
			event.Create = &lifecycle.Create{URN: m.URN, Parent: m.New.Parent, Provider: m.New.Provider, Inputs: m.New.Inputs}
		}
		return event, ok
	case raw.ResOutputsEvent != nil:
		return stepEvent(status.EventStepDone, raw.ResOutputsEvent.Metadata)
	case raw.ResOpFailedEvent != nil:
		return stepEvent(status.EventStepFailed, raw.ResOpFailedEvent.Metadata)
	case raw.DiagnosticEvent != nil && raw.DiagnosticEvent.Severity == "error":
		d := raw.DiagnosticEvent
		return Event{Type: status.EventError, URN: d.URN, Message: strings.TrimSpace(colors.Never.Colorize(d.Message))}, true
	}
	return Event{}, false
}

func stepEvent(what status.EventType, m apitype.StepEventMetadata) (Event, bool) {
	op := stepOps[m.Op]
	typ := cloud.TypeOf(m.Type)
	if _, cloud := cloud.LookupKind(typ); !cloud || op == "" {
		return Event{}, false
	}
	step := &status.Step{Op: op, Type: typ, Name: resource.URN(m.URN).Name()}
	for _, side := range []*apitype.StepEventStateMetadata{m.Old, m.New} {
		if side != nil && side.ID != "" {
			step.ID = side.ID
		}
	}
	return Event{Type: what, URN: m.URN, Step: step, Leftover: m.Op == apitype.OpDeleteReplaced}, true
}

// unknownValue is how the engine writes what a preview cannot know yet.
const unknownValue = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"

// changes lists the properties that a previewed step would change.
func changes(m apitype.StepEventMetadata) []status.Property {
	paths := slices.Sorted(maps.Keys(m.DetailedDiff))
	switch {
	case m.New == nil:
		return nil
	case m.Old == nil:
		paths = slices.Sorted(maps.Keys(m.New.Inputs))
		m.Old = &apitype.StepEventStateMetadata{}
	case len(paths) == 0:
		paths = slices.Concat(m.Diffs, m.Keys)
	}
	var list []status.Property
	for _, text := range paths {
		path, err := parsePath(text)
		if err != nil || len(path) == 0 || path[0] == "tagsAll" || strings.HasPrefix(text, "__") {
			continue // The provider derives tagsAll from tags, and keeps its own notes under __.
		}
		// Lists are sets to the cloud, so a position in a list means nothing. Tags are reported one by one.
		name, _ := path[0].(string)
		p := status.Property{Path: name, Want: m.New.Inputs[name], Got: m.Old.Outputs[name]}
		if key, ok := path[len(path)-1].(string); ok && name == "tags" && len(path) == 2 {
			want, _ := p.Want.(map[string]any)
			got, _ := p.Got.(map[string]any)
			p = status.Property{Path: "tags." + key, Want: want[key], Got: got[key]}
		}
		encoded, _ := json.Marshal(m.New.Inputs[name]) // It came from JSON.
		if strings.Contains(string(encoded), unknownValue) {
			p.Want = nil
			p.Unknown = true
		}
		if !slices.ContainsFunc(list, func(o status.Property) bool { return o.Path == p.Path }) {
			list = append(list, p)
		}
	}
	return list
}

// parsePath parses the path of a property in a diff.
func parsePath(text string) (resource.PropertyPath, error) {
	if key, isTag := strings.CutPrefix(text, "tags."); isTag {
		return resource.PropertyPath{"tags", key}, nil // azure-native does not quote a key, whatever it holds.
	}
	return resource.ParsePropertyPath(text)
}
