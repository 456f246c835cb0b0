package cloud

import (
	"slices"

	"github.com/berth-infra/berth/stacks/spec"
)

// The functions here check a spec that does not name exactly one cloud. Neither guesses which cloud was meant.

func validateOn(platform string, c spec.Cluster, history History) spec.Faults {
	c.Spec = c.Spec.On(platform)
	return ValidateChange(c, history)
}

// validateOnNoCloud reports the missing block, and the fields that are at fault on every cloud.
func validateOnNoCloud(c spec.Cluster, history History) spec.Faults {
	first := registered[0].Traits()
	everywhere := validateOn(first.Platform, c, history)
	remedy := first.BlockFields
	for _, other := range registered[1:] {
		platform := other.Traits().Platform
		remedy += ", or give spec." + platform
		there := validateOn(platform, c, history)
		everywhere = slices.DeleteFunc(everywhere, func(fault spec.Fault) bool { return !there.Under(fault.Field) })
	}
	var faults spec.Faults
	faults.Add("spec."+first.Platform, "is required; give %s", remedy)
	return append(faults, everywhere...)
}

// validateOnSeveralClouds reports the clash, and what would be wrong on each of the clouds, with that cloud's name.
// A field that one of the clouds takes is not blamed for being foreign to another.
func validateOnSeveralClouds(c spec.Cluster, history History) spec.Faults {
	platforms := c.Spec.Platforms()
	var taken []string
	for _, platform := range platforms {
		taken = append(taken, Of(platform).OptionalFields(c.Spec)...)
	}
	var faults spec.Faults
	for _, platform := range platforms {
		home := Of(platform)
		for _, fault := range validateOn(platform, c, history) {
			foreign := slices.Contains(taken, fault.Field) && !slices.Contains(home.OptionalFields(c.Spec), fault.Field)
			if !foreign && !faults.Under(fault.Field) {
				faults.Add(fault.Field, "on %s, %s", home.Traits().Title, fault.Message)
			}
		}
	}
	var clash spec.Faults
	clash.Add("spec."+platforms[1], "cannot stand with %s, since a cluster is on one cloud; remove one of them", platforms[0])
	return append(clash, faults...)
}
