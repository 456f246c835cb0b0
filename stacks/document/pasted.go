package document

import (
	"bytes"
	"regexp"
)

var (
	fence     = regexp.MustCompile("(?s)\\A(\\s*)```\\w*(\\r?\\n.*\\n)```\\s*\\z")
	lineStart = regexp.MustCompile(`(?m)^[ \x{a0}-]*(?:[\w./-]+:\x{a0}+)?`)
)

// unpaste undoes what a chat or a web page adds to copied text: a code fence around the text, and no-break spaces
// where YAML wants plain spaces. It keeps the no-break spaces within values, and every line keeps its number.
func unpaste(data []byte) []byte {
	data = fence.ReplaceAll(data, []byte("$1$2"))
	if !bytes.ContainsRune(data, '\u00a0') {
		return data
	}
	return lineStart.ReplaceAllFunc(data, func(start []byte) []byte { return bytes.ReplaceAll(start, []byte("\u00a0"), []byte(" ")) })
}
