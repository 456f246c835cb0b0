package spec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxDepth bounds a document's nesting, far above the ten levels that a spec can use.
const maxDepth = 64

// Document is a cluster as someone wrote it, with what was wrong in the writing.
type Document struct {
	Cluster
	// Faults are those of form: syntax, unknown fields and wrong types. Check adds those of meaning.
	Faults Faults
	// Provisioned is true if the cluster has a network already. Others may have put subnets in it, so only
	// the cloud can tell whether a subnet's name needs a zone.
	Provisioned bool
	// Accepted are the specs that the cluster has or had. What is known not to work is refused only if none of
	// them has the same fault, so that such a cluster can still be changed and deleted.
	Accepted []Spec

	lines      map[string]int
	unreadable bool
}

// Read decodes JSON or YAML. Every value keeps the text that was typed, so 0042 and no stay as they are.
// The fields that berth itself sets are passed over, so that a cluster can be sent back as it was fetched.
func Read(data []byte) Document {
	root, fault := parse(data)
	if fault != nil {
		return Document{Faults: Faults{*fault}, unreadable: true}
	}
	return newDecoder().cluster(root)
}

// Patch applies a JSON merge patch, written in JSON or YAML, to a cluster.
func Patch(base Cluster, patch []byte) Document {
	changes, fault := parse(patch)
	if fault != nil {
		return Document{Faults: Faults{*fault}, unreadable: true}
	}
	root, fault := readJSON(encode(base))
	if fault != nil {
		return Document{Faults: Faults{*fault}, unreadable: true}
	}
	setLines(root, 0)
	d := newDecoder()
	doc := d.cluster(d.merge(root, changes, "", 0))
	doc.Accepted = []Spec{base.Spec}
	return doc
}

// Decode reads JSON or YAML into any struct, by the rules of Read.
func Decode(data []byte, target any) Faults {
	root, fault := parse(data)
	if fault != nil {
		return Faults{*fault}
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
	doc.Faults, doc.lines = d.faults, d.lines
	doc.unreadable = root.Kind != yaml.MappingNode || d.budget < 0
	return doc
}

// Check returns the document's faults, with more that the caller found, in the order of their lines and abridged.
func (d Document) Check(more ...Fault) Faults {
	if d.unreadable || len(d.Faults) > maxFaults {
		return d.Faults.Abridged()
	}
	all := slices.Clone(d.Faults)
	for _, fault := range append(validate(d), more...) {
		// A value that could not be read is not also reported as missing.
		if slices.ContainsFunc(d.Faults, func(f Fault) bool { return within(fault.Field, f.Field) }) {
			continue
		}
		fault.Line = d.line(fault.Field)
		all = append(all, fault)
	}
	slices.SortStableFunc(all, func(a, b Fault) int { return cmp.Compare(a.Line, b.Line) })
	return all.Abridged()
}

// Readable reports whether the text was a cluster at all, however faulty.
func (d Document) Readable() bool { return !d.unreadable }

// line is that of a field or, if it is absent, of the nearest thing around it.
func (d Document) line(path string) int {
	for {
		if line, ok := d.lines[path]; ok || path == "" {
			return line
		}
		path = path[:max(strings.LastIndexAny(path, ".["), 0)]
	}
}

var yamlError = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

func parse(data []byte) (*yaml.Node, *Fault) {
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	data = bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))
	if countMarks(data) > maxNodes {
		return nil, &Fault{Line: 1, Message: fmt.Sprintf("the document has more than %d values and comments; use shorter lists", maxNodes)}
	}
	data = unpaste(data)
	if json.Valid(data) {
		// YAML's parser refuses some JSON, such as escaped surrogate pairs.
		return readJSON(data)
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, &Fault{Line: 1, Message: "the document is empty; write it in JSON or YAML"}
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxFault(err)
		case isNull(doc.Content[0]):
		case root != nil:
			return nil, &Fault{Line: doc.Line, Message: "a second document begins here; keep one in each file"}
		default:
			root = doc.Content[0]
		}
	}
}

// countMarks counts the characters that can introduce a value or a comment. The parser builds a whole tree before
// it returns, at hundreds of bytes for each value, so the tree's size must be judged from the text. No mark
// introduces more than three nodes.
func countMarks(data []byte) (count int) {
	for i, c := range data {
		switch c {
		case ',', '[', '{', '#':
			count++
		case '-', ':', '?':
			// These are marks only before white space, of which YAML has some beyond ASCII.
			if i+1 == len(data) || data[i+1] <= ' ' || data[i+1] >= utf8.RuneSelf {
				count++
			}
		}
	}
	return count
}

var (
	fence     = regexp.MustCompile("(?s)\\A(\\s*)```\\w*(\\r?\\n.*\\n)```\\s*\\z")
	lineStart = regexp.MustCompile(`(?m)^[ \x{a0}-]*(?:[\w./-]+:\x{a0}+)?`)
)

// unpaste undoes what a chat or a web page adds to copied text, and keeps the lines where they are: a code
// fence around it, and no-break spaces where YAML wants plain ones. It leaves those within values.
func unpaste(data []byte) []byte {
	data = fence.ReplaceAll(data, []byte("$1$2"))
	if !bytes.ContainsRune(data, '\u00a0') {
		return data
	}
	return lineStart.ReplaceAllFunc(data, func(start []byte) []byte { return bytes.ReplaceAll(start, []byte("\u00a0"), []byte(" ")) })
}

func syntaxFault(err error) *Fault {
	fault := &Fault{Line: 1}
	if match := yamlError.FindStringSubmatch(err.Error()); match != nil && match[1] != "" {
		fault.Line, _ = strconv.Atoi(match[1])
	}
	fault.Message = fmt.Sprintf("neither JSON nor YAML: %s; indent with spaces, and quote values that begin with * or @ or hold a colon",
		shorten(yamlError.ReplaceAllString(err.Error(), ""), maxPathBytes))
	return fault
}

// jsonReader turns valid JSON into YAML's nodes, so that one decoder serves both.
type jsonReader struct {
	*json.Decoder
	data         []byte
	line, offset int
}

func readJSON(data []byte) (*yaml.Node, *Fault) {
	reader := jsonReader{Decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
	reader.UseNumber()
	return reader.node(0)
}

func (r *jsonReader) node(depth int) (*yaml.Node, *Fault) {
	token, err := r.Token()
	end := int(r.InputOffset())
	r.line += bytes.Count(r.data[r.offset:end], []byte("\n"))
	r.offset = end
	if err != nil || depth > maxDepth {
		return nil, &Fault{Line: r.line, Message: fmt.Sprintf("nested more than %d levels deep; flatten it", maxDepth)}
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Line: r.line, Value: fmt.Sprint(token)}
	switch token {
	case nil:
		node.Tag, node.Value = "!!null", ""
		return node, nil
	case json.Delim('{'):
		node.Kind = yaml.MappingNode
	case json.Delim('['):
		node.Kind = yaml.SequenceNode
	default:
		return node, nil
	}
	for r.More() {
		child, fault := r.node(depth + 1)
		if fault != nil {
			return nil, fault
		}
		node.Content = append(node.Content, child)
	}
	_, _ = r.Token() // The closing bracket, which valid JSON has.
	return node, nil
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

func setLines(node *yaml.Node, line int) {
	node.Line = line
	for _, child := range node.Content {
		setLines(child, line)
	}
}

// merge is RFC 7386 over nodes rather than over decoded values, which would lose how numbers were typed.
// It reads the patch as the decoder would, so that aliases and merge keys mean what they do in a whole document.
func (d *decoder) merge(base, patch *yaml.Node, path string, depth int) *yaml.Node {
	source := d.follow(patch)
	if source == nil || depth > maxDepth {
		return patch
	}
	if source.Kind != yaml.MappingNode {
		return source
	}
	changes := d.pairs(source, path, 0)
	changed := map[string]*yaml.Node{}
	for _, p := range changes {
		changed[p.key.Value] = &yaml.Node{}
	}
	merged := &yaml.Node{Kind: yaml.MappingNode, Line: patch.Line}
	for i := 0; base.Kind == yaml.MappingNode && i < len(base.Content); i += 2 {
		if key := base.Content[i].Value; changed[key] != nil {
			changed[key] = base.Content[i+1]
		} else {
			merged.Content = append(merged.Content, base.Content[i], base.Content[i+1])
		}
	}
	for _, p := range changes {
		if value := d.merge(changed[p.key.Value], p.value, child(path, p.key.Value), depth+1); !isNull(value) {
			merged.Content = append(merged.Content, p.key, value)
		}
	}
	return merged
}
