//go:build emulated && bench

package emulated

import (
	"testing"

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
	create, retag, first, refresh, destroy := figure("create", "0.9"), figure("retag", "0.5"), figure("first refresh", "0.5"), figure("later refresh", "0.5"), figure("destroy", "0.9")
	b := h.Start(t, newMoto, "--lease", "15s")
	cloud := newMoto(t, "")
	tofu := newTofu(t, cloud, "cluster.tf").run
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
