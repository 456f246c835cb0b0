//go:build live

// Package live takes clusters through their life in real accounts. It makes resources that are billed.
package live

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// ambient is whichever cloud the environment's credentials lead to. Only berth looks at it.
type ambient struct{ h.Cloud }

func (ambient) Flags() []string {
	return []string{"--retry-base", "5s", "--retry-max", "1m", "--lease", "15s"}
}
func (ambient) Env() []string { return nil }

func TestLife(t *testing.T) {
	places := map[string]string{}
	if account := os.Getenv("LIVE_AWS_ACCOUNT"); account != "" {
		places["aws"] = fmt.Sprintf("aws: {region: us-east-1, account: %q}, network: {egress: Single}", account)
	}
	if subscription := os.Getenv("LIVE_AZURE_SUBSCRIPTION"); subscription != "" {
		places["azure"] = fmt.Sprintf("azure: {location: eastus, subscription: %q}", subscription)
	}
	if len(places) == 0 {
		t.Fatal("set LIVE_AWS_ACCOUNT, LIVE_AZURE_SUBSCRIPTION or both to where the test may make resources")
	}
	t.Setenv("TEST_PATIENCE", time.Hour.String())
	h.Binary = filepath.Join(h.Root(), "bin", "berth")
	for cloud, place := range places {
		t.Run(cloud, func(t *testing.T) { live(t, place) })
	}
}

func live(t *testing.T, place string) {
	name := "berth-live-" + strings.ToLower(rand.Text()[:6])
	b := h.New(t, func(*testing.T, string) h.Cloud { return ambient{} })
	// A failed test must leave the means to delete what it made.
	b.DataDir = filepath.Join(h.Root(), ".berth", name)
	h.OK(t, os.MkdirAll(b.DataDir, 0o700))
	b.Restart()
	t.Cleanup(func() {
		out, err := b.Command("delete", name).CombinedOutput()
		if _, failed := err.(*exec.ExitError); failed { //nolint:errorlint // It is not wrapped.
			t.Errorf("%s may still exist; run berth serve --data-dir %s, and delete it:\n%s", name, b.DataDir, out)
		}
		orphans, err := b.Command("orphans", "-o", "json").Output()
		if err != nil || strings.Contains(string(orphans), name) {
			t.Errorf("orphans: %s %v", orphans, err)
		}
	})
	// Nobody serves the issuer. IAM does not call it, since berth gives a new provider a thumbprint.
	b.Submit(fmt.Sprintf(`{name: %s, spec: {%s, endpointAccess: Private, tags: {purpose: test},
		identity: {issuerUrl: "https://oidc.example.com/%[1]s", roles: [{name: app, serviceAccounts: [default/app]}]}}}`, name, place))
	b.Becomes(name, status.Ready)
	h.Equal(t, "drift of a new cluster", b.Drift(name), nil)
	retag := b.Change(name, "{tags: {purpose: retag}}").Summary
	h.Equal(t, "what a retag made, replaced or deleted", retag.Create+retag.Replace+retag.Delete, 0)
	h.Equal(t, "drift after the retag", b.Drift(name), nil)
	b.Steady(name)
}
