package arm_test

import (
	"testing"

	"github.com/berth-infra/berth/components/plan/arm"
)

func TestTypeAndScope(t *testing.T) {
	t.Parallel()
	group := arm.Group("s", "providers")
	network := group.Provided(arm.Networks, "providers")
	for id, want := range map[arm.ID]struct {
		typ   string
		scope arm.ID
	}{
		group:                         {"", group},
		network.Child("subnets", "a"): {"microsoft.network/virtualnetworks/subnets", group},
		network.Provided("Microsoft.Authorization/roleAssignments", "a"): {"microsoft.authorization/roleassignments", network},
	} {
		if id.Type() != want.typ || id.Scope() != want.scope {
			t.Errorf("%s has the type %q and the scope %q, want %v", id, id.Type(), id.Scope(), want)
		}
	}
}
