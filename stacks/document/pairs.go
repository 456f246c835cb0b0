package document

import (
	"go.yaml.in/yaml/v3"

	"github.com/berth-infra/berth/stacks/internal/fieldpath"
)

type pair struct{ key, value *yaml.Node }

// pairs lists a mapping's entries with the entries of its merge keys. The mapping's own entries win.
func (d *decoder) pairs(node *yaml.Node, path string, depth int) []pair {
	if node.Kind != yaml.MappingNode || depth > maxDepth {
		d.fault(node, path, "must be a mapping; write it as key: value")
		return nil
	}
	var own, inherited []pair
	seen := map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		key := d.follow(node.Content[i])
		value := node.Content[i+1]
		if key == nil {
			return nil
		}
		first, repeated := seen[key.Value]
		switch {
		case key.ShortTag() == "!!merge":
			inherited = append(inherited, d.merged(value, path, depth)...)
		case key.Kind != yaml.ScalarNode:
			d.fault(key, path, "has a key that is not plain text; quote it")
		case repeated:
			d.fault(key, fieldpath.Child(path, key.Value), "is given twice, first on line %d; keep one", first)
		default:
			seen[key.Value] = key.Line
			own = append(own, pair{key, value})
		}
	}
	for _, entry := range inherited {
		if _, overridden := seen[entry.key.Value]; !overridden {
			seen[entry.key.Value] = entry.key.Line
			own = append(own, entry)
		}
	}
	return own
}

func (d *decoder) merged(node *yaml.Node, path string, depth int) []pair {
	sources := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		sources = node.Content
	}
	var pairs []pair
	for _, source := range sources {
		source = d.follow(source)
		if source != nil {
			pairs = append(pairs, d.pairs(source, path, depth+1)...)
		}
	}
	return pairs
}
