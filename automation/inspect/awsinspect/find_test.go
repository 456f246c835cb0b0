package awsinspect

import (
	"testing"

	"github.com/berth-infra/berth/stacks/spec"
)

func TestEveryKindHasAFinder(t *testing.T) {
	t.Parallel()
	for typ := range spec.Kinds {
		if finders[typ] == nil && !spec.OnAzure(typ) {
			t.Errorf("an interrupted create of %s could not be recovered", typ)
		}
	}
}
