package cli

import (
	"regexp"
	"strings"
)

var (
	// activeWord matches a word that could be markup, HTML, a link, a mention or an emoji. It ends at a table's bar.
	activeWord = regexp.MustCompile(`(?i)[^\s|]*(?:[\\\x60*_\[\]<>&#@~$!]|:[^\s|]|www\.)[^\s|]*`)
	backticks  = regexp.MustCompile("`+")
)

// literal keeps text from being read as anything but text. It uses code spans, since GitHub makes mentions and links
// of words with a backslash too.
func literal(text string) string {
	text = activeWord.ReplaceAllStringFunc(strings.ReplaceAll(plain(text), "\n", " "), func(word string) string {
		fence := fenceFor(word, "`")
		if fence != "`" {
			word = " " + word + " " // The spaces keep the word's own backticks apart from the fence, and are not shown.
		}
		return fence + word + fence
	})
	return strings.ReplaceAll(text, "|", `\|`)
}

// fenced is a block of code.
func fenced(lines []string) string {
	text := plain(strings.Join(lines, "\n"))
	fence := fenceFor(text, "```")
	return fence + "diff\n" + text + "\n" + fence
}

// fenceFor lengthens a fence until no run of backticks in a text can end it.
func fenceFor(text, fence string) string {
	for _, run := range backticks.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence
}
