package export

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	notInName = regexp.MustCompile(`[^A-Z0-9]`)
)

// Env is the outputs as exports for a POSIX shell. Each variable is named after its path. A list's values
// are joined by commas, and the tags, whose keys can be anything, are one JSON object.
func (s Source) Env() ([]byte, error) {
	data, err := json.Marshal(s.Outputs)
	if err != nil {
		return nil, err
	}
	var tree map[string]any
	if err := json.Unmarshal(data, &tree); err != nil {
		return nil, err
	}
	tags, err := json.Marshal(s.Tags)
	tree["tags"] = string(tags)
	values := map[string][]string{}
	flatten("BERTH", tree, values)
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(values)) {
		text = fmt.Appendf(text, "export %s=%s\n", name, shellescape.Quote(strings.Join(values[name], ",")))
	}
	return text, err
}

func flatten(name string, value any, into map[string][]string) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			flatten(name+"_"+notInName.ReplaceAllString(strings.ToUpper(wordStart.ReplaceAllString(key, "${1}_$2")), "_"), value[key], into)
		}
	case []any:
		for _, element := range value {
			flatten(name, element, into)
		}
	default:
		into[name] = append(into[name], fmt.Sprint(value))
	}
}
