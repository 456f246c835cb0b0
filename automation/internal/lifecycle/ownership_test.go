package lifecycle_test

import (
	"testing"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func TestCheckStack(t *testing.T) {
	t.Parallel()
	const ours = "id-1"
	for name, tc := range map[string]struct {
		built, adopt bool
		stamp        lifecycle.Stamp
		code, uid    string
	}{
		"when both are new, it should go on":                  {stamp: lifecycle.Stamp{Empty: true}, uid: ours},
		"when another's stack is empty, it should go on":      {stamp: lifecycle.Stamp{UID: "other", Generation: 9, Empty: true}, uid: ours},
		"when both agree, it should go on":                    {built: true, stamp: lifecycle.Stamp{UID: ours, Generation: 1}, uid: ours},
		"when the stack is another's, it should stall":        {stamp: lifecycle.Stamp{UID: "other"}, code: status.ReasonUnknownStack, uid: ours},
		"when told to adopt, it should take the stack's UID":  {adopt: true, stamp: lifecycle.Stamp{UID: "other"}, uid: "other"},
		"when the stack is not berth's, it should not adopt":  {adopt: true, code: status.ReasonUnknownStack, uid: ours},
		"when it has resources already, it should not adopt":  {built: true, adopt: true, stamp: lifecycle.Stamp{UID: "other"}, code: status.ReasonUnknownStack, uid: ours},
		"when the state is lost, it should stall":             {built: true, stamp: lifecycle.Stamp{Empty: true}, code: status.ReasonStateMissing, uid: ours},
		"when the state is from a backup, it should stall":    {built: true, stamp: lifecycle.Stamp{UID: ours}, code: status.ReasonStateMissing, uid: ours},
		"when the database is from a backup, it should stall": {built: true, stamp: lifecycle.Stamp{UID: ours, Generation: 5}, code: status.ReasonDatabaseBehind, uid: ours},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			if f.apply(""); tc.built {
				f.run()
			}
			op := &lifecycle.Operation{Action: lifecycle.Repair}
			if tc.adopt {
				op.Action = lifecycle.Adopt
			}
			code := ""
			if got := f.CheckStack(op, tc.stamp); got != nil {
				code = got.Code
			}
			equal(t, "code", code, tc.code)
			equal(t, "UID", f.UID, tc.uid)
		})
	}
}
