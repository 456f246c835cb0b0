package change

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Differences lists the fields in which two clusters differ, in the order of their paths. Named entries of lists are
// compared by name.
func Differences(old, next spec.Cluster) []status.Difference {
	var from, to any
	cloud.Reshape(old, &from)
	cloud.Reshape(next, &to)
	return differences("", from, to)
}

// differences compares two values that came from JSON. An absent value is nil.
func differences(path string, from, to any) (list []status.Difference) {
	if bytes.Equal(cloud.Encode(from), cloud.Encode(to)) {
		return nil
	}
	oldEntries, oldNamed := byName(from)
	entries, named := byName(to)
	if oldNamed && named {
		for _, name := range keysOf(oldEntries, entries) {
			at := path + "[" + name + "]"
			if oldEntries[name] == nil || entries[name] == nil {
				list = append(list, status.Difference{Path: at, From: oldEntries[name], To: entries[name]})
			} else {
				list = append(list, differences(at, oldEntries[name], entries[name])...)
			}
		}
		return list
	}
	oldFields, wasObject := from.(map[string]any)
	fields, isObject := to.(map[string]any)
	if !wasObject && from != nil || !isObject && to != nil {
		return []status.Difference{{Path: path, From: from, To: to}}
	}
	if path != "" {
		path += "."
	}
	for _, key := range keysOf(oldFields, fields) {
		list = append(list, differences(path+key, oldFields[key], fields[key])...)
	}
	return list
}

// byName indexes a list of which every entry has a name or an ID of its own. An absent list counts as one.
func byName(value any) (entries map[string]any, ok bool) {
	items, isList := value.([]any)
	entries = map[string]any{}
	for _, item := range items {
		fields, _ := item.(map[string]any)
		name, _ := cmp.Or(fields["name"], fields["id"]).(string)
		if name == "" || entries[name] != nil {
			return nil, false
		}
		entries[name] = item
	}
	return entries, isList && len(items) > 0 || value == nil
}

func keysOf(a, b map[string]any) []string {
	return cloud.Set(slices.Collect(maps.Keys(a)), slices.Collect(maps.Keys(b)))
}
