//go:build release

package e2e

import (
	"crypto/rand"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/aws"
	h "github.com/berth-infra/berth/test/harness"
)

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
