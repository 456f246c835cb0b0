package document

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/berth-infra/berth/stacks/internal/fieldpath"
)

// directive is the key with which an entry of a patch's list asks to be deleted, as in kubectl's strategic merge.
const directive = "$patch"

// fieldOf is the value under a key of an entry, or nil. It reports no fault in the entry, which is decoded later.
func (d *decoder) fieldOf(entry *yaml.Node, key string) (value *yaml.Node) {
	entry = d.follow(entry)
	if entry == nil || entry.Kind != yaml.MappingNode {
		return nil
	}
	known := len(d.faults)
	for _, p := range d.pairs(entry, "", 0) {
		if p.key.Value == key {
			value = d.follow(p.value)
		}
	}
	if d.budget >= 0 {
		d.faults = d.faults[:known]
	}
	return value
}

// entryNames has the name of each entry of a list, or else its ID, or "". It is nil for anything but a list.
func (d *decoder) entryNames(list *yaml.Node) (names []string) {
	if list.Kind != yaml.SequenceNode {
		return nil
	}
	for _, entry := range list.Content {
		name := cmp.Or(d.fieldOf(entry, "name"), d.fieldOf(entry, "id"))
		if name == nil || name.Kind != yaml.ScalarNode || isNull(name) {
			name = &yaml.Node{}
		}
		names = append(names, name.Value)
	}
	return names
}

// mergeList merges each entry of a patch into the entry of the same name, or adds it. A list that ends up empty is left
// out, and one without names is replaced.
func (d *decoder) mergeList(base, patch *yaml.Node, path string, depth int) *yaml.Node {
	oldNames, names := d.entryNames(base), d.entryNames(patch)
	if cmp.Or(slices.Concat(oldNames, names)...) == "" {
		return patch
	}
	if patch.Kind == yaml.SequenceNode && len(names) == 0 {
		d.fault(patch, path, "is empty, and this list is merged by name; remove an entry with $patch: delete, or all of them with null")
	}
	entries := slices.Clone(base.Content[:len(oldNames)])
	for i, entry := range patch.Content {
		at := fieldpath.Item(path, i)
		old := slices.Index(oldNames, names[i])
		order := d.fieldOf(entry, directive)
		switch {
		case d.budget < 0:
		case names[i] == "":
			d.fault(entry, at, "has no name, and this list is merged by name; give it one")
		case slices.Contains(names[:i], names[i]):
			d.fault(entry, at, "is a second entry for %q; keep one", names[i])
		case order != nil && order.Value != "delete":
			d.fault(entry, fieldpath.Child(at, directive), "is %q; write delete, or leave it out", order.Value)
		case order != nil && old >= 0:
			entries[old] = nil
		case order != nil:
		case old >= 0:
			entries[old] = d.merge(entries[old], entry, at, depth+1)
		default:
			entries = append(entries, d.merge(&yaml.Node{}, entry, at, depth+1))
		}
	}
	entries = slices.DeleteFunc(entries, func(entry *yaml.Node) bool { return entry == nil })
	if len(entries) == 0 {
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	}
	return &yaml.Node{Kind: yaml.SequenceNode, Line: patch.Line, Content: entries}
}
