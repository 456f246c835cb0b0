package explain

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// restored lists the access that both specs give, and that a step puts back because the cloud has it otherwise. Someone
// may have taken it away on purpose, as in an incident.
func (c Change) restored() (effects []status.Effect) {
	if c.Before == nil {
		return nil
	}
	for _, step := range c.Steps {
		edits := step.Op == status.OpUpdate && slices.ContainsFunc(step.Properties, func(p status.Property) bool { return !p.IsTag() })
		if step.Op != status.OpCreate && !edits {
			continue
		}
		before, after := carriedBy(c.Before, step.Name), carriedBy(c.After, step.Name)
		kept := slices.DeleteFunc(before, func(text string) bool { return !slices.Contains(after, text) })
		switch {
		case len(kept) == 0:
		case !edits:
			effects = append(effects, effect(status.EffectRestored, "%s is missing in the cloud, and is made again: %s", step.Name, strings.Join(kept, "; ")))
		case len(changed(c.Drift, step.Name)) > 0 || c.leavesAccess():
			effects = append(effects, effect(status.EffectRestored, "%s differs in the cloud, and is put back: %s", step.Name, strings.Join(kept, "; ")))
		}
	}
	return effects
}

// leavesAccess reports whether the two specs agree on identity and on the private links, so that they explain no step there.
func (c Change) leavesAccess() bool {
	return maps.Equal(grantsOf(c.Before, c.After), grantsOf(c.After, c.After)) && bytes.Equal(cloud.Encode(c.Before.Services), cloud.Encode(c.After.Services))
}

// carriedBy words the grants that rest on a resource.
func carriedBy(r *spec.Resolved, resource string) (texts []string) {
	add := func(holder string, grants []Grant) {
		for _, grant := range grants {
			if !grant.Withheld && slices.Contains(grant.Carriers, resource) {
				texts = append(texts, holder+" "+grant.Label+" "+grant.Text)
			}
		}
	}
	for _, role := range Roles(r) {
		add(role.Name, role.Grants)
	}
	for _, service := range r.Services {
		add("the private link "+service.Name, LinkGrants(service))
	}
	return texts
}
