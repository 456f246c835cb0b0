package awsinspect

import (
	"testing"

	"github.com/berth-infra/berth/stacks/spec"
)

func TestEveryKindThatTakesTagsCanBeRetagged(t *testing.T) {
	t.Parallel()
	for typ, kind := range spec.Kinds {
		if _, known := taggables[typ]; known != (kind.TagLimit > 0 && !spec.OnAzure(typ)) {
			t.Errorf("%s takes %d tags, but a rollout knows it: %t", typ, kind.TagLimit, known)
		}
	}
}

func TestEveryKindHasAFinder(t *testing.T) {
	t.Parallel()
	for typ := range spec.Kinds {
		if finders[typ] == nil && !spec.OnAzure(typ) {
			t.Errorf("an interrupted create of %s could not be recovered", typ)
		}
	}
}
