package topology

import "slices"

// Shape is a network as someone else built it, at the time that the cluster adopted it. It never changes, so that
// whatever a layout derives from it stays as it is.
type Shape struct {
	// Subnets are in order of preference: a new subnet is wired like the first that suits it.
	Subnets []FoundSubnet
	Tables  []FoundTable
	// Gateway is true if a zonal network has an internet gateway.
	Gateway bool
}

// FoundSubnet is a subnet of a Shape.
type FoundSubnet struct {
	Name, Zone string
	// CIDR is set for a subnet that stays although no list names it.
	CIDR string
	// Table is the key of its route table. Follows is true if that is the main table, and no association says so.
	Table   string
	Follows bool
	// NAT is true if a zonal subnet holds its zone's NAT gateway, or a regional subnet uses the network's.
	NAT bool
	// OthersNAT is true if a regional subnet uses a gateway that stays someone else's.
	OthersNAT bool
	// SecurityGroup is the ID of a regional subnet's group.
	SecurityGroup string
}

// FoundTable is a route table of a Shape. Its fields mean what those of a Table do.
type FoundTable struct {
	Key, MainID string
	Public      bool
	NAT         string
	// Routed is true if someone else keeps a default route in the table.
	Routed bool
}

// subnet returns the subnet with a name in a zone. A nil shape has none.
func (s *Shape) subnet(name, zone string) (FoundSubnet, bool) {
	if s == nil {
		return FoundSubnet{}, false
	}
	return s.first(func(found FoundSubnet) bool { return found.Name == name && found.Zone == zone })
}

func (s *Shape) first(match func(FoundSubnet) bool) (FoundSubnet, bool) {
	if i := slices.IndexFunc(s.Subnets, match); i >= 0 {
		return s.Subnets[i], true
	}
	return FoundSubnet{}, false
}

func (s *Shape) table(key string) (FoundTable, bool) {
	if i := slices.IndexFunc(s.Tables, func(table FoundTable) bool { return table.Key == key }); i >= 0 {
		return s.Tables[i], true
	}
	return FoundTable{}, false
}

func (s *Shape) isPublic(subnet FoundSubnet) bool {
	table, _ := s.table(subnet.Table)
	return table.Public
}

func (s *Shape) zones(keep func(FoundSubnet) bool) []string {
	var zones []string
	for _, subnet := range s.Subnets {
		if keep(subnet) {
			zones = append(zones, subnet.Zone)
		}
	}
	return union(zones)
}

// HasPublicSubnets reports whether some subnet's default route leads to the internet gateway.
func (s *Shape) HasPublicSubnets() bool { return slices.ContainsFunc(s.Subnets, s.isPublic) }

// Egress is the egress under which a zonal network stays as it is.
func (s *Shape) Egress() Egress {
	gateways := s.zones(func(subnet FoundSubnet) bool { return subnet.NAT })
	served := s.zones(func(subnet FoundSubnet) bool {
		table, _ := s.table(subnet.Table)
		return table.NAT != ""
	})
	switch {
	case len(gateways) == 0:
		return None
	case len(gateways) == 1 && len(served) > 1:
		return Single
	}
	return PerZone
}

// AdoptedKey is the key of an adopted subnet.
func AdoptedKey(infraID, name, zone string) string {
	for _, key := range []string{defaultKey(zone), publicKey(zone), podKey(zone)} {
		if name == OwnedName(infraID, key) {
			return key
		}
	}
	return "subnet-" + name
}
