package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	h "github.com/berth-infra/berth/test/harness"
)

// The guides in docs/guides are run as a reader would follow them. All sh blocks of a guide run in one shell, in
// order, and must succeed. A text block gives the whole output of the sh block before it: "..." stands for any lines
// if it is alone on its line, and otherwise for any text within the line. A comment on the line before a block, which
// is not rendered, changes what happens to the block:
//
//	<!-- test: save FILE -->  The block is written to FILE.
//	<!-- test: fails -->      The block's last command must exit with 1.
//	<!-- test: skip -->       The block is not run, but the outputs' variables that it uses must be set.

var (
	fencedBlock    = regexp.MustCompile("(?ms)^(?:<!-- test: ([^\n]*) -->\n)?```(\\w*)\n(.*?)^```$")
	outputVariable = regexp.MustCompile(`\$\{?(BERTH_\w+)`)
	spaces         = regexp.MustCompile(` +`)
)

// guideStep is a block of a guide that the test acts on.
type guideStep struct {
	// line is where the block starts in the guide.
	line int
	// script is the shell code that carries the block out.
	script string
	// shown is the output that the guide shows, or "".
	shown string
}

func readGuide(t *testing.T, text string) []guideStep {
	var steps []guideStep
	for _, at := range fencedBlock.FindAllStringIndex(text, -1) {
		block := fencedBlock.FindStringSubmatch(text[at[0]:at[1]])
		marker, language, body := block[1], block[2], block[3]
		step := guideStep{line: strings.Count(text[:at[0]], "\n") + 1}
		switch {
		case marker == "" && language == "":
			continue // A diagram
		case marker == "" && language == "text" && len(steps) > 0 && steps[len(steps)-1].shown == "":
			steps[len(steps)-1].shown = body
			continue
		case marker == "" && language == "sh":
			step.script = body
		case marker == "fails":
			step.script = "set +e\n" + body + "code=$?\nset -e\ntest $code = 1\n"
		case marker == "skip":
			step.script = ":\n"
			for _, variable := range outputVariable.FindAllStringSubmatch(body, -1) {
				step.script += `: "$` + variable[1] + "\"\n"
			}
		case strings.HasPrefix(marker, "save "):
			step.script = "cat >" + strings.TrimPrefix(marker, "save ") + " <<'END'\n" + body + "END\n"
		default:
			t.Fatalf("line %d: the test does not know what to do with a %q block marked %q", step.line, language, marker)
		}
		steps = append(steps, step)
	}
	return steps
}

// isShownBy reports whether a command's output is what a guide shows. The width of a table's columns does not count.
func isShownBy(output, shown string) bool {
	var pattern strings.Builder
	for line := range strings.Lines(spaces.ReplaceAllString(shown, " ")) {
		if line == "...\n" {
			pattern.WriteString(`(.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, `.*`))
		}
	}
	return regexp.MustCompile(`\A` + pattern.String() + `\z`).MatchString(spaces.ReplaceAllString(output, " "))
}

func TestGuides(t *testing.T) {
	t.Parallel()
	paths := h.Must(filepath.Glob(filepath.Join(h.Root(), "docs", "guides", "*.md")))(t)
	if len(paths) == 0 {
		t.Fatal("there is no guide")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			b, cloud := startWithPassphrase(t)
			followGuide(b, readGuide(t, string(h.Must(os.ReadFile(path))(t))))
			h.Equal(t, "what the guide leaves of berth's", cloud.List().Marked().IDs(), nil)
		})
	}
}

// followGuide runs the steps in one shell against the server, and compares the output of each with the guide's.
func followGuide(b *h.Berth, steps []guideStep) {
	t := b.T
	var script strings.Builder
	for _, step := range steps {
		fmt.Fprintf(&script, "{\n%s} >%d.out 2>&1\n", step.script, step.line)
	}
	bin := t.TempDir()
	h.OK(t, os.Symlink(b.Binary, filepath.Join(bin, "berth")))
	shell := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script.String())
	shell.Dir = t.TempDir()
	shell.Env = b.Command().Env
	shell.Env = append(shell.Env, "PATH="+bin+":"+os.Getenv("PATH"))
	complaint, shellErr := shell.CombinedOutput()

	var last guideStep
	var output []byte
	for _, step := range steps {
		printed, err := os.ReadFile(filepath.Join(shell.Dir, fmt.Sprint(step.line, ".out")))
		if err != nil && shellErr != nil {
			break // The shell stopped before this step.
		}
		h.OK(t, err)
		last, output = step, printed
		if step.shown != "" && !isShownBy(string(output), step.shown) {
			t.Errorf("the block at line %d printed:\n%s\nbut the guide shows:\n%s", step.line, output, step.shown)
		}
	}
	if shellErr != nil {
		t.Fatalf("the block at line %d ended the shell with %v:\n%s%s", last.line, shellErr, output, complaint)
	}
	if last.shown == "" {
		t.Fatal("a guide must end by showing the result of its last command")
	}
}

func TestAGuidesOutputMustMatchWholly(t *testing.T) {
	const output = "10:00 started\nNAME    ID\ndev     vpc-1\n"
	for shown, want := range map[string]bool{
		"... started\nNAME ID\ndev  vpc-...\n": true,
		"...\nNAME ID\n...\n":                  true,
		"...\ndev vpc-1\n...\n":                true,
		"NAME ID\ndev vpc-1\n":                 false,
		"...\nNAME ID\n":                       false,
		"...\ndev vpc-2\n":                     false,
		"...\ndev vpc-1\nNAME ID\n...\n":       false,
		"10:00 ...vpc-1\n":                     false,
	} {
		h.Equal(t, "a match with "+shown, isShownBy(output, shown), want)
	}
}
