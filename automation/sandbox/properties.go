package sandbox

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Properties are a resource's values as JSON decodes them. Their shape depends on the kind.
type Properties map[string]any

// Text is a property that is a string, or "".
func (p Properties) Text(name string) string {
	text, _ := p[name].(string)
	return text
}

// Texts are the strings at a dotted path, through any lists on the way.
func (p Properties) Texts(path string) []string {
	var texts []string
	for _, value := range p.values(path) {
		if text, ok := value.(string); ok && text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// among are the strings that some properties hold. Spaces separate the names.
func (p Properties) among(names string) []string {
	var texts []string
	for name := range strings.FieldsSeq(names) {
		texts = append(texts, p.Texts(name)...)
	}
	return texts
}

// Tags are the resource's tags.
func (p Properties) Tags() map[string]string {
	tags := map[string]string{}
	object, _ := p["tags"].(map[string]any)
	for key, value := range object {
		tags[key] = fmt.Sprint(value)
	}
	return tags
}

// object is a property that is a map, or an empty map.
func (p Properties) object(name string) map[string]any {
	if object, ok := p[name].(map[string]any); ok {
		return object
	}
	return map[string]any{}
}

func (p Properties) values(path string) []any { return descend(map[string]any(p), path) }

func descend(value any, path string) []any {
	switch value := value.(type) {
	case nil:
		return nil
	case []any:
		var found []any
		for _, element := range value {
			found = append(found, descend(element, path)...)
		}
		return found
	case map[string]any:
		// A tag's key may hold dots of its own, so the whole path is tried as a key first.
		if whole, ok := value[path]; ok {
			return descend(whole, "")
		}
		if first, rest, ok := strings.Cut(path, "."); ok {
			return descend(value[first], rest)
		}
	}
	if path != "" {
		return nil
	}
	return []any{value}
}

// put sets a property or, given as name.key, one key of a map. A nil value removes it.
func (p Properties) put(path string, value any) {
	target := map[string]any(p)
	if name, key, ok := strings.Cut(path, "."); ok {
		inner, _ := p[name].(map[string]any)
		if inner == nil {
			inner = map[string]any{}
		}
		p[name], target, path = inner, inner, key
	}
	if target[path] = value; value == nil {
		delete(target, path)
	}
}

func (p Properties) clone() Properties {
	clone := Properties{}
	_ = json.Unmarshal([]byte(encode(p)), &clone) // It was just encoded.
	if clone == nil {
		return Properties{}
	}
	return clone
}

// same compares as AWS does: lists are sets, policies are documents, and empty is absent.
func same(a, b any) bool { return encode(normal(a)) == encode(normal(b)) }

func normal(value any) any {
	switch value := value.(type) {
	case string:
		var document map[string]any
		if strings.HasPrefix(strings.TrimSpace(value), "{") && json.Unmarshal([]byte(value), &document) == nil {
			return normal(document)
		}
	case []any:
		items := make([]string, len(value))
		for i, element := range value {
			items[i] = encode(normal(element))
		}
		if slices.Sort(items); len(items) == 0 {
			return nil
		}
		return items
	case map[string]any:
		object := map[string]any{}
		for key, element := range value {
			if element = normal(element); element != nil {
				object[key] = element
			}
		}
		if len(object) == 0 {
			return nil
		}
		return object
	}
	return value
}
