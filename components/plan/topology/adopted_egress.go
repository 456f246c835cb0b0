package topology

import (
	"fmt"
	"slices"
)

// needsNAT reports whether a table's default route leads to a NAT gateway. A table that was found without one, in a
// network that had gateways, was cut off on purpose.
func (w *wiring) needsNAT(table Table) bool {
	found, wasFound := w.Adopted.table(table.Key)
	switch {
	case w.Egress == None || table.Public || found.Routed:
		return false
	case !wasFound || found.NAT != "":
		return true
	}
	return w.Adopted.Egress() == None && table.ServesPrivate()
}

// zonesServed are the zones of a table's subnets that can have a NAT gateway.
func (w *wiring) zonesServed(table Table) []string {
	return zonesOf(w.subnets, func(s Subnet) bool { return slices.Contains(table.Users(), s.Key) && !w.isEdge(s.Zone) })
}

// chooseNATZones keeps the gateways that were found unless the egress has changed.
func (w *wiring) chooseNATZones() ([]string, error) {
	if w.Egress == None {
		return nil, nil
	}
	standing := w.Adopted.zones(func(found FoundSubnet) bool { return found.NAT && w.planned(found) != "" })
	var served, added []string
	var needed bool
	for _, table := range w.tables {
		if !w.needsNAT(table) {
			continue
		}
		zones := w.zonesServed(table)
		if len(zones) > 1 && w.Egress == PerZone && !w.unchanged {
			return nil, &Error{Field: "egress", Message: fmt.Sprintf(
				"cannot be PerZone, since the adopted table %s serves the zones %v and has one default route; use Single", table.Key, zones)}
		}
		needed = needed || table.ServesPrivate()
		served = union(served, zones)
		if _, wasFound := w.Adopted.table(table.Key); !wasFound {
			added = union(added, zones)
		}
	}
	var zones []string
	switch {
	case w.Egress == Single && len(standing) > 0:
		zones = w.natZones(standing)
	case w.Egress == Single:
		zones = w.natZones(served)
	case w.unchanged && len(standing) > 0:
		zones = union(standing, added)
	default:
		zones = served
	}
	if needed && len(zones) == 0 {
		return nil, &Error{Field: "egress", Message: "berth makes no NAT gateway in Local or Wavelength zones; add a subnet in an availability zone, or use None"}
	}
	return zones, nil
}
