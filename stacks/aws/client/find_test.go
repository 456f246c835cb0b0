package client

import (
	"testing"

	"github.com/berth-infra/berth/stacks/aws"
)

func TestEveryKindThatTakesTagsCanBeRetagged(t *testing.T) {
	t.Parallel()
	for typ, kind := range (aws.Cloud{}).Traits().Kinds {
		if _, known := taggables[typ]; known != (kind.TagLimit > 0) {
			t.Errorf("%s takes %d tags, but a rollout knows it: %t", typ, kind.TagLimit, known)
		}
	}
}

func TestEveryKindHasAFinder(t *testing.T) {
	t.Parallel()
	for typ := range (aws.Cloud{}).Traits().Kinds {
		if finders[typ] == nil {
			t.Errorf("an interrupted create of %s could not be recovered", typ)
		}
	}
}
