package picture

import (
	"maps"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// inWords says what a statement of a role's policy permits or denies.
func inWords(s policy.Statement) (verb, text string) {
	verb = status.PathPermits
	if s.Effect == "Deny" {
		verb = "denies"
	}
	text = eitherList(s.Action, s.NotAction) + " on " + eitherList(s.Resource, s.NotResource)
	var conditions []string
	for _, operator := range slices.Sorted(maps.Keys(s.Condition)) {
		for _, key := range slices.Sorted(maps.Keys(s.Condition[operator])) {
			conditions = append(conditions, key+" "+operator+" "+strings.Join(s.Condition[operator][key], ", "))
		}
	}
	if len(conditions) > 0 {
		text += " if " + strings.Join(conditions, " and ")
	}
	return verb, text
}

func eitherList(listed, excepted []string) string {
	if len(excepted) > 0 {
		return "all but " + strings.Join(excepted, ", ")
	}
	return strings.Join(listed, ", ")
}
