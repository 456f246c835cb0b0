package lifecycle

import (
	"cmp"
	"fmt"
	"time"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const defaultMaxWave = 25

// Rollout is a rollout with what only berth needs to know of it.
type Rollout struct {
	status.Rollout
	// WaveSize is that of the last wave, had there been enough clusters.
	WaveSize int `json:"waveSize,omitempty"`
	// Forgiven is how many failures there were when someone last resumed it.
	Forgiven int `json:"forgiven,omitempty"`
	// Retrying is true from then until each of those clusters has had another try.
	Retrying bool `json:"retrying,omitempty"`
	// Unstarted is how many clusters of the wave have yet to be started. They start a batch at a time.
	Unstarted int `json:"unstarted,omitempty"`
	// LastSeen names the last cluster that has been considered for the rollout, and Enlisted counts those that were taken.
	LastSeen string `json:"lastSeen,omitempty"`
	Enlisted int    `json:"enlisted,omitempty"`

	// The rest is set only for a patch. Each cluster's change is held to Grant, which is its requester's.
	Strategy spec.Strategy `json:"strategy,omitzero"`
	Grant    access.Grant  `json:"grant,omitzero"`
	// Note is what the requester said of the change.
	Note string `json:"note,omitempty"`
	// Labels are those that all its clusters had.
	Labels map[string]string `json:"labels,omitempty"`
}

// OfTags reports whether the rollout is of the fleet's tags, and not of a patch.
func (r *Rollout) OfTags() bool { return r.Patch == nil }

// TagsFor are the fleet's tags that the rollout takes to a cluster.
func (r *Rollout) TagsFor(c *Cluster) map[string]string {
	return spec.FleetTagsOf(r.Rollout).On(c.Spec.Platform())
}

// Live reports whether the rollout may yet start a wave.
func (r *Rollout) Live() bool { return r.State == status.Running || r.State == status.Paused }

// Final reports whether nothing about the rollout can change any more.
func (r *Rollout) Final() bool { return !r.Live() && r.Running == 0 }

// Advance takes in the current counts, and returns how many clusters to start now.
func (r *Rollout) Advance(now time.Time, strategy spec.Strategy, counts status.Counts) int {
	r.Counts = counts
	r.Retrying = r.Retrying && counts.Running > 0
	if !r.Retrying {
		r.Forgiven = min(r.Forgiven, counts.Failed)
	}
	switch {
	case !r.Live() || r.Enlisting || counts.Running > 0:
	case counts.Pending == 0 && counts.Failed > 0:
		r.End(now, status.Failed)
	case counts.Pending == 0:
		r.End(now, status.Succeeded)
	case r.State == status.Paused:
	case counts.Failed-r.Forgiven > strategy.MaxFailures:
		r.State = status.Paused
		r.Message = fmt.Sprintf("%d of its clusters failed, and the budget is %d; resume or abort it", counts.Failed-r.Forgiven, strategy.MaxFailures)
	default:
		r.Wave++
		first := cmp.Or(strategy.FirstWave, 1)
		// Until one cluster has taken the tags there has been no canary, so the waves do not grow.
		if counts.Succeeded == 0 {
			r.WaveSize = first
		} else {
			r.WaveSize = min(r.WaveSize*2, cmp.Or(strategy.MaxWave, max(first, defaultMaxWave)))
		}
		return r.WaveSize
	}
	return 0
}

// End ends the rollout. Clusters that it has started on go on to their end.
func (r *Rollout) End(now time.Time, state status.State) {
	r.State = state
	r.Message = ""
	r.FinishedAt = &now
	r.Enlisting = false
	r.Unstarted = 0
}

// Steer pauses, resumes or aborts the rollout, by the state that it is to have. Resuming renews the failure
// budget, and the caller must then try the failed clusters again.
func (r *Rollout) Steer(now time.Time, state status.State, by string) error {
	switch {
	case r.State == state:
	case !r.Live():
		return Refuse(status.CodeRolloutEnded, "rollout %s has ended: it is %s", r.ID, r.State)
	case state == status.Aborted:
		r.End(now, state)
	case state == status.Paused:
		r.State = state
		r.Message = "paused by " + by
	default:
		r.State = state
		r.Message = ""
		r.Forgiven = r.Failed
		r.Retrying = true
	}
	return nil
}
