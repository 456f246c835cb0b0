package cloud

import (
	"strings"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/spec"
)

// CheckFleetTags returns the faults of the fleet's tags that would affect every cluster on a cloud. A rollout finds
// the faults that affect only some clusters.
func CheckFleetTags(fleet spec.PlatformTags) spec.Faults {
	var faults spec.Faults
	report := func(found []tags.Fault, field string, own map[string]string) {
		for _, fault := range found {
			path := "tags"
			if _, ok := own[fault.Key]; ok {
				path = field
			}
			faults.Add(strings.TrimSuffix(path+"."+fault.Key, "."), "%s", fault.Message)
		}
	}
	for _, c := range registered {
		platform := c.Traits().Platform
		report(c.CheckFleetTags(fleet), platform, fleet.Own(platform))
	}
	return append(faults, CheckStrategy(fleet.Strategy)...)
}

// CheckStrategy returns the faults in the field strategy of a request.
func CheckStrategy(strategy spec.Strategy) (faults spec.Faults) {
	if min(strategy.FirstWave, strategy.MaxWave, strategy.MaxFailures) < 0 {
		faults.Add("strategy", "has a negative number; leave it out for the default")
	} else if strategy.MaxWave > 0 && strategy.FirstWave > strategy.MaxWave {
		faults.Add("strategy.firstWave", "is %d, more than maxWave; lower it to %d", strategy.FirstWave, strategy.MaxWave)
	}
	return faults
}

// CheckMerged returns what keeps a cluster from having its own tags over the fleet's tags.
func CheckMerged(s spec.Spec, fleet map[string]string) spec.Faults {
	faults := checkTags(s, tags.Merge(fleet, s.Tags))
	for i := range faults {
		faults[i].Message = "with the platform's tags, " + faults[i].Message
	}
	return faults
}
