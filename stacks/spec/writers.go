package spec

import (
	"bytes"
	"maps"
	"slices"
	"strings"
)

// Existing is what a resource that the cluster already has holds now. The program declares others' part
// of it again, because a provider removes whatever an update leaves out.
type Existing struct {
	ID string `json:"id"`
	// Tags are others' tags that must stay.
	Tags map[string]string `json:"tags,omitempty"`
	// Properties are set for a kind that has Writers. Their shape depends on the kind.
	Properties map[string]any `json:"properties,omitempty"`
	// Zone is set for a hosted zone that others have associated VPCs with, and lists only theirs.
	Zone *ZoneAssociations `json:"zone,omitempty"`
}

// Writers says whose each input of a kind is, where an update replaces the whole resource.
type Writers struct {
	// Ours are berth's alone: any other value is drift.
	Ours []string
	// Shared inputs hold what berth declares, and whatever others add beside it.
	Shared []string
	// Theirs are others'. berth gives one at most its first value.
	Theirs []string
	// Nested are the lists that the provider reads from the cloud and sends back if an update leaves them
	// out. An update that names one, even as an empty list, deletes every element that it lacks.
	Nested []string
	// Element is the name of berth's own element in the shared lists that hold a Fixed property.
	Element string
	// Unnamed are the Fixed properties in shared lists whose elements have no name to tell berth's from others'.
	Unnamed []string
}

// Keeps reports whether the values of a Fixed property let a resource stay, given which values berth declares.
// w may be nil.
func (w *Writers) Keeps(property string, values []string, declared func(string) bool) bool {
	if w != nil && slices.Contains(w.Unnamed, property) && slices.ContainsFunc(values, declared) {
		return true
	}
	return !slices.ContainsFunc(values, func(value string) bool { return !declared(value) })
}

// Inputs are the names of the inputs whose values are taken from the cloud.
func (w *Writers) Inputs() []string { return slices.Concat(w.Ours, w.Shared, w.Theirs) }

// Pick keeps the Inputs of a resource's properties.
func (w *Writers) Pick(properties map[string]any) map[string]any {
	picked := map[string]any{}
	for _, name := range w.Inputs() {
		if value := properties[name]; value != nil {
			picked[name] = value
		}
	}
	return picked
}

// Merge is the value to send for one input, given what the program declares and what the cloud holds.
// All three are plain JSON values, and nil is absent. If the cloud holds what is declared, the result is
// the cloud's value as the cloud spells it, so that the provider finds no difference.
func (w *Writers) Merge(name string, declared, held any) any {
	switch {
	case slices.Contains(w.Theirs, name):
		return held
	case slices.Contains(w.Nested, name):
		if merged := overlay(declared, held); held != nil && !equivalent(merged, held) {
			return merged // berth's own element is missing, and only naming the list brings it back.
		}
		return nil
	case slices.Contains(w.Shared, name):
		return overlay(declared, held)
	case equivalent(declared, held):
		return held
	}
	return declared
}

// Detaches reports whether a value is a reference to the cluster's own NAT gateway, which is to go.
func (r *Resolved) Detaches(value any) bool {
	gateway, exists := r.Existing[NetworkName.Gateway()]
	return exists && !r.Network.NAT && strings.EqualFold(gateway.ID, textOf(value, "id"))
}

// overlay lays a declared value over the one that the cloud holds.
func overlay(declared, held any) any {
	switch declared := declared.(type) {
	case nil:
		return held
	case []any:
		list, _ := held.([]any)
		return overlayList(declared, list)
	case map[string]any:
		if object, ok := held.(map[string]any); ok {
			return overlayObject(declared, object)
		}
	}
	if equivalent(declared, held) {
		return held
	}
	return declared
}

func overlayList(declared, held []any) []any {
	merged := slices.Clone(held)
	for _, element := range declared {
		if i := slices.IndexFunc(merged, func(other any) bool { return sameElement(element, other) }); i >= 0 {
			merged[i] = overlay(element, merged[i])
		} else {
			merged = append(merged, element)
		}
	}
	return merged
}

func overlayObject(declared, held map[string]any) map[string]any {
	// A reference is its ID. The SDK adds a subnet's default policies to one, and Azure does not give them back.
	if id := textOf(declared, "id"); id != "" {
		if strings.EqualFold(id, textOf(held, "id")) {
			return held
		}
		return declared
	}
	merged := maps.Clone(held)
	for name, value := range declared {
		if value = overlay(value, held[name]); value != nil {
			merged[name] = value
		}
	}
	return merged
}

// sameElement knows an element of a list by its name, else by its ID, else by its value.
func sameElement(declared, held any) bool {
	for _, key := range []string{"name", "id"} {
		if text := textOf(declared, key); text != "" {
			return strings.EqualFold(text, textOf(held, key))
		}
	}
	return equivalent(declared, held)
}

func textOf(value any, key string) string {
	object, _ := value.(map[string]any)
	text, _ := object[key].(string)
	return text
}

// equivalent compares as Azure does: IDs have no letter case, lists have no order, and false or empty is absent.
func equivalent(a, b any) bool { return bytes.Equal(encode(normalized(a)), encode(normalized(b))) }

func normalized(value any) any {
	switch value := value.(type) {
	case bool:
		if !value {
			return nil
		}
	case string:
		if strings.HasPrefix(value, "/") {
			return strings.ToLower(value)
		}
	case []any:
		var elements []string
		for _, element := range value {
			elements = append(elements, string(encode(normalized(element))))
		}
		if len(elements) == 0 {
			return nil
		}
		return set(elements)
	case map[string]any:
		object := map[string]any{}
		for name, element := range value {
			if element = normalized(element); element != nil {
				object[name] = element
			}
		}
		if len(object) == 0 {
			return nil
		}
		return object
	}
	return value
}
