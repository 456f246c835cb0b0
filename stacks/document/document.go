// Package document reads what users write, in JSON or YAML, and gives each fault its line. It is pure.
package document

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/berth-infra/berth/stacks/cloud"
	_ "github.com/berth-infra/berth/stacks/clouds" // Checking a spec needs every cloud.
	"github.com/berth-infra/berth/stacks/internal/fieldpath"
	"github.com/berth-infra/berth/stacks/spec"
)

// maxDepth bounds a document's nesting, far above the ten levels that a spec can use.
const maxDepth = 64

// Document is a cluster as someone wrote it, with what was wrong in the writing.
type Document struct {
	spec.Cluster
	// Faults holds the faults of form: syntax, unknown fields and wrong types. Check adds the faults of meaning.
	Faults spec.Faults
	// Provisioned is true if the cluster has a network already. Others may have put subnets in it, so only
	// the cloud can tell whether a subnet's name needs a zone.
	Provisioned bool
	// Accepted are the specs that the cluster has or had. What is known not to work is refused only if none of
	// them has the same fault, so that such a cluster can still be changed and deleted.
	Accepted []spec.Spec

	lines      map[string]int
	unreadable bool
}

// Read decodes JSON or YAML. Every value keeps the text that was typed, so 0042 and no stay as they are.
// The fields that berth itself sets are ignored, so that a cluster can be sent back as it was fetched.
func Read(data []byte) Document {
	root, fault := parseSpec(data)
	if fault != nil {
		return Document{Faults: spec.Faults{*fault}, unreadable: true}
	}
	return newDecoder().cluster(root)
}

// Patch applies a JSON merge patch, written in JSON or YAML, to a cluster.
func Patch(base spec.Cluster, patch []byte) Document { return newDecoder().patched(base, patch) }

// Merge is Patch, except that a list whose entries have names is merged by those.
func Merge(base spec.Cluster, patch []byte) Document {
	d := newDecoder()
	d.mergesLists = true
	return d.patched(base, patch)
}

func (d *decoder) patched(base spec.Cluster, patch []byte) Document {
	changes, fault := parseSpec(patch)
	if fault != nil {
		return Document{Faults: spec.Faults{*fault}, unreadable: true}
	}
	root, fault := readJSON(cloud.Encode(base))
	if fault != nil {
		return Document{Faults: spec.Faults{*fault}, unreadable: true}
	}
	setLines(root, 0)
	doc := d.cluster(d.merge(root, changes, "", 0))
	doc.Accepted = []spec.Spec{base.Spec}
	return doc
}

// ReadSpec decodes a cluster's spec alone, by the rules of Read.
func ReadSpec(data []byte) Document {
	var doc Document
	root, fault := parseSpec(data)
	doc.Faults = decodeInto(root, fault, &doc.Spec)
	return doc
}

// Decode reads JSON or YAML into any struct. Unlike Read, it repairs nothing in pasted text: a token's limits and
// the OIDC file grant access, so they are taken exactly as they were written.
func Decode(data []byte, target any) spec.Faults {
	root, fault := parse(Text(data))
	return decodeInto(root, fault, target)
}

func decodeInto(root *yaml.Node, fault *spec.Fault, target any) spec.Faults {
	if fault != nil {
		return spec.Faults{*fault}
	}
	d := newDecoder()
	d.value(root, "", reflect.ValueOf(target).Elem())
	return d.faults.Abridged()
}

func (d *decoder) cluster(root *yaml.Node) Document {
	var doc Document
	d.value(root, "", reflect.ValueOf(&doc.Cluster).Elem())
	if root.Kind != yaml.MappingNode && len(d.faults) == 0 {
		d.fault(root, "", "is empty; give a mapping with a spec")
	}
	doc.Faults = d.faults
	doc.lines = d.lines
	doc.unreadable = root.Kind != yaml.MappingNode || d.budget < 0
	return doc
}

// Check returns the document's faults, with more that the caller found, in the order of their lines and abridged.
func (d Document) Check(more ...spec.Fault) spec.Faults {
	if d.unreadable || len(d.Faults) > spec.MaxFaults {
		return d.Faults.Abridged()
	}
	all := slices.Clone(d.Faults)
	history := cloud.History{Provisioned: d.Provisioned, Accepted: d.Accepted}
	for _, fault := range append(cloud.ValidateChange(d.Cluster, history), more...) {
		// A value that could not be read is not also reported as missing.
		if slices.ContainsFunc(d.Faults, func(f spec.Fault) bool { return fieldpath.Within(fault.Field, f.Field) }) {
			continue
		}
		fault.Line = d.line(fault.Field)
		all = append(all, fault)
	}
	slices.SortStableFunc(all, func(a, b spec.Fault) int { return cmp.Compare(a.Line, b.Line) })
	return all.Abridged()
}

// Readable reports whether the text was a cluster at all, however faulty.
func (d Document) Readable() bool { return !d.unreadable }

// line returns a field's line. For an absent field it returns the line of the nearest mapping or list around it.
func (d Document) line(path string) int {
	for {
		if line, ok := d.lines[path]; ok || path == "" {
			return line
		}
		path = path[:max(strings.LastIndexAny(path, ".["), 0)]
	}
}
