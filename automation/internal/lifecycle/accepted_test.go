package lifecycle_test

import (
	"testing"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
)

func TestTheAppliedSpecCanBeSentAgainAlthoughANewClusterCouldNot(t *testing.T) {
	t.Parallel()
	const open = "{name: a, spec: {aws: {region: us-east-1, account: '123456789012'}, identity: {preset: hypershift}"
	mended, faulty := document.Read([]byte(open+"}}")), document.Read([]byte(open+", dns: {localZone: a.internal}}}"))
	for name, c := range map[string]struct {
		uid     string
		stored  spec.Spec
		applied *lifecycle.Applied
		faults  int
	}{
		"a new cluster":           {faults: 1},
		"a sound cluster":         {uid: "uid", stored: mended.Spec, faults: 1},
		"the stored spec":         {uid: "uid", stored: faulty.Spec},
		"a change that never ran": {uid: "uid", stored: mended.Spec, applied: &lifecycle.Applied{Spec: faulty.Spec}},
	} {
		cluster := lifecycle.Cluster{Stack: lifecycle.Stack{Applied: c.applied}}
		cluster.UID, cluster.Spec = c.uid, c.stored
		faulty.Accepted = cluster.Accepted()
		if faults := faulty.Check(); len(faults) != c.faults {
			t.Errorf("%s: got %v, want %d faults", name, faults, c.faults)
		}
	}
}
