package lifecycle_test

import (
	"testing"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// vouched is a cluster whose next drift check is a look.
func vouched(t *testing.T) *fixture {
	f := converged(t, "")
	f.policy.DriftInterval = 10 * time.Minute
	f.policy.FullCheckInterval = 24 * time.Hour
	f.request(lifecycle.Refresh)
	f.finish(f.begin(), lifecycle.Outcome{Reading: &lifecycle.Reading{Compared: true, Snapshot: "digest"}})
	_, due := f.LookDue()
	equal(t, "whether a look is to come", due, true)
	return f
}

func TestTheFullCheckComesAlthoughNoLookIsEverMade(t *testing.T) {
	f := vouched(t)
	f.now = f.now.Add(time.Hour)
	equal(t, "whether a worker is needed after an hour", f.Begin(f.moment(), f.policy) != nil, false)
	f.now = f.now.Add(23 * time.Hour)
	equal(t, "the work after a day", f.begin().Kind, status.Refresh)
}

func TestAServerThatSchedulesNoChecksSchedulesNoLook(t *testing.T) {
	f := vouched(t)
	f.policy.DriftInterval = 0
	settled := f.NoteLook(f.moment(), f.policy, lifecycle.Looked{Reading: &lifecycle.Reading{}, At: f.now, Round: f.now})
	_, due := f.LookDue()
	equal(t, "whether the look has settled the check, and another is due", [2]bool{settled, due}, [2]bool{true, false})
}
