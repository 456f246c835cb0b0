package sim

import (
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

func TestTheSandboxKnowsEveryKind(t *testing.T) {
	t.Parallel()
	for typ, want := range (azure.Cloud{}).Traits().Kinds {
		if got := kinds[typ]; got == nil || want.TagLimit != got.maxTags {
			t.Errorf("%s: got %+v; want a kind that takes %d tags", typ, got, want.TagLimit)
		}
	}
}

func TestAPartwayFaultNeedsAnError(t *testing.T) {
	w := newWorld(t)
	err := w.AddFault(t.Context(), sandbox.Fault{Op: sandbox.OpCreate, Type: typeNetwork, Hang: true, Partway: true})
	if err == nil || !strings.Contains(err.Error(), "--partway on Azure needs --error") {
		t.Errorf("got %v", err)
	}
}
