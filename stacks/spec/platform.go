package spec

import (
	"strings"

	"github.com/berth-infra/berth/components/plan/tags"
)

// PlatformTags go under the tags of every cluster.
type PlatformTags struct {
	Tags     map[string]string `json:"tags,omitempty"`
	AWS      map[string]string `json:"aws,omitempty" doc:"For clusters on AWS. They go over tags."`
	Azure    map[string]string `json:"azure,omitempty" doc:"For clusters on Azure. They go over tags."`
	Strategy Strategy          `json:"strategy,omitzero"`
	// Source is set by berth, and passed over in a request.
	Source string `json:"source,omitempty" readOnly:"true" doc:"The Infrastructure object that the tags come from, if any."`
}

// Strategy paces a rollout.
type Strategy struct {
	FirstWave   int `json:"firstWave,omitempty" minimum:"1" doc:"How many clusters go first. Each later wave is twice the last. Default: 1."`
	MaxWave     int `json:"maxWave,omitempty" minimum:"1" doc:"Default: 25, or firstWave if that is larger."`
	MaxFailures int `json:"maxFailures,omitempty" doc:"How many clusters may fail without pausing the rollout. Default: 0."`
}

// ForAWS are the platform tags of a cluster on AWS.
func (p PlatformTags) ForAWS() map[string]string { return tags.Merge(p.Tags, p.AWS) }

// ForAzure are those of a cluster on Azure.
func (p PlatformTags) ForAzure() map[string]string { return tags.Merge(p.Tags, p.Azure) }

// For are the platform tags of a cluster with a spec.
func (p PlatformTags) For(s Spec) map[string]string {
	if s.Azure != nil {
		return p.ForAzure()
	}
	return p.ForAWS()
}

// Check returns what no cluster could take. What only some clusters cannot is for a rollout to find.
func (p PlatformTags) Check() Faults {
	var faults Faults
	report := func(found []tags.Fault, field string, own map[string]string) {
		for _, fault := range found {
			path := "tags"
			if _, ok := own[fault.Key]; ok {
				path = field
			}
			faults.add(strings.TrimSuffix(path+"."+fault.Key, "."), "%s", fault.Message)
		}
	}
	report(tags.CheckAWS(p.ForAWS()), "aws", p.AWS)
	report(tags.CheckAzure(p.Azure), "azure", p.Azure)
	s := p.Strategy
	if min(s.FirstWave, s.MaxWave, s.MaxFailures) < 0 {
		faults.add("strategy", "has a negative number; leave it out for the default")
	} else if s.MaxWave > 0 && s.FirstWave > s.MaxWave {
		faults.add("strategy.firstWave", "is %d, more than maxWave; lower it to %d", s.FirstWave, s.MaxWave)
	}
	return faults
}

// CheckMerged returns what keeps a cluster from having its own tags over the platform's.
func (s Spec) CheckMerged(platform map[string]string) Faults {
	faults := s.checkTags(tags.Merge(platform, s.Tags))
	for i := range faults {
		faults[i].Message = "with the platform's tags, " + faults[i].Message
	}
	return faults
}
