package walk

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/spec/status"
)

// platformKeys are the keys of the platform tags that a walk sets. No spec has them.
var platformKeys = []string{"fleet", "cost-center"}

func (f fact) isPlatformTag() bool {
	return f.isTag() && slices.Contains(platformKeys, strings.TrimPrefix(f.property, "tags."))
}

// oracle judges berth's claims by what was asked of berth and what the cloud holds. Each method that takes a
// survey returns the ways in which a claim is false.
type oracle struct {
	uid string
	// wanted is the last spec that was accepted, and applied the last one whose up succeeded.
	wanted  Cluster
	applied *Cluster
	// appliedIDs are the resources that the cloud held after that up.
	appliedIDs   []string
	platformTags map[string]string

	// unfinished is true from the start of a change, a failed repair or a cancelled deletion until an up succeeds.
	// The cloud may then be anywhere between the specs.
	unfinished bool
	// retagging is true from the start of a rollout until it or an up succeeds.
	retagging bool
	// tampered holds the facts that someone changed since the last up. A value is true once a refresh has run.
	tampered map[fact]bool
}

// differences compares the cloud with a spec, and leaves out the differences that a claim does not cover.
func (o *oracle) differences(c Cluster, cloud survey, excused func(difference) bool) []difference {
	return slices.DeleteFunc(compare(expect(c, o.uid, o.platformTags), cloud.facts), excused)
}

func nothingExcused(difference) bool { return false }

func refute(claim string, differences []difference) []string {
	var lines []string
	for _, d := range differences {
		lines = append(lines, fmt.Sprintf("%s, but %s", claim, d))
	}
	return lines
}

// upSucceeded covers everything, since an up and a repair read the cloud first.
func (o *oracle) upSucceeded(cloud survey) []string {
	o.applied = new(o.wanted)
	o.appliedIDs = cloud.all.IDs()
	o.unfinished = false
	o.retagging = false
	clear(o.tampered)
	return refute("the up succeeded", o.differences(o.wanted, cloud, nothingExcused))
}

// rolloutSucceeded covers the tags of what the last successful up left. An unfinished change may have moved
// the spec's own tags either way.
func (o *oracle) rolloutSucceeded(cloud survey) []string {
	o.retagging = false
	if o.applied == nil {
		return nil
	}
	if !o.unfinished {
		maps.DeleteFunc(o.tampered, func(f fact, _ bool) bool { return f.isTag() })
	}
	return refute("the rollout succeeded", o.differences(*o.applied, cloud, func(d difference) bool {
		return !d.isTag() || o.unfinished && !d.isPlatformTag() || !slices.Contains(o.appliedIDs, cloud.byLabel[d.label].ID)
	}))
}

// refreshSucceeded holds the reported drift to the differences from the last applied spec.
func (o *oracle) refreshSucceeded(cloud survey, drift []status.Drift) []string {
	for f := range o.tampered {
		o.tampered[f] = true
	}
	if o.applied == nil {
		return nil
	}
	all := o.differences(*o.applied, cloud, nothingExcused)
	if (o.unfinished || o.retagging) && len(all) > 0 {
		if len(drift) > 0 {
			return nil // The drift of a half-made change may spread to whatever depends on it.
		}
		// What that change added is wanted, and platform tags may be the old ones.
		return refute("the refresh found no drift", slices.DeleteFunc(all, func(d difference) bool {
			return o.unfinished && (d.isSurplus() || d.isPlatformTag()) || o.retagging && d.isPlatformTag()
		}))
	}
	var lines []string
	differs := map[string]bool{}
	for _, d := range all {
		id := cloud.byLabel[d.label].ID
		differs[strings.ToLower(id)] = true
		if !slices.ContainsFunc(drift, func(reported status.Drift) bool { return strings.EqualFold(reported.ID, id) }) {
			lines = append(lines, fmt.Sprintf("the refresh missed that %s", d))
		}
	}
	for _, reported := range drift {
		// A rollout that was cancelled may have tagged everything, and berth still compares with the old tags.
		if !differs[strings.ToLower(reported.ID)] && !o.retagging {
			lines = append(lines, fmt.Sprintf("the refresh reports drift that is none: %s", encode(reported)))
		}
	}
	return lines
}

// conditionsHold judges the conditions of an idle cluster. They are as of the last up or refresh.
func (o *oracle) conditionsHold(cloud survey, conditions status.Conditions) []string {
	var lines []string
	check := func(claim string, excused func(d difference, tampered bool) bool) {
		lines = append(lines, refute(claim, o.differences(o.wanted, cloud, func(d difference) bool {
			_, tampered := o.tampered[d.fact]
			return excused(d, tampered)
		}))...)
	}
	if conditions.Get(status.Ready).Status == status.True {
		check("the cluster is Ready", func(d difference, tampered bool) bool { return tampered || o.retagging && d.isPlatformTag() })
	}
	if o.unfinished {
		return lines // The other two describe an earlier spec.
	}
	if conditions.Get(status.Drifted).Reason == status.ReasonInSync {
		check("the cluster is InSync", func(d difference, tampered bool) bool {
			return tampered && !o.tampered[d.fact] || o.retagging && d.isPlatformTag()
		})
	}
	if conditions.Get(status.TagsPropagated).Status == status.True {
		check("the tags are propagated", func(d difference, tampered bool) bool { return tampered || !d.isTag() })
	}
	return lines
}
