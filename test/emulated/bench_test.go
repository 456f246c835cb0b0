//go:build emulated && bench

package emulated

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/measure"
)

// benched has no load balancer or zone: for those the provider sleeps a minute and more, whoever drives it.
const benched = `{name: a, spec: {aws: {region: us-east-1, account: '123456789012'}, tags: {team: one}, identity: {issuerUrl: 'https://oidc.example.com/a',
	roles: [{name: backups, serviceAccounts: [velero/velero], policyArns: ['arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess']}]}}}`

// newTofu returns a way to run OpenTofu, after its init, on a moto of its own.
func newTofu(t *testing.T) (h.Cloud, func(args string)) {
	cloud, dir := newMoto(t, ""), t.TempDir()
	plugin := filepath.Join(dir, "plugins", "example.com", "rig", "aws", "5.100.0", runtime.GOOS+"_"+runtime.GOARCH)
	h.OK(t, os.MkdirAll(plugin, 0o700))
	h.OK(t, os.Symlink(filepath.Join(rig, "terraform-provider-aws"), filepath.Join(plugin, "terraform-provider-aws_v5.100.0")))
	h.OK(t, os.Symlink(filepath.Join(h.Root(), "test", "emulated", "testdata", "cluster.tf"), filepath.Join(dir, "cluster.tf")))
	tofu := func(args string) {
		cmd := exec.CommandContext(t.Context(), os.Getenv("TEST_TOFU"), strings.Fields(args)...)
		cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), cloud.Env())
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("tofu %s: %v\n%s", args, err, out)
		}
	}
	tofu("init -plugin-dir plugins")
	return cloud, tofu
}

func TestBenchOpenTofu(t *testing.T) {
	figure := func(what, target string) *measure.Figure {
		return &measure.Figure{What: what + " on the rig, against OpenTofu", Unit: "s", Target: target}
	}
	create, retag, first, refresh, destroy := figure("create", "0.9"), figure("retag", "0.5"), figure("first refresh", "0.5"), figure("later refresh", "0.5"), figure("destroy", "0.9")
	b := h.Start(t, newMoto, "--lease", "15s")
	cloud, tofu := newTofu(t)
	var ours, theirs map[string]int
	measure.Alternate(func(int) {
		measure.Wall(&create.Ours, func() { b.Apply(benched) })
		measure.Wall(&retag.Ours, func() { b.Change("a", "{tags: {team: two}}") })
		measure.Wall(&first.Ours, func() { b.Drift("a") })
		measure.Wall(&refresh.Ours, func() { b.Drift("a") })
		ours = b.Cloud.List().Counts()
		measure.Wall(&destroy.Ours, func() { b.Succeeds(b.Remove("a")) })
	}, func(int) {
		measure.Wall(&create.Theirs, func() { tofu("apply -auto-approve -var team=one") })
		measure.Wall(&retag.Theirs, func() { tofu("apply -auto-approve -var team=two") })
		measure.Wall(&first.Theirs, func() { tofu("apply -refresh-only -auto-approve -var team=two") })
		measure.Wall(&refresh.Theirs, func() { tofu("apply -refresh-only -auto-approve -var team=two") })
		theirs = cloud.List().Counts()
		measure.Wall(&destroy.Theirs, func() { tofu("destroy -auto-approve -var team=two") })
	})
	h.Equal(t, "the resources", ours, theirs)
	measure.Report(t, create, retag, first, refresh, destroy)
}
