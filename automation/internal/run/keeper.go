package run

import (
	"maps"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// keptTagPrefixes begin the keys of the tags that Kubernetes' controllers and Karpenter put on subnets and groups.
var keptTagPrefixes = []string{"kubernetes.io/", "kubernetes.io_", "karpenter.sh/"}

// Keeper tells which tags, and which associations of a zone, are others' and must stay.
type Keeper struct {
	// Ours are the keys that a recent spec has put on resources. Prefixes add to keptTagPrefixes.
	Ours, Prefixes []string
	// Placed are the keys that a recent spec has put on single resources, by logical name.
	Placed lifecycle.PlacedKeys
	// VPCs are the IDs that the cluster's own VPC has had. A zone stays associated with a VPC that has vanished.
	VPCs []string
}

// NewKeeper returns the keeper for a cluster. prefixes are the server's --keep-tag-prefix values.
func NewKeeper(stack *lifecycle.Stack, prefixes []string) Keeper {
	k := Keeper{Ours: stack.Run.TagKeys, Prefixes: prefixes, VPCs: []string{stack.Recorded[cloud.NetworkName.VPC()]}}
	k.Placed = stack.Run.Dropped.With(stack.Resolved)
	if stack.Applied == nil {
		return k
	}
	for _, applied := range stack.Applied.Existing {
		if applied.Is(cloud.Network) {
			k.VPCs = append(k.VPCs, applied.ID)
		}
	}
	return k
}

func (a *attempt) keeper() Keeper { return NewKeeper(a.owned(), a.Fleet.KeepTagPrefixes()) }

func (k Keeper) kept(r *spec.Resolved, d Described) map[string]string {
	if r.IsAdopted(d.Name) {
		return k.keptByAdopted(r, d)
	}
	kept := map[string]string{}
	prefixes := slices.Concat(keptTagPrefixes, k.Prefixes)
	for key, value := range d.Tags {
		ours := slices.Contains(k.Ours, key) || slices.Contains(k.Placed[d.Name], key)
		if !ours && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			kept[key] = value
		}
	}
	return kept
}

// keptByAdopted is all that others have put on an adopted resource. The cloud's own tags stay without being declared.
func (k Keeper) keptByAdopted(r *spec.Resolved, d Described) map[string]string {
	system := cloud.Of(r.Platform()).Traits().SystemTagPrefix
	users, own := cloud.TagsOf(r, d.Resource)
	kept := tags.Merge(d.Tags)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		ours := slices.Contains(k.Ours, key) || slices.Contains(k.Placed[d.Name], key)
		return ours || system != "" && strings.HasPrefix(key, system) || givesWay(d, key, tags.Merge(users, own))
	})
	return kept
}

// givesWay reports whether the cloud would take a tag's key for one of berth's, which is written in other letter case.
func givesWay(d Described, key string, ours map[string]string) bool {
	_, same := ours[key]
	return d.kind().FoldsTagKeys && !same && cloud.ContainsFold(slices.Collect(maps.Keys(ours)), key)
}

// Over returns a copy of a program's input that starts from what some resources hold. Of two descriptions
// of one resource the later wins.
func (k Keeper) Over(r *spec.Resolved, lists ...[]Described) *spec.Resolved {
	input := *r
	input.Existing = map[string]spec.Existing{}
	resources := slices.Concat(lists...)
	ownVPCs := append(slices.Clone(k.VPCs), r.Network.NetworkID)
	for _, d := range resources {
		if d.Is(cloud.Network) {
			ownVPCs = append(ownVPCs, d.ID)
		}
	}
	for _, d := range resources {
		existing := spec.Existing{ID: d.ID, Tags: k.kept(r, d), Zone: othersAssociations(d.Zone, ownVPCs)}
		if writers := d.kind().Writers; writers != nil {
			existing.Properties = writers.Pick(d.Properties)
		} else if r.IsAdopted(d.Name) {
			existing.Properties = d.Inherited
		}
		input.Existing[d.Name] = existing
	}
	return &input
}

// othersAssociations are a zone's associations with any VPC but the cluster's. The result is nil if there are none.
func othersAssociations(zone *spec.ZoneAssociations, ownVPCs []string) *spec.ZoneAssociations {
	if zone == nil {
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(zone.VPCs), func(vpc spec.ZoneVPC) bool { return slices.Contains(ownVPCs, vpc.ID) })
	if len(others) == 0 {
		return nil
	}
	slices.SortFunc(others, func(a, b spec.ZoneVPC) int { return strings.Compare(a.ID, b.ID) })
	return &spec.ZoneAssociations{Name: zone.Name, VPCs: others}
}
