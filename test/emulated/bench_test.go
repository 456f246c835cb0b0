//go:build emulated && bench && linux

package emulated

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/aws"
	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/measure"
)

// benched has no load balancer or zone: for those the provider sleeps a minute and more, whoever drives it.
const benched = `{name: a, spec: {aws: {region: us-east-1, account: '123456789012'}, tags: {team: one}, identity: {issuerUrl: 'https://oidc.example.com/a',
	roles: [{name: backups, serviceAccounts: [velero/velero], policyArns: ['arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess']}]}}}`

func TestBenchOpenTofu(t *testing.T) {
	figure := func(what, target string) *measure.Figure {
		return &measure.Figure{What: what + " on the rig, against OpenTofu", Unit: "s", Target: target}
	}
	create, retag, first, refresh, destroy := figure("create", "0.9"), figure("retag", "0.5"), figure("first drift check", ""), figure("unchanged drift check", "0.2"), figure("destroy", "0.9")
	refreshCPU := figure("CPU of that check", "0.05")
	b := h.Start(t, newMoto, "--lease", "15s")
	cloud := newMoto(t, "")
	tofu := newTofu(t, cloud, "cluster.tf").run
	var ours, theirs h.Resources
	measure.Alternate(func(int) {
		measure.Wall(&create.Ours, func() { b.Apply(benched) })
		measure.Wall(&retag.Ours, func() { b.Change("a", "{tags: {team: two}}") })
		measure.Wall(&first.Ours, func() { h.Equal(t, "the drift", b.Drift("a"), nil) })
		measure.CPU(t, b.PID(), &refreshCPU.Ours, func() {
			measure.Wall(&refresh.Ours, func() { h.Equal(t, "whether the check is quiet", b.RefreshesQuietly("a"), true) })
		})
		ours = b.Cloud.List()
		measure.Wall(&destroy.Ours, func() { b.Succeeds(b.Remove("a")) })
	}, func(int) {
		measure.Wall(&create.Theirs, func() { tofu("apply -auto-approve -var team=one") })
		measure.Wall(&retag.Theirs, func() { tofu("apply -auto-approve -var team=two") })
		measure.Wall(&first.Theirs, func() { tofu("apply -refresh-only -auto-approve -var team=two") })
		measure.ChildrensCPU(t, &refreshCPU.Theirs, func() { measure.Wall(&refresh.Theirs, func() { tofu("plan -refresh-only -var team=two") }) })
		theirs = cloud.List()
		measure.Wall(&destroy.Theirs, func() { tofu("destroy -auto-approve -var team=two") })
	})
	h.Equal(t, "the resources", ours.Counts(), theirs.Counts())
	h.Equal(t, "the retagged resources", ours.With("tags.team", "two").Counts(), theirs.With("tags.team", "two").Counts())
	measure.Report(t, create, retag, first, refresh, refreshCPU, destroy)
}

// TestBenchCalls counts the calls that the SDK makes for a quiet drift check, which the sandbox only imitates.
func TestBenchCalls(t *testing.T) {
	const clusters, quiet = 4, `berth_quiet_checks_total{result="unchanged"}`
	b := h.Start(t, newMoto, "--lease", "15s", "--drift-interval", "0")
	var ids []string
	for i := range clusters {
		ids = append(ids, b.Submit(strings.ReplaceAll(h.Example(t, "aws-private"), "prod-1", fmt.Sprint("c", i))))
	}
	for i, id := range ids {
		b.Succeeds(id)
		h.Equal(t, "the drift", b.Drift(fmt.Sprint("c", i)), nil)
	}
	b.Kill()
	b.Flags = append(b.Flags, "--drift-interval", "1s")
	b.Restart()
	h.Eventually(t, "each cluster has been checked five times", func() bool { return b.Metric(quiet) >= 5*clusters })
	for _, service := range []string{aws.ServiceEC2, aws.ServiceIAM, aws.ServiceBalancing, aws.ServiceRoute53} {
		calls := b.Metric(`berth_quiet_check_calls_total{service="` + service + `"}`)
		measure.Report(t, &measure.Figure{What: "the SDK's calls to " + service, Unit: "for each of four clusters", Ours: []float64{calls / b.Metric(quiet)}})
	}
}
