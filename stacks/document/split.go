package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
)

var (
	// In YAML such a line begins a document wherever it stands, even within a block of text.
	documentStart = regexp.MustCompile(`(?m)^---(?:[ \t]|\r?$)`)
	// emptyLine matches a comment, a directive, a marker alone, or nothing.
	emptyLine = regexp.MustCompile(`^(?:(?:---|\.\.\.)(?:\s+#.*)?|%.*|\s*#.*)?\s*$`)
)

// Part is one of the documents in a file.
type Part struct {
	text []byte
	// Line is that of the file on which the part begins.
	Line int
}

// Body is the part after as many empty lines as come before it, so that a fault in it has the file's line.
func (p Part) Body() []byte { return append(bytes.Repeat([]byte("\n"), p.Line-1), p.text...) }

// Split cuts a file into its documents, and leaves out those with only comments. YAML's documents have --- between
// them, and JSON's follow each other. A fault in one part does not hide those of the others.
func Split(data []byte) []Part {
	text := unpaste(Text(data))
	cuts := jsonCuts(text)
	if cuts == nil {
		for _, match := range documentStart.FindAllIndex(text, -1) {
			cuts = append(cuts, match[0])
		}
	}
	var parts []Part
	begin, line := 0, 1
	for _, end := range append(cuts, len(text)) {
		if piece := text[begin:end]; hasContent(piece) {
			parts = append(parts, Part{text: piece, Line: line})
		}
		line += bytes.Count(text[begin:end], []byte("\n"))
		begin = end
	}
	if len(parts) == 1 {
		return []Part{{text: data, Line: 1}} // An idempotency key goes by the bytes as they were typed.
	}
	return parts
}

func hasContent(text []byte) bool {
	for line := range bytes.Lines(text) {
		if !emptyLine.Match(line) {
			return true
		}
	}
	return false
}

// jsonCuts returns where each value ends, or nil unless the text is a series of JSON objects.
func jsonCuts(text []byte) (cuts []int) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for {
		err := decoder.Decode(&struct{}{})
		switch {
		case errors.Is(err, io.EOF):
			return cuts
		case err != nil:
			return nil
		}
		cuts = append(cuts, int(decoder.InputOffset()))
	}
}
