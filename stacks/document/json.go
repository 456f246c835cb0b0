package document

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/berth-infra/berth/stacks/spec"
)

// jsonReader turns valid JSON into YAML's nodes, so that one decoder serves both.
type jsonReader struct {
	*json.Decoder
	data         []byte
	line, offset int
}

func readJSON(data []byte) (*yaml.Node, *spec.Fault) {
	reader := jsonReader{Decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
	reader.UseNumber()
	return reader.node(0)
}

func (r *jsonReader) node(depth int) (*yaml.Node, *spec.Fault) {
	token, err := r.Token()
	end := int(r.InputOffset())
	r.line += bytes.Count(r.data[r.offset:end], []byte("\n"))
	r.offset = end
	if err != nil || depth > maxDepth {
		return nil, &spec.Fault{Line: r.line, Message: fmt.Sprintf("nested more than %d levels deep; flatten it", maxDepth)}
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Line: r.line, Value: fmt.Sprint(token)}
	switch token {
	case nil:
		node.Tag = "!!null"
		node.Value = ""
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
