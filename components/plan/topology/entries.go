package topology

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// addEntries turns each subnet that was asked for into a borrowed or an owned one.
func (p *planner) addEntries() error {
	planes := []struct {
		field   string
		entries []Entry
		roles   Subnet
	}{
		{field: "controlPlaneSubnets", entries: p.ControlPlane, roles: Subnet{ControlPlane: true}},
		{field: "workerSubnets", entries: p.Workers, roles: Subnet{Worker: true}},
		{field: "podSubnets", entries: p.Pods, roles: Subnet{Pod: true}},
	}
	for _, plane := range planes {
		for i, entry := range plane.entries {
			field := fmt.Sprintf("%s[%d]", plane.field, i)
			subnet, err := p.match(field, entry)
			if err != nil {
				return err
			}
			subnet.field = field
			subnet.addRoles(plane.roles)
			if err := p.add(subnet); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Subnet) addRoles(other Subnet) {
	s.ControlPlane = s.ControlPlane || other.ControlPlane
	s.Worker = s.Worker || other.Worker
	s.Pod = s.Pod || other.Pod
}

// differ reports whether two settings are both given, and are not the same. Azure's IDs ignore letter case.
func differ(a, b string) bool { return a != "" && b != "" && !strings.EqualFold(a, b) }

// add merges a subnet that several lists name.
func (p *planner) add(s Subnet) error {
	i := slices.IndexFunc(p.subnets, func(o Subnet) bool { return o.Key == s.Key })
	if i < 0 {
		p.subnets = append(p.subnets, s)
		return nil
	}
	first := &p.subnets[i]
	if first.Zone != s.Zone || differ(first.CIDR, s.CIDR) {
		return &Error{Field: cmp.Or(s.field, first.field), Message: fmt.Sprintf(
			"%s is named twice with different zones or blocks; make the entries agree", s.Name)}
	}
	if differ(first.Delegation, s.Delegation) || differ(first.RouteTableID, s.RouteTableID) {
		return &Error{Field: s.field, Message: fmt.Sprintf(
			"%s is named twice with different delegations or route tables; make the entries agree", s.Name)}
	}
	first.CIDR = cmp.Or(first.CIDR, s.CIDR)
	first.Delegation = cmp.Or(first.Delegation, s.Delegation)
	first.RouteTableID = cmp.Or(first.RouteTableID, s.RouteTableID)
	first.addRoles(s)
	return nil
}

// match finds the existing subnet that an entry names, or else plans a new subnet.
func (p *planner) match(field string, e Entry) (Subnet, error) {
	if e.ID != "" {
		return p.matchID(field, e)
	}
	for _, namesake := range slices.Concat(p.ControlPlane, p.Workers, p.Pods) {
		if namesake.Name == e.Name {
			e.Zone = cmp.Or(e.Zone, namesake.Zone)
		}
	}
	var others []Existing
	for _, existing := range p.Existing {
		switch {
		case existing.Name != e.Name:
		case existing.Key != "":
			return p.own(field, e, existing)
		default:
			others = append(others, existing)
		}
	}
	// A subnet that was borrowed once stays borrowed, even if another subnet takes the same name.
	if i := slices.IndexFunc(others, p.borrowedBefore); i >= 0 {
		others = others[i : i+1]
	}
	switch {
	case len(others) == 1:
		return p.borrow(field, e, others[0])
	case len(others) > 1:
		return Subnet{}, &Error{Field: field + ".name", Message: fmt.Sprintf(
			"%d subnets of the network are named %s, among them %s and %s; give the id instead", len(others), e.Name, others[0].ID, others[1].ID)}
	}
	switch {
	case e.Zone != "", p.Regional && (!p.Unverified || p.NetworkID == "" || p.ownedBefore(e)):
		return p.own(field, e, Existing{})
	case p.Unverified && (p.NetworkID != "" || p.Previous != nil):
		return p.borrow(field, e, Existing{Entry: Entry{ID: e.Name, Name: e.Name, CIDR: e.CIDR}})
	}
	return Subnet{}, &Error{Field: field + ".zone", NotFound: true, Message: fmt.Sprintf(
		"the network has no subnet named %s; give a zone to have it made, or correct the name", e.Name)}
}

func (p *planner) matchID(field string, e Entry) (Subnet, error) {
	i := slices.IndexFunc(p.Existing, func(existing Existing) bool { return existing.ID == e.ID })
	switch {
	case i >= 0 && p.Existing[i].Key != "":
		// Borrowing a subnet that the cluster made would drop it from the stack, and so delete it.
		e.Name = p.Existing[i].Name
		return p.own(field, e, p.Existing[i])
	case i >= 0:
		return p.borrow(field, e, p.Existing[i])
	case p.Unverified:
		return p.borrow(field, e, Existing{Entry: e})
	}
	return Subnet{}, &Error{Field: field + ".id", NotFound: true, Message: fmt.Sprintf(
		"%s is not in the cluster's network; correct the id, or give a name and a zone to have a subnet made", e.ID)}
}

func (p *planner) own(field string, e Entry, existing Existing) (Subnet, error) {
	zone := cmp.Or(e.Zone, existing.Zone)
	_, adopted := p.Adopted.subnet(e.Name, zone)
	if !p.Regional && !p.Prefixed && !adopted && strings.HasPrefix(e.Name, p.InfraID+"-public-") {
		return Subnet{}, &Error{Field: field, Message: e.Name + " is the name of one of the cluster's public subnets; use a private one"}
	}
	subnet := Subnet{Key: p.keyOf(e.Name, zone), Name: e.Name, Zone: zone, CIDR: e.CIDR, Delegation: e.Delegation, RouteTableID: e.RouteTableID}
	return subnet, p.checkZone(field+".zone", zone)
}

// keyOf is the key of an owned subnet. A subnet that has a default's name has that default's key, so that a list can
// take over from the default. A subnet that exists keeps its key.
func (p *planner) keyOf(name, zone string) string {
	if _, adopted := p.Adopted.subnet(name, zone); adopted {
		return AdoptedKey(p.InfraID, name, zone)
	}
	named := "subnet-" + name
	_, planned := p.Previous.Subnet(named)
	exists := planned || slices.ContainsFunc(p.Existing, func(e Existing) bool { return e.Key == named })
	switch {
	case name == p.defaultName(zone):
		return defaultKey(zone)
	case name == OwnedName(p.InfraID, podKey(zone)) && !exists && !p.Prefixed:
		return podKey(zone)
	}
	return named
}

func (p *planner) borrow(field string, e Entry, existing Existing) (Subnet, error) {
	if e.Zone != "" && e.Zone != existing.Zone {
		return Subnet{}, &Error{Field: field + ".zone", Message: fmt.Sprintf(
			"%s is in %s, not %s; correct the zone or leave it out", existing.ID, existing.Zone, e.Zone)}
	}
	if e.CIDR != "" && e.CIDR != existing.CIDR {
		return Subnet{}, &Error{Field: field + ".cidr", Message: fmt.Sprintf(
			"%s has %s, not %s; correct the cidr or leave it out", existing.ID, existing.CIDR, e.CIDR)}
	}
	for _, setting := range []struct{ name, asked, has string }{
		{"delegation", e.Delegation, existing.Delegation},
		{"routeTableId", e.RouteTableID, existing.RouteTableID},
	} {
		if setting.asked != "" && !p.Unverified && !strings.EqualFold(setting.asked, setting.has) {
			return Subnet{}, &Error{Field: field + "." + setting.name, Message: fmt.Sprintf(
				"%s does not have %s, and berth changes no borrowed subnet; set it on the subnet, or leave it out", existing.ID, setting.asked)}
		}
	}
	key := borrowedKey(existing.ID)
	previous, _ := p.Previous.Subnet(key)
	return Subnet{
		Key: key, ID: existing.ID, Name: existing.Name, Zone: existing.Zone, CIDR: existing.CIDR,
		Delegation: existing.Delegation, RouteTableID: existing.RouteTableID,
		Mark: !p.Regional && !p.Prefixed && (previous.Mark || !existing.Marked),
	}, nil
}

func (p *planner) borrowedBefore(e Existing) bool {
	_, ok := p.Previous.Subnet(borrowedKey(e.ID))
	return ok
}

func (p *planner) ownedBefore(e Entry) bool {
	_, ok := p.Previous.Subnet(p.keyOf(e.Name, ""))
	return ok
}

// borrowedKey shortens an Azure ID to the subnet's name, which is unique in its network.
func borrowedKey(id string) string {
	if strings.HasPrefix(id, "/") {
		id = strings.ToLower(path.Base(id))
	}
	return "borrowed-" + id
}

// OwnedName is the name of the subnet that a cluster makes under a key.
func OwnedName(infraID, key string) string {
	if name, ok := strings.CutPrefix(key, "subnet-"); ok {
		return name
	}
	return infraID + "-" + key
}
