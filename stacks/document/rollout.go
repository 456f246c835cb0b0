package document

import (
	"reflect"

	"go.yaml.in/yaml/v3"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// ReadPatch reads the patch of a rollout. It finds the faults that the patch would have on any cluster.
func ReadPatch(data []byte) (patch status.Patch, faults spec.Faults) {
	root, fault := parseSpec(data)
	faults = decodeInto(root, fault, &patch)
	return patch, faults
}

// patch reads a field that holds a rollout's patch.
func (d *decoder) patch(node *yaml.Node, path string, target *status.Patch) {
	d.mergesLists = true
	merged := d.merge(&yaml.Node{}, node, path, 0)
	d.mergesLists = false
	var alone spec.Cluster
	d.value(merged, path, reflect.ValueOf(&alone).Elem())
	if len(d.faults) > 0 {
		return
	}
	*target, _ = d.plain(node, 0).(map[string]any)
	changes, _ := (*target)["spec"].(map[string]any)
	_, adopts := changes["adopt"]
	switch {
	case alone.Name != "":
		d.fault(node, path, "has a name, and is for many clusters; leave the name out")
	case adopts:
		d.fault(node, path, "has spec.adopt, which names the resources of one cluster; leave it out")
	case len(*target) == 0:
		d.fault(node, path, "changes nothing; give it a spec or labels")
	}
}

// plain turns a node into maps, lists, texts and nils. Every scalar stays text, since the decoder takes its type from the field.
func (d *decoder) plain(node *yaml.Node, depth int) any {
	node = d.follow(node)
	switch {
	case node == nil || isNull(node) || depth > maxDepth:
		return nil
	case node.Kind == yaml.MappingNode:
		fields := map[string]any{}
		for _, entry := range d.pairs(node, "", 0) {
			fields[entry.key.Value] = d.plain(entry.value, depth+1)
		}
		return fields
	case node.Kind == yaml.SequenceNode:
		items := []any{}
		for _, item := range node.Content {
			items = append(items, d.plain(item, depth+1))
		}
		return items
	}
	return node.Value
}
