package explain

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// placeholder stands for a cluster's name in what several clusters share.
const placeholder = "NAME"

// These are in the order in which a reviewer should meet them.
var (
	effectOrder = []string{
		status.EffectLinkCut, status.EffectSubnetRemoved, status.EffectLoss, status.EffectAdopted, status.EffectAccessGained,
		status.EffectAccessLost, status.EffectAdded, status.EffectOverlap, status.EffectRange, status.EffectCost,
	}
	actionOrder = []status.PlanAction{status.ActionDelete, status.ActionRefuse, status.ActionUpdate, status.ActionCreate, status.ActionSkip}
)

// Fleet sums up the changes to many clusters. Two changes are alike if they differ only in the clusters' names and in IDs.
func Fleet(changes []status.ClusterChange, unchanged int) status.FleetChange {
	fleet := status.FleetChange{Effects: []status.FleetEffect{}, Groups: []status.Group{}, Unchanged: unchanged}
	fleet.Clusters = append([]status.ClusterChange{}, changes...)
	var effects alike[status.Effect]
	var groups alike[status.Group]
	for _, change := range changes {
		nameless := withoutName(change.Cluster)
		for _, effect := range change.Effects {
			effects.add(change.Cluster, effect, status.Effect{Kind: effect.Kind, Message: nameless(effect.Message)})
		}
		groups.add(change.Cluster, groupOf(change, func(text string) string { return text }), groupOf(change, nameless))
	}
	for _, set := range effects.sets {
		fleet.Effects = append(fleet.Effects, status.FleetEffect{Effect: set.shown, Clusters: set.clusters})
	}
	for _, set := range groups.sets {
		set.shown.Clusters = set.clusters
		fleet.Groups = append(fleet.Groups, set.shown)
	}
	slices.SortStableFunc(fleet.Effects, func(a, b status.FleetEffect) int {
		return slices.Index(effectOrder, a.Kind) - slices.Index(effectOrder, b.Kind)
	})
	slices.SortStableFunc(fleet.Groups, func(a, b status.Group) int {
		return cmp.Or(slices.Index(actionOrder, a.Action)-slices.Index(actionOrder, b.Action), len(a.Clusters)-len(b.Clusters))
	})
	return fleet
}

// withoutName returns a function that takes a cluster's name out of a text. After a dash the name is part of another word,
// as east is of us-east-1.
func withoutName(cluster string) func(string) string {
	name := regexp.MustCompile(`(^|[^\w-])` + regexp.QuoteMeta(cluster) + `\b`)
	return func(text string) string { return name.ReplaceAllString(text, "${1}"+placeholder) }
}

// digest ends the logical names that follow from an issuer or a policy.
var digest = regexp.MustCompile(`-[0-9a-f]{8}$`)

// alike gathers the clusters whose values are the same once their names are taken out.
type alike[T any] struct {
	sets  []likeSet[T]
	index map[string]int
}

type likeSet[T any] struct {
	shown    T
	clusters []string
}

// add takes a cluster's value as it is, and without the cluster's name. A set of one shows the former.
func (a *alike[T]) add(cluster string, value, nameless T) {
	key := string(cloud.Encode(nameless))
	i, known := a.index[key]
	switch {
	case !known:
		if a.index == nil {
			a.index = map[string]int{}
		}
		a.index[key] = len(a.sets)
		a.sets = append(a.sets, likeSet[T]{shown: value, clusters: []string{cluster}})
	case a.sets[i].clusters[len(a.sets[i].clusters)-1] != cluster:
		a.sets[i].shown = nameless
		a.sets[i].clusters = append(a.sets[i].clusters, cluster)
	}
}

// groupOf is a change without what is particular to its resources. Each text goes through reword.
func groupOf(change status.ClusterChange, reword func(string) string) status.Group {
	group := status.Group{Action: change.Action, Message: reword(change.Message)}
	for _, d := range change.Differences {
		group.Differences = append(group.Differences, status.Difference{Path: reword(d.Path), From: reworded(d.From, reword), To: reworded(d.To, reword)})
	}
	for _, step := range change.Steps {
		plain := status.Step{Op: step.Op, Type: step.Type, Name: reword(digest.ReplaceAllString(step.Name, ""))}
		for _, property := range step.Properties {
			if step.Op != status.OpCreate {
				plain.Properties = append(plain.Properties, status.Property{Path: property.Path})
			}
		}
		group.Steps = append(group.Steps, plain)
	}
	return group
}

// reworded copies a value that came from JSON, with each of its texts reworded.
func reworded(value any, reword func(string) string) any {
	switch value := value.(type) {
	case string:
		return reword(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = reworded(item, reword)
		}
		return items
	case map[string]any:
		fields := map[string]any{}
		for key, field := range value {
			fields[key] = reworded(field, reword)
		}
		return fields
	}
	return value
}
