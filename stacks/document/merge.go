package document

import (
	"go.yaml.in/yaml/v3"

	"github.com/berth-infra/berth/stacks/internal/fieldpath"
)

// merge is RFC 7386 over nodes rather than over decoded values, which would lose how numbers were typed.
// It reads the patch as the decoder would, so that aliases and merge keys mean what they do in a whole document.
func (d *decoder) merge(base, patch *yaml.Node, path string, depth int) *yaml.Node {
	source := d.follow(patch)
	if source == nil || depth > maxDepth {
		return patch
	}
	if d.mergesLists && source.Kind == yaml.SequenceNode {
		return d.mergeList(base, source, path, depth)
	}
	if source.Kind != yaml.MappingNode {
		return source
	}
	changes := d.pairs(source, path, 0)
	changed := map[string]*yaml.Node{}
	for _, entry := range changes {
		changed[entry.key.Value] = &yaml.Node{}
	}
	merged := &yaml.Node{Kind: yaml.MappingNode, Line: patch.Line}
	for i := 0; base.Kind == yaml.MappingNode && i < len(base.Content); i += 2 {
		if key := base.Content[i].Value; changed[key] != nil {
			changed[key] = base.Content[i+1]
		} else {
			merged.Content = append(merged.Content, base.Content[i], base.Content[i+1])
		}
	}
	for _, entry := range changes {
		if value := d.merge(changed[entry.key.Value], entry.value, fieldpath.Child(path, entry.key.Value), depth+1); !isNull(value) {
			merged.Content = append(merged.Content, entry.key, value)
		}
	}
	return merged
}
