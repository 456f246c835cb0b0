// Package fieldpath builds and compares the paths by which faults name fields, such as spec.network.zones[1].
package fieldpath

import (
	"fmt"
	"strings"
)

// MaxBytes bounds a path. A path repeats a document's keys, which may be of any length.
const MaxBytes = 256

// Item is the path of a list's element.
func Item(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// Child is the path of a mapping's entry.
func Child(path, name string) string {
	if path == "" {
		return Shorten(name, MaxBytes)
	}
	// Every value beneath a key keeps a copy of that key in its path.
	return Shorten(path+"."+name, MaxBytes)
}

// Within reports whether a field is at a path or beneath it.
func Within(field, path string) bool {
	return field == path || strings.HasPrefix(field, path+".") || strings.HasPrefix(field, path+"[")
}

// Shorten takes the middle out of a text that is too long, since a message ends with its remedy.
func Shorten(text string, limit int) string {
	const gap = "…"
	if len(text) <= limit {
		return text
	}
	half := (limit - len(gap)) / 2
	return strings.ToValidUTF8(text[:half]+gap+text[len(text)-half:], "")
}
