package e2e

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/spec/status"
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
	b, _ := startWithPassphrase(t)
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

	run(b, 0, "", "sandbox fault add --op update --type "+aws.TypeVPC+" --error UnauthorizedOperation")
	h.Contains(t, run(b, 1, small("a", "paused: true, tags: {a: b}"), "apply -f -"), "could not tag VPC network-vpc: UnauthorizedOperation")
	h.Contains(t, run(b, 0, "", "logs a"), "injected by a sandbox fault", "up failed")
	run(b, 0, "", "sandbox fault clear")
	h.Contains(t, run(b, 0, "", "delete a"), "13 deleted")
	h.Equal(t, "the sandbox", run(b, 0, "", "sandbox ls"), "[]\n")
	h.Contains(t, run(b, 0, "", "sandbox calls"), `"principal": "arn:aws:iam::123456789012:role/sandbox"`)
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

func TestApplyTakesEveryFileOrNoneAndAcceptTakesWhatWasSeen(t *testing.T) {
	b, _ := start(t)
	hub := func(name string) string { return "hub: {driver: csr, managedClusterName: " + name + "}" }
	first, second := " -f "+file(t, tiny("a", hub("seen"))), " -f "+file(t, tiny("b", ""))
	faulty := file(t, tiny("c", "tgas: {}"))
	h.Contains(t, run(b, 1, "", "validate -f "+faulty+first), faulty+":2: spec.tgas", "1 of 2 clusters are valid")
	h.Contains(t, run(b, 1, "", "apply"+first+" -f "+faulty), faulty+":2: spec.tgas", "no file was applied")
	h.Contains(t, run(b, 1, "", "apply"+first+first), "the cluster a is also in")
	h.Contains(t, run(b, 1, tiny("c", "infraId: a"), "apply"+first+" -f -"), "infraId a", "is also in")
	h.Equal(t, "operations", len(h.Must(b.Operations(t.Context(), "", 0))(t)), 0)
	h.Contains(t, run(b, 0, "", "apply"+first+second), "a (sandbox): ", "b (sandbox): ")

	// Only the server knows that the second file changes what is immutable.
	_, seen, err := b.Get(t.Context(), "a")
	h.OK(t, err)
	renamed := " -f " + file(t, tiny("a", hub("unseen")))
	h.Contains(t, run(b, 1, tiny("b", "infraId: other"), "apply"+renamed+" -f -"), "is immutable", "no file was applied")
	h.Contains(t, run(b, 0, "", "get a"), "berth accept a --if-match "+seen, "name on the hub  seen")

	run(b, 0, "", "apply"+renamed)
	for _, verb := range []string{"accept", "deny"} {
		b.Raw("POST", "/v1/clusters/a/"+verb, "", "If-Match", seen).Problem(t, 412, status.CodePreconditionFailed)
		h.Contains(t, run(b, 1, "", verb+" a --if-match "+seen), status.CodePreconditionFailed)
	}
	b.Expect("a", status.HubRegistered, status.False, status.ReasonPendingAcceptance)
	h.Contains(t, run(b, 0, "", "accept a"), "name on the hub  unseen")
	b.Expect("a", status.HubRegistered, status.True, status.ReasonAccepted)
	h.Contains(t, run(b, 0, "", "delete b --retain"), "left in place: network-vpc (vpc-", "stay in the cloud, and may go on being billed")
	h.Must(os.Stat(b.StatePath("b")))(t)
	b.Succeeds(b.Remove("a"))
	b.Tidy()
	_, err = os.Stat(b.StatePath("a"))
	h.Equal(t, "the state of a deleted cluster is gone", errors.Is(err, fs.ErrNotExist), true)
}
