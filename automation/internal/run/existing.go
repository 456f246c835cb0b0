package run

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/berth-infra/berth/automation/inspect"
	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec"
)

// directCalls is how many resources are read or retagged at once.
const directCalls = 8

// Described is one of the cluster's resources with what a direct read found.
type Described struct {
	lifecycle.Node
	inspect.Description
	account inspect.Account
}

func (d Described) kind() spec.Kind { return spec.Kinds[d.Type] }

// Describe reads resources straight from the cloud. It leaves out those that are gone or replaced, and
// gives a failure for each that it could not read.
func Describe(ctx context.Context, accounts *inspect.Accounts, accesses spec.Accesses, nodes []lifecycle.Node) ([]Described, Failures) {
	ctx, cancel := context.WithTimeout(ctx, CloudTimeout)
	defer cancel()
	var list []Described
	var failed Failures
	for _, n := range nodes {
		switch account, failure := openFor(ctx, accounts, accesses, n); {
		case failure != nil:
			failed = failed.with(*failure)
		case !n.Replaced:
			list = append(list, Described{Node: n, account: account})
		}
	}
	found := make([]*inspect.Description, len(list))
	errs := sideBySide(len(list), func(i int) (err error) {
		found[i], err = list[i].account.Describe(ctx, list[i].Standing)
		return err
	})
	var present []Described
	for i, d := range list {
		if errs[i] != nil {
			failed = append(failed, *inspect.Failed(errs[i], d.Part, d.Name, "read "+d.kind().Noun+" "+d.Name))
		} else if found[i] != nil {
			d.Description = *found[i]
			present = append(present, d)
		}
	}
	return present, failed
}

// sideBySide makes some calls, and returns the error of each.
func sideBySide(count int, call func(i int) error) []error {
	errs := make([]error, count)
	var group errgroup.Group
	group.SetLimit(directCalls)
	for i := range count {
		group.Go(func() error {
			errs[i] = call(i)
			return nil
		})
	}
	_ = group.Wait() // The errors are kept apart, so that one call's failure stops no other.
	return errs
}

// asStored describes every resource by the state, with no call to the cloud.
func asStored(stored *state.State) (list []Described) {
	for _, n := range stored.Nodes() {
		if !n.Replaced {
			d := Described{Node: n}
			d.Tags, d.Properties = stored.Compared(n)
			if n.Type == spec.TypeZone {
				state.Reshape(d.Properties, &d.Zone)
			}
			list = append(list, d)
		}
	}
	return list
}

// keptTagPrefixes are those of the tags that Kubernetes' controllers and Karpenter put on subnets and groups.
var keptTagPrefixes = []string{"kubernetes.io/", "kubernetes.io_", "karpenter.sh/"}

// Keeper tells which tags, and which associations of a zone, are others' and must stay.
type Keeper struct {
	// Ours are the keys that a recent spec has put on resources. Prefixes add to keptTagPrefixes.
	Ours, Prefixes []string
	// VPCs are the IDs that the cluster's own VPC has had. A zone stays associated with a VPC that has vanished.
	VPCs []string
}

// NewKeeper returns the keeper for a cluster. prefixes are the server's --keep-tag-prefix values.
func NewKeeper(c *lifecycle.Cluster, prefixes []string) Keeper {
	k := Keeper{Ours: c.Run.TagKeys, Prefixes: prefixes, VPCs: []string{c.Recorded[spec.NetworkName.VPC()]}}
	if c.Applied == nil {
		return k
	}
	for _, applied := range c.Applied.Standing {
		if applied.Type == spec.TypeVPC {
			k.VPCs = append(k.VPCs, applied.ID)
		}
	}
	return k
}

func (a *attempt) keeper() Keeper { return NewKeeper(a.cluster(), a.Fleet.KeepTagPrefixes()) }

func (k Keeper) kept(tags map[string]string) map[string]string {
	kept, prefixes := map[string]string{}, slices.Concat(keptTagPrefixes, k.Prefixes)
	for key, value := range tags {
		if !slices.Contains(k.Ours, key) && slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			kept[key] = value
		}
	}
	return kept
}

// Over returns a copy of a program's input that starts from what some resources hold. Of two descriptions
// of one resource the later wins.
func (k Keeper) Over(r *spec.Resolved, lists ...[]Described) *spec.Resolved {
	input := *r
	input.Existing = map[string]spec.Existing{}
	resources := slices.Concat(lists...)
	ownVPCs := append(slices.Clone(k.VPCs), r.Network.NetworkID)
	for _, d := range resources {
		if d.Type == spec.TypeVPC {
			ownVPCs = append(ownVPCs, d.ID)
		}
	}
	for _, d := range resources {
		existing := spec.Existing{ID: d.ID, Tags: k.kept(d.Tags), Zone: othersAssociations(d.Zone, ownVPCs)}
		if writers := d.kind().Writers; writers != nil {
			existing.Properties = writers.Pick(d.Properties)
		}
		input.Existing[d.Name] = existing
	}
	return &input
}

// othersAssociations are those of a zone with any VPC but the cluster's. It is nil if there are none.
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
