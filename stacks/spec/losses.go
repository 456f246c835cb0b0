package spec

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/topology"
)

// Loss is a resource that a change would delete or replace.
type Loss struct {
	Standing
	Remade bool
	// Displaced is true for a subnet whose addresses another is to get, and which must therefore go first.
	Displaced bool
}

func (l Loss) String() string {
	verb := "deleted"
	if l.Remade {
		verb = "replaced"
	}
	name := l.Name
	if l.ID != "" {
		name += " (" + l.ID + ")"
	}
	if l.Displaced {
		verb += ", ahead of the subnet that takes its addresses"
	}
	return fmt.Sprintf("%s %s would be %s: %s", Kinds[l.Type].Noun, name, verb, Kinds[l.Type].Loss)
}

// Losses lists the standing resources of the destructive kinds that running next would delete or replace.
func Losses(standing []Standing, next *Resolved) []Loss {
	standing = slices.DeleteFunc(slices.Clone(standing), func(s Standing) bool { return s.Replaced })
	byName := map[string]Standing{}
	var displaced []string
	for _, s := range standing {
		if byName[s.Name] = s; next.displaces(s) {
			displaced = append(displaced, s.Name)
		}
	}
	evicted := func(s Standing) bool {
		return slices.ContainsFunc(s.Subnets, func(name string) bool { return slices.Contains(displaced, name) })
	}
	planned, kept := map[string]bool{}, map[string]Standing{}
	for _, p := range next.Inventory() {
		planned[p.Name] = true
		if s, ok := byName[p.Name]; ok && p.keeps(s, kept) && !evicted(s) {
			kept[p.Name] = s
		}
	}
	var losses []Loss
	for _, s := range standing {
		if _, ok := kept[s.Name]; !ok && Kinds[s.Type].Loss != "" && next.Declares(s.Part) {
			losses = append(losses, Loss{Standing: s, Remade: planned[s.Name], Displaced: slices.Contains(displaced, s.Name)})
		}
	}
	return losses
}

func (p Planned) keeps(s Standing, kept map[string]Standing) bool {
	for property, values := range s.Fixed {
		allowed := slices.Clone(p.Values[property])
		for _, name := range p.Refs[property] {
			allowed = append(allowed, kept[name].ID, kept[name].ARN, kept[name].ServiceName)
		}
		for _, value := range values {
			if !slices.ContainsFunc(allowed, func(a string) bool {
				return a == value || OnAzure(s.Type) && a != "" && arm.ID(value).Within(arm.ID(a))
			}) {
				return false
			}
		}
	}
	return true
}

// displaces reports whether s is one of the network's subnets, and holds addresses that r gives to a
// subnet which is yet to be made.
func (r *Resolved) displaces(s Standing) bool {
	blocks := slices.Concat(s.Fixed["cidrBlock"], s.Fixed["addressPrefix"])
	if !s.IsSubnet() || s.Part != PartNetwork || len(blocks) == 0 {
		return false
	}
	held, _ := netip.ParsePrefix(blocks[0]) // The zero value overlaps nothing.
	return slices.ContainsFunc(r.Network.Subnets, func(wanted topology.Subnet) bool {
		block, _ := netip.ParsePrefix(wanted.CIDR)
		same := NetworkName.Subnet(wanted.Key) == s.Name && block == held && (r.Azure != nil || slices.Contains(s.Fixed["availabilityZone"], wanted.Zone))
		return wanted.Owned() && !same && block.Overlaps(held)
	})
}
