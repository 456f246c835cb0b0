package automation

import (
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// These keep a query within what both databases take.
const (
	maxRequirements   = 128
	maxSelectorValues = 1000
)

// parseSelectors reads Kubernetes label selectors, of which a cluster must match all.
func parseSelectors(selectors []string) (labels.Requirements, error) {
	const forms = "write key=value, key!=value, key in (a,b), key notin (a,b), key or !key, with commas between them"
	var all labels.Requirements
	var values int
	for _, text := range selectors {
		requirements, err := labels.ParseToRequirements(text)
		if err != nil {
			return nil, lifecycle.Refuse(status.CodeBadRequest, "the label selector %.200q cannot be read: %.300v; %s", text, err.Error(), forms)
		}
		if len(requirements) == 0 {
			return nil, lifecycle.Refuse(status.CodeBadRequest, "a label selector is empty; %s", forms)
		}
		for _, requirement := range requirements {
			if operator := requirement.Operator(); operator == selection.GreaterThan || operator == selection.LessThan {
				return nil, lifecycle.Refuse(status.CodeBadRequest, "the label selector %.200q compares numbers; %s", text, forms)
			}
			values += len(requirement.ValuesUnsorted())
		}
		all = append(all, requirements...)
	}
	if len(all) > maxRequirements || values > maxSelectorValues {
		return nil, lifecycle.Refuse(status.CodeBadRequest,
			"the label selectors have %d requirements and %d values; give %d and %d at most", len(all), values, maxRequirements, maxSelectorValues)
	}
	return all, nil
}

// checkSelector checks the field selector of a request that changes many clusters.
func checkSelector(selector string) (faults spec.Faults) {
	if strings.TrimSpace(selector) == "" {
		faults.Add("selector", "is required; give one such as env=prod, or for every cluster one that none fails, such as !nothing")
	} else if _, err := parseSelectors([]string{selector}); err != nil {
		faults.Add("selector", "%s", err)
	}
	return faults
}
