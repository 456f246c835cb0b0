package e2e

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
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

// mainJob takes a cluster through its life with a binary that is outside the checkout.
func mainJob(t *testing.T, binary string) {
	b := h.New(t, h.NewSandbox)
	b.Binary, b.Dir = binary, t.TempDir()
	b.Restart()
	h.Contains(t, run(b, 0, "", "version"), "berth ", "plugins aws "+aws.PluginVersion)
	h.Contains(t, run(b, 0, small("a", ""), "apply -f -"), "13 created")
	h.Contains(t, run(b, 0, "", "delete a"), "13 deleted")
}

func TestArchiveDoesTheMainJob(t *testing.T) {
	t.Parallel()
	dir := script(t, `"$ROOT/test/tools/dist.sh" . `+runtime.GOOS+"/"+runtime.GOARCH+`
		sha256sum -c SHA256SUMS || shasum -a 256 -c SHA256SUMS
		tar --strip-components 1 -xzf berth-*.tar.gz`)
	mainJob(t, filepath.Join(dir, "berth"))
}

func TestGoInstallDoesTheMainJob(t *testing.T) {
	t.Parallel()
	// The module comes from git, and its dependencies from the module cache.
	const path = "github.com/berth-infra/berth"
	version := "v0.0.1-test" + strings.ToLower(rand.Text())
	dir := script(t, `mkdir source
		(cd "$ROOT" && tar -cf - go.mod go.sum automation cmd components server stacks) | tar -C source -xf -
		git -C source init -q
		git -C source add .
		git -C source -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm test
		git -C source -c tag.gpgsign=false tag `+version+`
		cache=$(go env GOMODCACHE)
		trap 'chmod -R u+w "$cache/`+path+`@`+version+`"; rm -rf "$cache/`+path+`@`+version+`" "$cache/cache/download/`+path+`/@v/`+version+`".*' EXIT
		export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$PWD/source.insteadOf" GIT_CONFIG_VALUE_0=https://`+path+`
		GIT_ALLOW_PROTOCOL=file GOPRIVATE=`+path+` GOSUMDB=off GOPROXY="file://$cache/cache/download" GOBIN="$PWD" \
			go install -ldflags '-s -w' `+path+`/cmd/berth@`+version+`
		./berth version | grep -F `+version)
	mainJob(t, filepath.Join(dir, "berth"))
}

func TestImagePinsThePluginsThatStacksAskFor(t *testing.T) {
	h.Contains(t, source(t, "examples/deploy/Dockerfile"),
		"resource aws "+aws.PluginVersion+" ", "resource azure-native "+azure.PluginVersion+" ", "resource kubernetes "+cloud.KubernetesPluginVersion+"\n")
}

func TestDoctorNamesEachRemedy(t *testing.T) {
	b, cloud := start(t)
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

func TestCompletionOffersClusters(t *testing.T) {
	b, _ := start(t)
	b.Submit(tiny("alpha", ""))
	h.Contains(t, run(b, 0, "", "completion bash"), "__start_berth")
	h.Contains(t, run(b, 0, "", "__complete delete al"), "alpha\n")
}
