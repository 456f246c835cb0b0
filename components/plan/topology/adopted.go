package topology

import (
	"cmp"
	"fmt"
	"slices"
)

// AdoptField begins the Field of an Error that is about the Shape.
const AdoptField = "adopt."

// completeAdopted lays out a zonal network that someone else built. What the request does not change stays as it was
// found, and a new zone is set up as in any other network.
func (p *planner) completeAdopted(layout *Layout) error {
	if err := p.chooseZones(layout); err != nil {
		return err
	}
	stays := func(found FoundSubnet) bool {
		return slices.Contains(layout.Zones, found.Zone) && (!p.NoPublic || !p.Adopted.isPublic(found))
	}
	if err := cmp.Or(p.addDefaults(layout.Zones), p.addUnlisted(stays), p.fillZones(layout.Zones), p.addPodDefaults()); err != nil {
		return err
	}
	for i, s := range p.subnets {
		found, _ := p.Adopted.subnet(s.Name, s.Zone)
		p.subnets[i].Public = p.Adopted.isPublic(found)
		if p.subnets[i].Public && p.NoPublic {
			return &Error{Field: "publicSubnets", Message: fmt.Sprintf("is None, but %s is a public subnet; take it off its list, or remove this field", s.Name)}
		}
	}
	layout.EdgeZones = zonesOf(p.subnets, func(s Subnet) bool { return p.isEdge(s.Zone) })
	w := wiring{planner: p, layout: layout, unchanged: p.Egress == p.Adopted.Egress()}
	return w.wire()
}

// addUnlisted adds the found subnets that need no list to stay.
func (p *planner) addUnlisted(stays func(FoundSubnet) bool) error {
	for i, found := range p.Adopted.Subnets {
		if found.CIDR == "" || !stays(found) {
			continue
		}
		subnet := Subnet{Key: p.keyOf(found.Name, found.Zone), Name: found.Name, Zone: found.Zone, CIDR: found.CIDR}
		subnet.field = fmt.Sprintf("%ssubnets[%d]", AdoptField, i)
		if err := p.add(subnet); err != nil {
			return err
		}
	}
	return nil
}

// fillZones gives each zone that has no subnet the default subnet, for both planes.
func (p *planner) fillZones(zones []string) error {
	used := zonesOf(p.subnets, func(Subnet) bool { return true })
	for _, zone := range zones {
		if slices.Contains(used, zone) {
			continue
		}
		if err := p.add(Subnet{Key: defaultKey(zone), Name: p.defaultName(zone), Zone: zone, ControlPlane: true, Worker: true}); err != nil {
			return err
		}
	}
	return nil
}

// wiring works out the tables and the gateways of an adopted network.
type wiring struct {
	*planner
	layout *Layout
	// unchanged is true if the request has the egress that the network was found with.
	unchanged bool
	tables    []Table
}

func (w *wiring) wire() error {
	for _, found := range w.Adopted.Tables {
		// A table that nobody used stays. Any other goes with its last subnet.
		_, used := w.Adopted.first(func(subnet FoundSubnet) bool { return subnet.Table == found.Key })
		if !used || found.MainID != "" {
			w.table(found.Key)
		}
	}
	for _, s := range w.subnets {
		if s.Owned() {
			w.join(s)
		}
	}
	natZones, err := w.chooseNATZones()
	if err != nil {
		return err
	}
	if w.NoPublic && len(natZones) > 0 {
		return &Error{Field: "publicSubnets", Message: "is None, but a NAT gateway needs a public subnet; set egress to None"}
	}
	w.layout.NATZones = natZones
	routing := &Routing{}
	for _, zone := range w.layout.Zones {
		_, known := w.Adopted.first(func(found FoundSubnet) bool { return found.Zone == zone })
		if !w.NoPublic && (!known || !w.Adopted.HasPublicSubnets()) {
			w.publicSubnet(zone)
		}
	}
	for _, zone := range natZones {
		if routing.NATSubnets == nil {
			routing.NATSubnets = map[string]string{}
		}
		routing.NATSubnets[zone] = w.publicSubnet(zone)
	}
	routing.Tables = w.finishTables()
	routing.Gateway = slices.ContainsFunc(routing.Tables, func(t Table) bool { return t.Public }) ||
		w.Adopted.Gateway && !w.Adopted.HasPublicSubnets()
	w.layout.Routing = routing
	return nil
}

// table returns the table with a key, which it adds if need be. The pointer holds until the next call.
func (w *wiring) table(key string) *Table {
	i := slices.IndexFunc(w.tables, func(t Table) bool { return t.Key == key })
	if i < 0 {
		found, _ := w.Adopted.table(key)
		i = len(w.tables)
		w.tables = append(w.tables, Table{Key: key, MainID: found.MainID, Public: found.Public || key == publicTableKey})
	}
	return &w.tables[i]
}

// join puts a subnet in the table that it was found with, or else in that of its model, or else in a table of berth's.
func (w *wiring) join(s Subnet) {
	model, found := w.Adopted.subnet(s.Name, s.Zone)
	if !found {
		model, found = w.modelFor(s)
	}
	switch {
	case found && model.Follows:
		table := w.table(model.Table)
		table.Followers = append(table.Followers, s.Key)
		return
	case !found && s.Public:
		model.Table = publicTableKey
	case !found:
		model.Table = defaultKey(s.Zone)
	}
	table := w.table(model.Table)
	table.Subnets = append(table.Subnets, s.Key)
}

// modelFor picks the found subnet whose table a new subnet shares: one in its zone, or else one whose table serves
// several zones anyway.
func (w *wiring) modelFor(s Subnet) (FoundSubnet, bool) {
	alike := func(found FoundSubnet) bool { return w.Adopted.isPublic(found) == s.Public }
	if model, ok := w.Adopted.first(func(found FoundSubnet) bool { return alike(found) && found.Zone == s.Zone }); ok {
		return model, true
	}
	model, ok := w.Adopted.first(alike)
	shared := len(w.Adopted.zones(func(found FoundSubnet) bool { return found.Table == model.Table })) > 1
	if ok && (s.Public || shared && w.Egress != PerZone) {
		return model, true
	}
	return FoundSubnet{}, false
}

// publicSubnet returns the key of a zone's public subnet, which it adds if there is none. The subnet that was found
// with a NAT gateway comes first.
func (w *wiring) publicSubnet(zone string) string {
	for _, withNAT := range []bool{true, false} {
		for _, found := range w.Adopted.Subnets {
			if key := w.planned(found); key != "" && found.Zone == zone && found.NAT == withNAT && w.Adopted.isPublic(found) {
				return key
			}
		}
	}
	key := publicKey(zone)
	if !slices.ContainsFunc(w.subnets, func(s Subnet) bool { return s.Key == key }) {
		subnet := Subnet{Key: key, Name: OwnedName(w.InfraID, key), Zone: zone, Public: true}
		w.subnets = append(w.subnets, subnet)
		w.join(subnet)
	}
	return key
}

// planned is the key of a found subnet, or "" if the layout no longer has it.
func (w *wiring) planned(found FoundSubnet) string {
	return cmp.Or(keysOf(w.subnets, func(s Subnet) bool { return s.Owned() && s.Name == found.Name && s.Zone == found.Zone })...)
}

// finishTables gives the tables their NAT gateways, and puts everything in order.
func (w *wiring) finishTables() []Table {
	for i := range w.tables {
		table := &w.tables[i]
		found, _ := w.Adopted.table(table.Key)
		switch {
		case !w.needsNAT(*table):
		case w.unchanged && slices.Contains(w.layout.NATZones, found.NAT):
			table.NAT = found.NAT
		default:
			table.NAT = nearest(w.layout.NATZones, cmp.Or(w.zonesServed(*table)...))
		}
		slices.Sort(table.Subnets)
		slices.Sort(table.Followers)
	}
	rank := map[bool]int{true: 1}
	slices.SortFunc(w.tables, func(a, b Table) int { return cmp.Or(rank[a.Public]-rank[b.Public], cmp.Compare(a.Key, b.Key)) })
	return w.tables
}
