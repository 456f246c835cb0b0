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
	if c.Before == nil || len(c.Steps) == 0 {
		return nil
	}
	before, after, leavesAccess := carried(c.Before), carried(c.After), c.leavesAccess()
	for _, step := range c.Steps {
		edits := step.Op == status.OpUpdate && slices.ContainsFunc(step.Properties, func(p status.Property) bool { return !p.IsTag() })
		if step.Op != status.OpCreate && !edits {
			continue
		}
		kept := slices.DeleteFunc(slices.Clone(before[step.Name]), func(text string) bool { return !slices.Contains(after[step.Name], text) })
		switch {
		case len(kept) == 0:
		case !edits:
			effects = append(effects, effect(status.EffectRestored, "%s is missing in the cloud, and is made again: %s", step.Name, strings.Join(kept, "; ")))
		case len(changed(c.Drift, step.Name)) > 0 || leavesAccess:
			effects = append(effects, effect(status.EffectRestored, "%s differs in the cloud, and is put back: %s", step.Name, strings.Join(kept, "; ")))
		}
	}
	return effects
}

// leavesAccess reports whether the two specs agree on identity and on the private links, so that they explain no step there.
func (c Change) leavesAccess() bool {
	return maps.Equal(grantsOf(c.Before, c.After), grantsOf(c.After, c.After)) && bytes.Equal(cloud.Encode(c.Before.Services), cloud.Encode(c.After.Services))
}

// carried words the grants that rest on each resource.
func carried(r *spec.Resolved) map[string][]string {
	texts := map[string][]string{}
	add := func(holder string, grants []Grant) {
		for _, grant := range grants {
			if grant.Withheld {
				continue
			}
			for _, resource := range grant.Carriers {
				texts[resource] = append(texts[resource], holder+" "+grant.Label+" "+grant.Text)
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
