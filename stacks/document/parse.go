package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/berth-infra/berth/stacks/internal/fieldpath"
	"github.com/berth-infra/berth/stacks/spec"
)

var yamlError = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// Text turns a file's bytes into UTF-8 without a byte order mark.
func Text(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // It replaces what it cannot decode.
	return text
}

// parseSpec parses a spec or a patch, which people often paste from a chat or a web page.
func parseSpec(data []byte) (*yaml.Node, *spec.Fault) { return parse(unpaste(Text(data))) }

func parse(data []byte) (*yaml.Node, *spec.Fault) {
	if countMarks(data) > maxNodes {
		return nil, &spec.Fault{
			Line:    1,
			Message: fmt.Sprintf("the document has more than %d values and comments; use shorter lists", maxNodes),
		}
	}
	if json.Valid(data) {
		// YAML's parser refuses some JSON, such as escaped surrogate pairs.
		return readJSON(data)
	}
	return readYAML(data)
}

// readYAML returns the one document in a text. It skips empty documents.
func readYAML(data []byte) (*yaml.Node, *spec.Fault) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var root *yaml.Node
	for {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, &spec.Fault{Line: 1, Message: "the document is empty; write it in JSON or YAML"}
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxFault(err)
		case isNull(doc.Content[0]):
		case root != nil:
			return nil, &spec.Fault{Line: doc.Line, Message: "a second document begins here; keep one in each file"}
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

func syntaxFault(err error) *spec.Fault {
	fault := &spec.Fault{Line: 1}
	if match := yamlError.FindStringSubmatch(err.Error()); match != nil && match[1] != "" {
		fault.Line, _ = strconv.Atoi(match[1])
	}
	fault.Message = fmt.Sprintf("neither JSON nor YAML: %s; indent with spaces, and quote values that begin with * or @ or hold a colon",
		fieldpath.Shorten(yamlError.ReplaceAllString(err.Error(), ""), fieldpath.MaxBytes))
	return fault
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

func setLines(node *yaml.Node, line int) {
	node.Line = line
	for _, child := range node.Content {
		setLines(child, line)
	}
}
