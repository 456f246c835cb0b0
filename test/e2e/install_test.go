package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud"
	h "github.com/berth-infra/berth/test/harness"
)

// script runs in an empty directory, which it returns, with the repository as $ROOT.
func script(t *testing.T, text string) string {
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", text)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "ROOT="+h.Root())
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	return cmd.Dir
}

func TestImagePinsThePluginsThatStacksAskFor(t *testing.T) {
	h.Contains(t, source(t, "examples/deploy/Dockerfile"),
		"resource aws "+aws.PluginVersion+" ", "resource azure-native "+azure.PluginVersion+" ", "resource kubernetes "+cloud.KubernetesPluginVersion+"\n")
}

func TestDoctorNamesEachRemedy(t *testing.T) {
	b, cloud := startWithPassphrase(t)
	h.Contains(t, run(b, 0, "", "doctor"), "ok      pulumi", "ok      plugins", "ok      credentials: AWS account 123456789012", "ok      state", "ok      database")
	cloud.Deny("arn:aws:iam::567890123456:role/berth")
	out := run(b, 1, h.Example(t, "aws-hub"), "doctor -f - --database postgres://berth:hunter2@127.0.0.1:1/berth --state postgres://berth:hunter2@127.0.0.1:1/state")
	h.Contains(t, out, "failed  credentials: could not assume arn:aws:iam::567890123456:role/berth", "failed  state", "failed  database")
	h.Equal(t, "remedies", strings.Count(out, "remedy: "), 3)
	if strings.Contains(out, "hunter2") {
		t.Fatalf("a password is in:\n%s", out)
	}
}

func TestLookingAtANewDataDirectoryLeavesItNew(t *testing.T) {
	t.Parallel()
	b, dir := h.New(t, h.NewSandbox), t.TempDir()
	h.Contains(t, run(b, 0, "", "doctor --sandbox --data-dir "+dir), "ok      database: SQLite in "+dir+"\n")
	h.Contains(t, run(b, 1, "", "pulumi a --data-dir "+dir+" -- preview"), "no server has used")
	h.Equal(t, "files", len(h.Must(os.ReadDir(dir))(t)), 0)
}

// Cobra writes the script to the process's own standard output, so only the binary can show it.
func TestCompletionScriptIsPrinted(t *testing.T) {
	t.Parallel()
	h.Contains(t, run(h.New(t, h.NewSandbox), 0, "", "completion bash"), "__start_berth")
}
