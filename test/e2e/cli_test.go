package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec"
	h "github.com/berth-infra/berth/test/harness"
)

// run demands an exit code of a command, and returns what it printed.
func run(b *h.Berth, wantCode int, input, command string) string {
	b.T.Helper()
	out, code := b.Run(input, strings.Fields(command)...)
	if code != wantCode {
		b.T.Fatalf("berth %s exited with %d, not %d:\n%s", command, code, wantCode, out)
	}
	return out
}

func TestCommandsDoTheMainJob(t *testing.T) {
	b, _ := start(t)
	out := run(b, 0, small("a", ""), "apply -f -")
	h.Contains(t, out, "created network-vpc (vpc-", "a (sandbox): 13 created")
	if strings.Contains(out, "\x1b") {
		t.Fatalf("progress that goes to a pipe has escape sequences: %q", out)
	}
	h.Contains(t, run(b, 0, small("a", ""), "apply -f -"), "needs no change")
	h.Contains(t, run(b, 0, "", "get"), "aws/us-east-1 (sandbox)  True")
	vpc := decode[api.Outputs](t, run(b, 0, "", "outputs a")).Network.ID
	h.Contains(t, run(b, 0, "", "resources a"), vpc)
	first := decode[api.List[api.Resource]](t, run(b, 0, "", "resources a -o json --limit 10"))
	rest := decode[api.List[api.Resource]](t, run(b, 0, "", "resources a -o json --cursor "+first.NextCursor))
	h.Equal(t, "two pages", slices.Concat(first.Items, rest.Items), h.Must(b.Resources(t.Context(), "a"))(t))
	h.Contains(t, run(b, 0, run(b, 0, "", "get a -o yaml"), "apply -f -"), "needs no change")

	run(b, 0, "", `sandbox set `+vpc+` tags.stray="x" enableDnsSupport=false`)
	h.Contains(t, run(b, 0, "", "refresh a"), "Drifted=True")
	h.Contains(t, run(b, 0, "", "get a"), "enableDnsSupport: want true, got false")
	h.Contains(t, run(b, 0, "", "repair a"), "1 updated")
	h.Contains(t, run(b, 1, "spec: {network: {egress: None}}", "patch a -f -"), "NAT gateway network-nat-us-east-1a", "--allow-destructive")

	run(b, 0, "", "sandbox fault add --op update --type "+spec.TypeVPC+" --error UnauthorizedOperation")
	h.Contains(t, run(b, 1, small("a", "paused: true, tags: {a: b}"), "apply -f -"), "could not update VPC network-vpc: UnauthorizedOperation")
	h.Contains(t, run(b, 0, "", "logs a"), "injected by a sandbox fault", "up failed")
	run(b, 0, "", "sandbox fault clear")
	h.Contains(t, run(b, 0, "", "delete a"), "13 deleted")
	h.Equal(t, "the sandbox", run(b, 0, "", "sandbox ls"), "[]\n")
	h.Contains(t, run(b, 0, "", "sandbox calls"), `"principal": "arn:aws:iam::123456789012:role/sandbox"`)
}

func TestValidateNeedsNoServerAndGivesEveryLine(t *testing.T) {
	t.Parallel()
	b := h.New(t, h.NewSandbox)
	for _, path := range h.Must(filepath.Glob(filepath.Join(h.Root(), "examples", "*.yaml")))(t) {
		h.Contains(t, run(b, 0, "", "validate -f "+path), "is valid")
	}
	h.Contains(t, run(b, 1, "name: a\nspec:\n  aws: {region: us-east-1}\n  netwokr: {}\n", "validate -f -"),
		"-:3: spec.aws.account: is required", `-:4: spec.netwokr: unknown field; did you mean "network"?`)
	h.Equal(t, "a fault for a program", decode[api.Problem](t, run(b, 1, small("a", "tgas: {}"), "validate -f - -o json --server unused")).Errors[0].Field, "spec.tgas")
}

func TestDataDirectoryKeepsItsModeAndItsToken(t *testing.T) {
	b, _ := start(t)
	h.Contains(t, run(b, 1, "", "serve --listen 127.0.0.1:0"), "is for the sandbox")
	h.Contains(t, run(b, 1, "", "serve --sandbox --workers 0 --auto-approve-arn ("), "--workers", "--auto-approve-arn")

	own := h.New(t, h.NewSandbox)
	own.Without = []string{"BERTH_ADMIN_TOKEN"}
	own.Restart()
	token := h.Must(os.Stat(filepath.Join(own.DataDir, "admin-token")))(t)
	h.Equal(t, "the token's permissions", token.Mode().Perm(), 0o600)
	h.Contains(t, run(own, 0, "", "get"), "NAME")
	if slices.ContainsFunc([]string{"admin-token", "passphrase"}, func(name string) bool {
		return strings.Contains(own.Log(), strings.TrimSpace(string(h.Must(os.ReadFile(filepath.Join(own.DataDir, name)))(t))))
	}) {
		t.Fatal("a secret is in the log")
	}
}
