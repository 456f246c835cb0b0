package topology

import (
	"cmp"
	"slices"
)

// Table is a route table of a zonal network.
type Table struct {
	Key string `json:"key"`
	// MainID is set for the network's main table, which the cloud makes and deletes with the network.
	MainID string `json:"mainId,omitempty"`
	// Subnets are the keys of the subnets that are associated with the table. Followers use the main table by default.
	Subnets   []string `json:"subnets,omitempty"`
	Followers []string `json:"followers,omitempty"`
	// The default route leads to the internet gateway if Public is true, else to the NAT gateway of the zone NAT, if any.
	Public bool   `json:"public,omitempty"`
	NAT    string `json:"nat,omitempty"`
}

// Users are the keys of all subnets that use the table.
func (t Table) Users() []string { return slices.Concat(t.Subnets, t.Followers) }

// ServesPrivate reports whether some private subnet uses the table.
func (t Table) ServesPrivate() bool { return !t.Public && len(t.Users()) > 0 }

// Routing is how an adopted zonal network is wired. In any other network that follows from the zones.
type Routing struct {
	Tables []Table `json:"tables,omitempty"`
	// NATSubnets has the key of the subnet that holds each zone's NAT gateway.
	NATSubnets map[string]string `json:"natSubnets,omitempty"`
	Gateway    bool              `json:"gateway,omitempty"`
}

const publicTableKey = "public"

func publicKey(zone string) string { return "public-" + zone }

// RouteTables lists the tables of a zonal layout, the private ones first. Unless the network was adopted, each zone has
// one table whatever the egress, so that changing the egress only moves routes.
func (l *Layout) RouteTables() []Table {
	if l.Routing != nil {
		return l.Routing.Tables
	}
	if l.NetworkID != "" && len(l.NATZones) == 0 {
		return nil // The subnets follow the main table, which is the owner's way out.
	}
	var tables []Table
	for _, zone := range l.PrivateZones() {
		members := keysOf(l.Subnets, func(s Subnet) bool { return s.Owned() && !s.Public && s.Zone == zone })
		tables = append(tables, Table{Key: defaultKey(zone), Subnets: members, NAT: nearest(l.NATZones, zone)})
	}
	if public := keysOf(l.Subnets, func(s Subnet) bool { return s.Public }); len(public) > 0 {
		tables = append(tables, Table{Key: publicTableKey, Subnets: public, Public: true})
	}
	return tables
}

// NATSubnet is the key of the subnet that holds a zone's NAT gateway.
func (l *Layout) NATSubnet(zone string) string {
	if l.Routing != nil {
		return l.Routing.NATSubnets[zone]
	}
	return publicKey(zone)
}

// MakesGateway reports whether the cluster has an internet gateway of its own.
func (l *Layout) MakesGateway() bool {
	if l.Routing != nil {
		return l.Routing.Gateway
	}
	return l.GatewayID == "" && slices.ContainsFunc(l.Subnets, func(s Subnet) bool { return s.Public })
}

// nearest picks the NAT gateway for a zone: its own, else the first. It is empty if there is none.
func nearest(natZones []string, zone string) string {
	if slices.Contains(natZones, zone) {
		return zone
	}
	return cmp.Or(natZones...)
}

func keysOf(subnets []Subnet, keep func(Subnet) bool) (keys []string) {
	for _, s := range subnets {
		if keep(s) {
			keys = append(keys, s.Key)
		}
	}
	return keys
}
