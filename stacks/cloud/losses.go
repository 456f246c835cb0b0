package cloud

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/spec"
)

// Loss is a resource that a change would delete or replace, or a role that it would free of its boundary.
type Loss struct {
	Resource
	Fate Fate `json:"fate"`
	// Displaced is true if another resource is to get this one's addresses or name, so that it must go first.
	Displaced bool `json:"displaced,omitempty"`
	// Reinstates is the ID of a predecessor that an unfinished change has not yet deleted, and that takes its place again.
	Reinstates string `json:"reinstates,omitempty"`
}

// Fate is what a change does to a resource.
type Fate string

// The fates.
const (
	Deleted  Fate = "deleted"
	Replaced Fate = "replaced"
	// Unbounded is a role's, which stays but loses its permissions boundary.
	Unbounded Fate = "unbounded"
)

// Goes reports whether the resource ceases to exist.
func (l Loss) Goes() bool { return l.Fate != Unbounded }

func (l Loss) String() string {
	kind := KindOf(l.Type)
	subject := kind.Noun + " " + l.Name
	if l.ID != "" {
		subject += " (" + l.ID + ")"
	}
	fate := string(l.Fate)
	switch {
	case l.Fate == Unbounded:
		return fmt.Sprintf("%s would lose its permissions boundary %s: nothing limits its policies any more", subject, l.Boundary)
	case kind.Loss == "":
		return subject + " would be " + fate
	case l.Reinstates != "":
		fate += " by its predecessor " + l.Reinstates
	case l.Displaced && l.IsSubnet():
		fate += ", ahead of the subnet that takes its addresses"
	case l.Displaced:
		fate += ", ahead of the " + kind.Noun + " that takes its name"
	}
	return fmt.Sprintf("%s would be %s: %s", subject, fate, kind.Loss)
}

// Losses lists what running next would take away and needs consent for. LostFittings lists what goes with it.
func Losses(existing []Resource, next *spec.Resolved) []Loss {
	inventory := Inventory(next)
	var displaced []string
	for _, s := range existing {
		if !s.Replaced && (displaces(next, s) || renamesake(inventory, s)) {
			displaced = append(displaced, s.Name)
		}
	}
	kept := keptBy(inventory, existing, displaced)
	var losses []Loss
	for _, s := range existing {
		if s.Replaced || KindOf(s.Type).Loss == "" || !next.Declares(s.Part) {
			continue
		}
		i := slices.IndexFunc(inventory, func(p Planned) bool { return p.Name == s.Name })
		loss := Loss{Resource: s, Displaced: slices.Contains(displaced, s.Name)}
		switch stays, ok := kept[s.Name]; {
		case i < 0:
			loss.Fate = Deleted
		case !ok || stays.Replaced:
			loss.Fate = Replaced
			loss.Reinstates = stays.ID
		case s.Boundary != "" && inventory[i].Boundary == "":
			loss.Fate = Unbounded
		default:
			continue
		}
		losses = append(losses, loss)
	}
	return losses
}

// Kept returns, by logical name, the existing resources that running next would keep as they are.
func Kept(next *spec.Resolved, existing []Resource) map[string]Resource {
	return keptBy(Inventory(next), existing, nil)
}

// keptBy returns, by logical name, the resources that serve an inventory as they are. One that was replaced
// but not yet deleted counts if its successor does not serve.
func keptBy(inventory []Planned, existing []Resource, displaced []string) map[string]Resource {
	kept := map[string]Resource{}
	for _, p := range inventory {
		for _, s := range existing {
			evicted := slices.ContainsFunc(s.Subnets, func(name string) bool { return slices.Contains(displaced, name) })
			if s.Name != p.Name || evicted || !p.keeps(s, kept) {
				continue
			}
			if _, found := kept[p.Name]; !found || !s.Replaced {
				kept[p.Name] = s
			}
		}
	}
	return kept
}

// renamesake reports whether another resource is to get the name that s has in the cloud, where letter case
// tells no two names apart.
func renamesake(inventory []Planned, s Resource) bool {
	return slices.ContainsFunc(inventory, func(p Planned) bool {
		if p.Type != s.Type || p.Name == s.Name {
			return false
		}
		property := KindOf(s.Type).UniqueName
		return slices.ContainsFunc(s.Fixed[property], func(name string) bool { return ContainsFold(p.Values[property], name) })
	})
}

func (p Planned) keeps(s Resource, kept map[string]Resource) bool {
	for property, values := range s.Fixed {
		allowed := slices.Clone(p.Values[property])
		for _, name := range p.Refs[property] {
			allowed = append(allowed, kept[name].ID, kept[name].ARN, kept[name].ServiceName)
		}
		declared := func(value string) bool {
			return slices.ContainsFunc(allowed, func(a string) bool {
				return a == value || a != "" && OfType(s.Type).Within(value, a)
			})
		}
		if !KindOf(s.Type).Writers.Keeps(property, values, declared) {
			return false
		}
	}
	return true
}

// displaces reports whether s is one of the network's subnets, and holds addresses that r gives to a
// subnet which is yet to be made.
func displaces(r *spec.Resolved, s Resource) bool {
	blocks := s.Fixed[s.Kind().BlockProperty]
	if !s.IsSubnet() || s.Part != spec.PartNetwork || len(blocks) == 0 {
		return false
	}
	zone := s.Kind().ZoneProperty
	held, _ := netip.ParsePrefix(blocks[0]) // The zero value overlaps nothing.
	return slices.ContainsFunc(r.Network.Subnets, func(wanted topology.Subnet) bool {
		block, _ := netip.ParsePrefix(wanted.CIDR)
		same := NetworkName.Subnet(wanted.Key) == s.Name && block == held && (zone == "" || slices.Contains(s.Fixed[zone], wanted.Zone))
		return wanted.Owned() && !same && block.Overlaps(held)
	})
}
