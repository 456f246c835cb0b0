package change_test

import (
	"testing"

	"github.com/berth-infra/berth/automation/internal/change"
)

func TestScopeOf(t *testing.T) {
	t.Parallel()
	ready := change.Progress{Ready: true}
	outdated := change.Progress{Ready: true, Outdated: true}
	for name, tc := range map[string]struct {
		request  change.Request
		progress change.Progress
		want     change.Scope
	}{
		"the same spec on a ready cluster":         {change.Request{}, ready, change.NoWork},
		"the same spec on a failed cluster":        {change.Request{}, change.Progress{}, change.WholeSpec},
		"the same spec after a failed tag change":  {change.Request{}, change.Progress{OnlyTagsPending: true}, change.TagsAtMost},
		"the same spec on a drifted cluster":       {change.Request{}, outdated, change.WholeSpec},
		"the same spec on a paused, drifted one":   {change.Request{Paused: true}, outdated, change.NoWork},
		"new labels on a failed cluster":           {change.Request{Relabels: true}, change.Progress{}, change.NoWork},
		"a policy on a ready cluster":              {change.Request{Difference: change.InPolicies}, ready, change.TagsAtMost},
		"a policy on a failed cluster":             {change.Request{Difference: change.InPolicies}, change.Progress{}, change.NoWork},
		"a policy with consent to reported losses": {change.Request{Difference: change.InPolicies, Consents: true}, change.Progress{}, change.WholeSpec},
		"tags on a ready cluster":                  {change.Request{Difference: change.InTags}, ready, change.TagsAtMost},
		"tags during a repair":                     {change.Request{Difference: change.InTags}, change.Progress{Ready: true, Applying: true}, change.WholeSpec},
		"resources on a ready cluster":             {change.Request{Difference: change.InResources}, ready, change.WholeSpec},
	} {
		if got := change.ScopeOf(tc.request, tc.progress); got != tc.want {
			t.Errorf("%s: got scope %d, want %d", name, got, tc.want)
		}
	}
}
