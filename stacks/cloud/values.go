package cloud

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Set joins lists, sorts the result and drops its repeats.
func Set(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// ContainsFold reports whether a list holds a text in any letter case.
func ContainsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, text) })
}

// Encode is the JSON of a value that cannot fail to encode, such as a spec or a value that came from JSON.
func Encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Only a channel, a function or a cycle fails to encode.
	}
	return data
}

// Reshape decodes loosely typed values into a struct, and leaves out what does not fit.
func Reshape(values, target any) {
	_ = json.Unmarshal(Encode(values), target)
}

// Abridged sorts a list and cuts it short. That keeps a message readable when a whole cluster's nodes are in the way.
func Abridged(items []string) []string {
	const most = 20
	items = Set(items)
	if len(items) <= most {
		return items
	}
	return append(items[:most], fmt.Sprintf("and %d more", len(items)-most))
}
