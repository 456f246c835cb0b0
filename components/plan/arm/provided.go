package arm

import (
	"slices"
	"strings"
)

// Type is Azure's name for the resource's type in lower case, such as microsoft.network/virtualnetworks/subnets.
// It is empty for a subscription or a resource group.
func (id ID) Type() string {
	_, provided := id.cut()
	if len(provided) == 0 {
		return ""
	}
	// After the provider's namespace, types and names take turns.
	names := []string{provided[0]}
	for i := 1; i < len(provided); i += 2 {
		names = append(names, provided[i])
	}
	return strings.ToLower(strings.Join(names, "/"))
}

// Scope is the ID that Provided was given, such as the scope of a role assignment.
func (id ID) Scope() ID {
	scope, _ := id.cut()
	return ID(strings.Join(scope, "/"))
}

// cut splits an ID's segments around its last "providers". Only odd segments count, since the others are
// names, and a resource may be named providers.
func (id ID) cut() (scope, provided []string) {
	segments := strings.Split(string(id), "/")
	for i, segment := range slices.Backward(segments) {
		if i%2 == 1 && strings.EqualFold(segment, "providers") {
			return segments[:i], segments[i+1:]
		}
	}
	return segments, nil
}
