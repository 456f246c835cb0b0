package cli

import (
	"testing"

	h "github.com/berth-infra/berth/test/harness"
)

func TestUnclearCommandsAreRefused(t *testing.T) {
	b := start(t)
	valid := file(t, small("a", ""))
	for want, args := range map[string][]string{
		"--if-match is empty":         {"delete", "a", "--if-match", ""},
		"--token is empty":            {"get", "--token", ""},
		"--label is empty":            {"tokens", "create", "t", "-l", ""},
		"--label gives team twice":    {"tokens", "create", "t", "-l", "team=a", "-l", "team=b"},
		"--retain is given 2 times":   {"delete", "a", "--retain", "--retain=false"},
		"berth patch takes one":       {"patch", "a", "-f", valid, "-f", valid},
		"berth permissions takes one": {"permissions", "-f", valid, "-f", valid},
		"an argument is empty":        {"operations", ""},
		"--label has no effect":       {"get", "a", "-l", "env=prod"},
		`unknown command "remove"`:    {"sandbox", "remove"},
		"the file has a second":       {"sandbox", "add", "-f", file(t, "type: a\n---\ntype: b\n")},
		"--prune needs a selector":    {"plan", "-f", valid, "--prune"},
		"-l only says what to prune":  {"plan", "-f", valid, "-l", "a=b"},
		"is not a plan":               {"apply", "--plan", valid},
		"has no effect with --plan":   {"apply", "--plan", valid, "--allow-destructive"},
		"has no file that ends in":    {"plan", "-f", t.TempDir(), "--prune", "-l", "a=b"},
		"a cluster's name or --all":   {"trust"},
		"write it as 24h":             {"audit", "--since", "yesterday"},
	} {
		t.Run(want, func(t *testing.T) {
			out, code := execute(t, "", args...)
			h.Contains(t, out, want)
			h.Equal(t, "the exit code", code, 1)
		})
	}
	h.Equal(t, "clusters and tokens", len(h.Must(b.List(t.Context()))(t))+len(h.Must(b.Tokens(t.Context()))(t)), 0)
}

func TestSettingsAndTheOutputFormatMayBeRepeated(t *testing.T) {
	b := start(t)
	h.Contains(t, run(t, 0, "", "get -o yaml -o json --server http://127.0.0.1:1 --server "+b.URL), `"items": []`)
}
