package sim

import (
	"maps"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// This file works out the values that the AWS provider gives the engine to store: plans, outputs and inputs.

// tagsAll is the output that holds a resource's tags together with the provider's default tags, of which
// berth sets none. The cloud has no such property.
const tagsAll = "tagsAll"

// withTagsAll returns a copy of a state that has tagsAll if its kind takes tags.
func (k *kind) withTagsAll(state sandbox.Properties) sandbox.Properties {
	state = state.Clone()
	if k.maxTags > 0 && state[tagsAll] == nil {
		state[tagsAll] = state.Clone().Object("tags")
	}
	return state
}

// outputsOf is a resource as the provider shows it.
func outputsOf(r *sandbox.Resource) sandbox.Properties {
	shown := r.Properties.Clone()
	maps.DeleteFunc(shown.Object("tags"), func(key string, _ any) bool { return isSystemTag(key) }) // The provider ignores them.
	outputs := kinds[r.Type].withTagsAll(shown)
	switch r.Type {
	case typeNAT:
		// aws_nat_gateway has no attribute for the state, and its read accepts a gateway that has failed.
		delete(outputs, "state")
	case typeTransit:
		delete(outputs, "state")
	case typeOIDCProvider:
		// IAM's GetOpenIDConnectProvider leaves the scheme out, and the provider stores what it gets.
		outputs["url"] = policy.Issuer(outputs.Text("url"))
	}
	return outputs
}

// plan is the state that a write of some inputs is meant to leave.
func (k *kind) plan(olds, news sandbox.Properties, ignored []string) sandbox.Properties {
	planned := olds.Clone()
	news = news.Clone()
	for _, name := range k.inputs() {
		cloudChooses := k.defaults[name] != nil || slices.Contains(strings.Fields(k.computed), name)
		// The provider's suppressOpenIDURL finds no difference in the scheme that a read left out.
		suppressed := name == "url" && "https://"+olds.Text(name) == news.Text(name)
		// The provider's hostedZoneVPCHash tells a zone's VPCs apart by their IDs alone.
		suppressed = suppressed || name == "vpcs" && sandbox.Same(olds.Values("vpcs.vpcId"), news.Values("vpcs.vpcId"))
		// A path that is left out is the provider's default.
		suppressed = suppressed || name == "path" && len(olds) > 0 && pathOf(olds) == pathOf(news)
		if suppressed || slices.Contains(ignored, name) || news[name] == nil && cloudChooses {
			continue
		}
		planned.Put(name, news.Clone()[name])
	}
	if k.maxTags == 0 {
		return planned
	}
	// The provider derives tagsAll from the new tags before the bridge drops what is ignored, so an ignored
	// tag is written all the same.
	planned[tagsAll] = news["tags"]
	if news["tags"] == nil {
		planned[tagsAll] = map[string]any{}
	}
	for _, tags := range []map[string]any{olds.Object("tags"), news.Object("tags")} {
		for key := range tags {
			if slices.Contains(ignored, bridgePath("tags", key)) {
				planned.Put("tags."+key, olds.Object("tags")[key])
			}
		}
	}
	return planned
}

// bridgePath is how computeIgnoreChanges in pkg/tfbridge spells a key of a map. It compares paths as text, so
// the engine's own spelling of a key with a dot in it, tags["a.b"], never matches.
func bridgePath(name, key string) string {
	if strings.ContainsAny(key, `."[]`) {
		return name + `.["` + strings.ReplaceAll(key, `"`, `\"`) + `"]`
	}
	return name + "." + key
}

// importedInputs follows extractSchemaInputs in pkg/tfbridge: every input that is required or not zero.
func (k *kind) importedInputs(outputs sandbox.Properties) sandbox.Properties {
	inputs := outputs.Clone()
	maps.DeleteFunc(inputs, func(name string, value any) bool {
		zero := slices.Contains([]string{`null`, `""`, `0`, `false`, `[]`, `{}`}, sandbox.Encode(value))
		return !slices.Contains(k.inputs(), name) || zero && !slices.Contains(strings.Fields(k.required), name)
	})
	return inputs
}

// refreshedInputs follows extractInputs in pkg/tfbridge: the old inputs take the values that were read, and
// lose what is gone, but gain no property, no key of a map and no element of a list.
func refreshedInputs(olds, outputs map[string]any) map[string]any {
	inputs := map[string]any{}
	for key, old := range olds {
		if now, ok := outputs[key]; ok {
			inputs[key] = refreshedInput(old, now)
		}
	}
	return inputs
}

func refreshedInput(old, now any) any {
	switch old := old.(type) {
	case map[string]any:
		if object, ok := now.(map[string]any); ok {
			return refreshedInputs(old, object)
		}
	case []any:
		if list, ok := now.([]any); ok {
			elements := make([]any, min(len(old), len(list)))
			for i := range elements {
				elements[i] = refreshedInput(old[i], list[i])
			}
			return elements
		}
	}
	return now
}
