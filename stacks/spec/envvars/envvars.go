// Package envvars turns a cluster's outputs into environment variables. The server prints them as exports for a
// shell, and the command line as JSON or YAML.
package envvars

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/spec"
)

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notInName = regexp.MustCompile(`[^A-Z0-9]`)
)

// Of returns the variables by name. Each variable is named after its output's path. A list's values are joined
// by commas, and the tags, whose keys can be anything, are one JSON object.
func Of(outputs *spec.Outputs) (map[string]string, error) {
	data, err := json.Marshal(outputs)
	if err != nil {
		return nil, fmt.Errorf("encoding the outputs: %w", err)
	}
	var tree map[string]any
	if err := json.Unmarshal(data, &tree); err != nil {
		return nil, fmt.Errorf("decoding the outputs: %w", err)
	}
	tags, err := json.Marshal(outputs.Tags)
	if err != nil {
		return nil, fmt.Errorf("encoding the tags: %w", err)
	}
	tree["tags"] = string(tags)
	values := map[string][]string{}
	flatten("BERTH", tree, values)
	variables := map[string]string{}
	for name, list := range values {
		variables[name] = strings.Join(list, ",")
	}
	return variables, nil
}

// flatten adds the leaves of a JSON value to into, under the names of their paths.
func flatten(name string, value any, into map[string][]string) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			flatten(name+"_"+upperSnakeCase(key), value[key], into)
		}
	case []any:
		for _, element := range value {
			flatten(name, element, into)
		}
	default:
		into[name] = append(into[name], fmt.Sprint(value))
	}
}

func upperSnakeCase(key string) string {
	words := wordStart.ReplaceAllString(key, "${1}_$2")
	return notInName.ReplaceAllString(strings.ToUpper(words), "_")
}
