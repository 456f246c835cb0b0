package lifecycle_test

import (
	"testing"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/document"
)

func TestApplyingTheSameAzureSpecTakesUpANewReleasesPreset(t *testing.T) {
	t.Parallel()
	const cluster = "{name: x, spec: {azure: {location: eastus, subscription: 00000000-0000-0000-0000-000000000001}, identity: {preset: hypershift}}}"
	f := newFixture(t)
	apply := func() *lifecycle.Operation {
		return f.accepted(f.Apply(f.moment(), lifecycle.Change{By: "user", Document: document.Read([]byte(cluster))}))
	}
	apply()
	f.run()
	equal(t, "the preset has a revision", f.Applied.Resolved.PresetRevision != "", true)
	equal(t, "the operation under the same release", apply(), nil)

	f.Applied.Resolved.PresetRevision = "earlier"
	equal(t, "an operation starts under a new release", apply() != nil, true)
	equal(t, "the up spares the cloud", f.run().Action == lifecycle.UpdateRecord, false)
	equal(t, "the operation afterwards", apply(), nil)
}
