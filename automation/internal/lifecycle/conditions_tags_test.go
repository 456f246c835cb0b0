package lifecycle

import (
	"testing"

	"github.com/berth-infra/berth/stacks/cloud"
)

func TestTheMessageForTagsLeftOffGivesTheKindsOwnRules(t *testing.T) {
	t.Parallel()
	for plain, want := range map[bool]string{
		false: "a DNS zone takes 10 tags at most, so these were left off it: a, b",
		true:  "a DNS zone takes 10 tags at most, and only plain keys, so these were left off it: a, b",
	} {
		if got := leftOffMessage(cloud.Kind{Noun: "DNS zone", TagLimit: 10, PlainTagKeys: plain}, []string{"a", "b"}); got != want {
			t.Errorf("got %q; want %q", got, want)
		}
	}
}
