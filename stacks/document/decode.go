package document

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/internal/fieldpath"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// maxNodes bounds the values in a document once its aliases are expanded. A long value counts as several.
const (
	maxNodes     = 50_000
	bytesPerNode = 64
)

// maxTextBytes bounds one value, above the 10,240 characters of the longest policy.
const maxTextBytes = 24 << 10

// setByBerth are the fields of a fetched cluster that a request cannot change.
var setByBerth = []string{"uid", "generation", "createdAt", "deletionRequestedAt", "status", "sandbox"}

// decoder fills structs from nodes. Unlike a library's decoder, it goes on after a fault, knows each field's
// path and line, and takes a scalar's type from the field, never from how the text looks.
type decoder struct {
	faults spec.Faults
	lines  map[string]int
	budget int
	// mergesLists has a patch's lists merged by the names of their entries, where they would replace.
	mergesLists bool
}

func newDecoder() *decoder { return &decoder{lines: map[string]int{"": 1}, budget: maxNodes} }

// fault records a fault. It keeps one more than an answer lists, so that the answer can say that there are more.
func (d *decoder) fault(node *yaml.Node, path, format string, args ...any) {
	if len(d.faults) <= spec.MaxFaults {
		d.faults = append(d.faults, spec.Fault{
			Field:   path,
			Line:    node.Line,
			Message: fieldpath.Shorten(fmt.Sprintf(format, args...), spec.MaxMessageBytes),
		})
	}
}

// follow resolves an alias and charges for the node. It returns nil once the budget is spent.
func (d *decoder) follow(node *yaml.Node) *yaml.Node {
	if d.budget < 0 {
		return nil
	}
	line := node.Line
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	d.budget -= 1 + len(node.Value)/bytesPerNode
	if d.budget < 0 {
		d.faults = spec.Faults{{
			Line:    line,
			Message: fmt.Sprintf("the document expands to more than %d values; use fewer aliases or shorter lists", maxNodes),
		}}
		return nil
	}
	return node
}

func (d *decoder) value(node *yaml.Node, path string, target reflect.Value) {
	node = d.follow(node)
	if node == nil || isNull(node) {
		return
	}
	if pods, ok := reflect.TypeAssert[*spec.PodSubnets](target.Addr()); ok {
		d.podSubnets(node, path, pods)
		return
	}
	if patch, ok := reflect.TypeAssert[*status.Patch](target.Addr()); ok {
		d.patch(node, path, patch)
		return
	}
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		d.value(node, path, target.Elem())
	case reflect.Struct:
		d.structure(node, path, target)
	case reflect.Map:
		d.mapping(node, path, target)
	case reflect.Slice:
		d.list(node, path, target)
	default:
		d.scalar(node, path, target)
	}
}

// podSubnets reads the one field that is either a word or a list.
func (d *decoder) podSubnets(node *yaml.Node, path string, pods *spec.PodSubnets) {
	switch {
	case node.Kind == yaml.SequenceNode:
		d.list(node, path, reflect.ValueOf(&pods.Entries).Elem())
	case strings.EqualFold(strings.TrimSpace(node.Value), spec.PodSubnetsPerZone):
		pods.PerZone = true
	default:
		d.fault(node, path, "must be the word %s or a list of subnets; leave it out to have no pod subnets", spec.PodSubnetsPerZone)
	}
}

func (d *decoder) scalar(node *yaml.Node, path string, target reflect.Value) {
	if node.Kind != yaml.ScalarNode {
		d.fault(node, path, "must be a single value, not a list or a mapping; quote it if it holds brackets or a colon")
		return
	}
	if len(node.Value) > maxTextBytes {
		d.fault(node, path, "has %d bytes, more than any field takes; shorten it", len(node.Value))
		return
	}
	text := strings.TrimSpace(node.Value)
	switch target.Kind() {
	case reflect.Bool:
		switch strings.ToLower(text) {
		case "true", "yes", "on":
			target.SetBool(true)
		case "false", "no", "off":
			target.SetBool(false)
		default:
			d.fault(node, path, "%q is neither true nor false; write one of them", text)
		}
	case reflect.Int:
		number, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			d.fault(node, path, "%q is not a whole number; write digits only", text)
		}
		target.SetInt(number)
	default:
		target.SetString(node.Value)
	}
}

func (d *decoder) list(node *yaml.Node, path string, target reflect.Value) {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		// IAM's grammar allows a single item in place of a list.
		if t := target.Type(); t != reflect.TypeFor[policy.Strings]() && t != reflect.TypeFor[[]policy.Statement]() {
			d.fault(node, path, "must be a list; write it as [first, second]")
			return
		}
		items = []*yaml.Node{node}
	}
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, child := range items {
		d.lines[fieldpath.Item(path, i)] = child.Line
		d.value(child, fieldpath.Item(path, i), target.Index(i))
	}
}

func (d *decoder) mapping(node *yaml.Node, path string, target reflect.Value) {
	target.Set(reflect.MakeMap(target.Type()))
	for _, entry := range d.pairs(node, path, 0) {
		d.lines[fieldpath.Child(path, entry.key.Value)] = entry.key.Line
		element := reflect.New(target.Type().Elem()).Elem()
		if isNull(entry.value) && element.Kind() == reflect.String {
			element.SetString(entry.value.Value) // A tag typed as null or ~ is that text.
		}
		d.value(entry.value, fieldpath.Child(path, entry.key.Value), element)
		target.SetMapIndex(reflect.ValueOf(entry.key.Value), element)
	}
}

// respell corrects the letter case of a value that is one of a field's choices.
func respell(field reflect.Value, choices string) {
	for choice := range strings.SplitSeq(choices, ",") {
		if choice != "" && strings.EqualFold(strings.TrimSpace(field.String()), choice) {
			field.SetString(choice)
		}
	}
}

func (d *decoder) structure(node *yaml.Node, path string, target reflect.Value) {
	if node.Kind == yaml.ScalarNode && target.Type() == reflect.TypeFor[policy.Document]() {
		// People paste policies as a block of JSON text.
		if parsed, fault := parseSpec([]byte(node.Value)); fault == nil {
			setLines(parsed, node.Line)
			node = parsed
		}
	}
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(target.Type()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !field.Anonymous {
			fields[name] = field
		}
	}
	pairs := d.pairs(node, path, 0)
	for _, entry := range pairs {
		name := entry.key.Value
		at := fieldpath.Child(path, entry.key.Value)
		d.lines[at] = entry.key.Line
		field, known := fields[name]
		switch {
		case known:
			value := target.FieldByIndex(field.Index)
			d.value(entry.value, at, value)
			respell(value, field.Tag.Get("enum"))
		case target.Type() == reflect.TypeFor[spec.Cluster]() && slices.Contains(setByBerth, name):
		case len(d.faults) > spec.MaxFaults:
		case strings.Contains(name, ":"):
			// The rest of the key is a value, which may be a secret.
			name, _, _ = strings.Cut(name, ":")
			d.fault(entry.key, fieldpath.Child(path, name), "has no space after its colon; put one there")
		default:
			d.fault(entry.key, at, "unknown field; did you mean %q?", nearest(name, slices.Sorted(maps.Keys(fields))))
		}
	}
	// Whether a field may be empty can depend on another field, so the check waits until all fields are decoded.
	for _, entry := range pairs {
		if field, known := fields[entry.key.Value]; known && d.budget >= 0 {
			d.refuseEmpty(target, field, entry, fieldpath.Child(path, entry.key.Value))
		}
	}
}

// nearest returns the known name that is most like a misspelled name.
func nearest(name string, known []string) string {
	name = strings.ToLower(name[:min(len(name), 64)])
	distance := func(candidate string) int {
		candidate = strings.ToLower(candidate)
		if len(name) > 2 && strings.Contains(candidate, name) {
			return min(len(candidate)-len(name), 1)
		}
		return levenshtein.ComputeDistance(name, candidate)
	}
	return slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
}
