package cloud

import (
	"strings"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/spec"
)

// CheckFleetTags returns what no cluster could take. What only some clusters cannot is for a rollout to find.
func CheckFleetTags(p spec.PlatformTags) spec.Faults {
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
		report(c.CheckFleetTags(p), platform, p.Own(platform))
	}
	s := p.Strategy
	if min(s.FirstWave, s.MaxWave, s.MaxFailures) < 0 {
		faults.Add("strategy", "has a negative number; leave it out for the default")
	} else if s.MaxWave > 0 && s.FirstWave > s.MaxWave {
		faults.Add("strategy.firstWave", "is %d, more than maxWave; lower it to %d", s.FirstWave, s.MaxWave)
	}
	return faults
}

// CheckMerged returns what keeps a cluster from having its own tags over the platform's.
func CheckMerged(s spec.Spec, platform map[string]string) spec.Faults {
	faults := checkTags(s, tags.Merge(platform, s.Tags))
	for i := range faults {
		faults[i].Message = "with the platform's tags, " + faults[i].Message
	}
	return faults
}

// checkTags reports what keeps a set of tags from this cluster's resources.
func checkTags(s spec.Spec, set map[string]string) spec.Faults {
	var faults spec.Faults
	for _, fault := range Of(s.Platform()).CheckTags(s, set) {
		faults.Add(strings.TrimSuffix("spec.tags."+fault.Key, "."), "%s", fault.Message)
	}
	return faults
}
