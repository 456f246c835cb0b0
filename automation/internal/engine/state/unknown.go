package state

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
)

// keepUnknown carries over to an edited JSON document the fields of its original that the type T cannot hold,
// at any depth. It reports whether the edit lacked any. What the edit removed stays removed.
func keepUnknown[T any](original, edited []byte) (merged []byte, added bool, err error) {
	if len(original) == 0 {
		return edited, false, nil
	}
	var typed T
	if err := json.Unmarshal(original, &typed); err != nil {
		return nil, false, fmt.Errorf("decoding the state as it was read: %w", err)
	}
	known, err := json.Marshal(typed)
	if err != nil {
		return nil, false, fmt.Errorf("encoding the state as it was read: %w", err)
	}
	var trees [3]any
	for i, text := range [][]byte{original, known, edited} {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber() // An unknown number may not fit a float64.
		if err := decoder.Decode(&trees[i]); err != nil {
			return nil, false, fmt.Errorf("decoding the state: %w", err)
		}
	}
	if !graft(trees[0], trees[1], trees[2]) {
		return edited, false, nil
	}
	merged, err = json.Marshal(trees[2])
	return merged, true, err
}

// graft adds to edited the fields that original has and known lacks, and reports whether there were any.
func graft(original, known, edited any) (added bool) {
	switch original := original.(type) {
	case map[string]any:
		knownFields, _ := known.(map[string]any)
		editedFields, ok := edited.(map[string]any)
		if !ok {
			return false
		}
		for name, value := range original {
			_, isKnown := knownFields[name]
			_, isPresent := editedFields[name]
			switch {
			case isKnown:
				added = graft(value, knownFields[name], editedFields[name]) || added
			case !isPresent:
				editedFields[name] = value
				added = true
			}
		}
	case []any:
		knownItems, _ := known.([]any)
		editedItems, _ := edited.([]any)
		if len(knownItems) != len(original) {
			return false
		}
		for i, item := range original {
			if !reflect.DeepEqual(item, knownItems[i]) {
				added = graft(item, knownItems[i], counterpart(knownItems[i], editedItems)) || added
			}
		}
	}
	return added
}

// counterpart finds what became of a list's item, which an edit may have moved, changed or dropped.
func counterpart(item any, edited []any) any {
	var candidates []any
	for _, other := range edited {
		if sameEntry(item, other) {
			candidates = append(candidates, other)
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	// A replaced resource and its successor can share a URN and an ID.
	alike := slices.IndexFunc(candidates, func(other any) bool { return field(other, "delete") == field(item, "delete") })
	return candidates[max(alike, 0)]
}

// sameEntry tells resources apart by URN and ID. Edits change no item of any other list.
func sameEntry(a, b any) bool {
	if field(a, "urn") == nil {
		return reflect.DeepEqual(a, b)
	}
	return field(a, "urn") == field(b, "urn") && field(a, "id") == field(b, "id")
}

// field returns a field of an object if it is a text or a boolean, and otherwise nil.
func field(item any, name string) any {
	fields, _ := item.(map[string]any)
	switch value := fields[name].(type) {
	case string, bool:
		return value
	}
	return nil
}
