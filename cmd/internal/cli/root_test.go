package cli

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// allCommands returns a command and everything beneath it.
func allCommands(cmd *cobra.Command) []*cobra.Command {
	commands := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		commands = append(commands, allCommands(sub)...)
	}
	return commands
}

// invocation matches a call of berth in a line of shell, up to a pipe, a redirection or the end of a substitution.
var invocation = regexp.MustCompile(`(?m)^[^#\n]*?\bberth ([^|>)\n]*)`)

// word matches one argument, which may be in double quotes.
var word = regexp.MustCompile(`"[^"]*"|\S+`)

// parse checks a command line as cobra would before running it, and returns the path of the command that it calls.
func parse(t *testing.T, line string) string {
	t.Helper()
	cmd, rest, err := root(testWiring).Find(word.FindAllString(line, -1))
	if err != nil {
		t.Fatalf("berth %s: %v", line, err)
	}
	if err := cmd.ParseFlags(rest); err != nil {
		t.Fatalf("berth %s: %v", line, err)
	}
	args := cmd.Flags().Args()
	for _, err := range []error{cmd.ValidateArgs(args), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), checkArguments(cmd, args)} {
		if err != nil {
			t.Errorf("berth %s: %v", line, err)
		}
	}
	return cmd.CommandPath()
}

func TestEveryCommandHasAGroupADescriptionAndExamplesThatParse(t *testing.T) {
	for _, cmd := range allCommands(root(testWiring)) {
		t.Run(cmd.CommandPath(), func(t *testing.T) {
			if cmd.Short == "" || cmd.Long == "" {
				t.Error("it needs a short and a long description")
			}
			// A parent with only a few subcommands lists them without groups.
			if parent := cmd.Parent(); parent != nil && len(parent.Commands()) > 4 && !parent.ContainsGroup(cmd.GroupID) {
				t.Errorf("%q is no group of %s", cmd.GroupID, parent.CommandPath())
			}
			shown := false
			for _, match := range invocation.FindAllStringSubmatch(cmd.Example, -1) {
				called := parse(t, match[1])
				shown = shown || strings.HasPrefix(called+" ", cmd.CommandPath()+" ")
			}
			if !shown {
				t.Errorf("no example calls it:\n%s", cmd.Example)
			}
		})
	}
}

func TestEveryCommandWithAResultTakesJSONAndYAML(t *testing.T) {
	withoutResult := []string{"serve", "pulumi", "help", "completion"}
	for _, top := range root(testWiring).Commands() {
		if slices.Contains(withoutResult, top.Name()) {
			continue
		}
		for _, cmd := range allCommands(top) {
			if err := cmd.ParseFlags([]string{"-o", "json", "-o", "yaml"}); err != nil {
				t.Errorf("%s: %v", cmd.CommandPath(), err)
			}
		}
	}
}

func TestDocumentsAreJSONAndTheRestIsText(t *testing.T) {
	const cluster = "name: a\nspec: {aws: {region: us-east-1, account: '123456789012'}}"
	t.Setenv("BERTH_DATA_DIR", t.TempDir())
	for line, want := range map[string]string{
		"schema cluster":           "{\n",
		"schema cluster -o yaml":   "---\n",
		"permissions -f -":         "{\n",
		"permissions -f - -o yaml": "---\nitems:\n",
		"sandbox ls":               "[]\n",
		"sandbox ls -o yaml":       "---\n[]\n",
		"validate -f -":            "a is valid\n",
		"validate -f - -o json":    "{\n",
		"version":                  "berth ",
		"version -o json":          "{\n",
	} {
		var out bytes.Buffer
		cmd := root(testWiring)
		cmd.SetArgs(strings.Fields(line))
		cmd.SetIn(strings.NewReader(cluster))
		cmd.SetOut(&out)
		if err := cmd.ExecuteContext(t.Context()); err != nil || !strings.HasPrefix(out.String(), want) {
			t.Errorf("berth %s printed %.40q and returned %v; want it to begin with %q", line, out.String(), err, want)
		}
	}
}

func TestEnvGivesTheSameVariablesAsExportsAndAsValues(t *testing.T) {
	t.Setenv("PATH", "/bin")
	variables := []string{"PULUMI_BACKEND_URL=file:///my state?a=b"}
	var exports bytes.Buffer
	printExports(&exports, variables, "/cli")
	if want := "unset PULUMI_CONFIG_PASSPHRASE\nexport PULUMI_BACKEND_URL='file:///my state?a=b'\nexport PATH=/cli:\"$PATH\"\n"; exports.String() != want {
		t.Errorf("the exports are %q; want %q", exports.String(), want)
	}
	values, err := yamlOutput.encode(variableValues(variables, "/cli"))
	if want := "---\nPATH: /cli:/bin\nPULUMI_BACKEND_URL: file:///my state?a=b\nPULUMI_CONFIG_PASSPHRASE: null\n"; err != nil || string(values) != want {
		t.Errorf("the values are %q, %v; want %q", values, err, want)
	}
}

func TestTheReferenceNamesEveryCommandAndFlag(t *testing.T) {
	data, err := os.ReadFile("../../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	mentions := func(text string) bool {
		return regexp.MustCompile("`" + regexp.QuoteMeta(text) + "[` ]").Match(data)
	}
	for _, top := range root(testWiring).Commands() {
		commands := allCommands(top)
		if top.Name() == "completion" {
			// Cobra's own help describes each shell.
			commands = commands[:1]
		}
		for _, cmd := range commands {
			if path := strings.TrimPrefix(cmd.CommandPath(), "berth "); !mentions(path) {
				t.Errorf("docs/cli.md lacks the command %s", path)
			}
			cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
				if !mentions("--" + flag.Name) {
					t.Errorf("docs/cli.md lacks --%s of %s", flag.Name, cmd.CommandPath())
				}
			})
		}
	}
}
