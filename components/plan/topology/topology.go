// Package topology decides which subnets and gateways a cluster's network has, and which of them
// are made and which borrowed. Subnets are keyed by zone or name, never by position.
package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Egress says how private subnets reach the internet.
type Egress string

// The kinds of egress.
const (
	PerZone Egress = "PerZone"
	Single  Egress = "Single"
	None    Egress = "None"
)

// DefaultZoneCount is how many of the region's zones a network uses when none are named.
const DefaultZoneCount = 3

// Entry is a subnet that was asked for: by ID to borrow it, or by name to borrow or make it.
type Entry struct {
	Name string `json:"name,omitempty"`
	ID   string `json:"id,omitempty"`
	Zone string `json:"zone,omitempty"`
	CIDR string `json:"cidr,omitempty"`
	// Delegation and RouteTableID can be asked for on Azure.
	Delegation   string `json:"delegation,omitempty" doc:"The service to hand the subnet to."`
	RouteTableID string `json:"routeTableId,omitempty" doc:"A route table to borrow for the subnet."`
}

// Existing is a subnet that the network holds now.
type Existing struct {
	Entry
	// Key is set if this cluster made the subnet.
	Key string
	// Marked is true if the subnet already carries this cluster's Kubernetes tag.
	Marked bool
	// Undone is true for a subnet that an unfinished change of this cluster's made, and that going back deletes.
	Undone bool
}

// Request is everything that a layout depends on.
type Request struct {
	InfraID string
	// NetworkID names a network to borrow. Without it a network is made.
	NetworkID string
	// Ranges are the network's address ranges, the primary one first.
	Ranges []string
	// Regional is true where a subnet spans its region, as on Azure. There are then no zones and no public subnets.
	Regional bool
	// Prefixed is true where a network's addresses belong to zones, as on IBM Cloud. Each subnet then lies in an address
	// prefix of its zone, each zone has at most one gateway, and there are no public subnets.
	Prefixed bool
	// Zones are the zones asked for. The default is the first of Available, as Previous found them.
	Zones     []string
	Available []string
	// Permitted are zones that may be asked for but are never a default.
	Permitted []string
	// Edge are those of Permitted that are Local or Wavelength zones. They get no NAT gateway, since few of
	// them offer any, and their subnets go out through the gateway of another zone.
	Edge   []string
	Egress Egress

	// NoPublic leaves out the public subnets. It needs the Egress None.
	NoPublic bool
	// Adopted is set for a network of the cluster's own that someone else built. A prefixed network cannot be adopted.
	Adopted *Shape

	ControlPlane, Workers, Pods []Entry
	// PodsPerZone asks for a pod subnet in each zone that has workers. A prefixed network has no pod subnets.
	PodsPerZone bool

	Existing []Existing
	// ExistingSecondary are the secondary ranges that a network of the cluster's own has now.
	ExistingSecondary []string
	// GatewayID is an internet gateway of someone else's that the network already has.
	GatewayID string
	// Prefixes are all those of a prefixed network, and Gateways are those of its gateways that the cluster did not make.
	Prefixes []ExistingPrefix
	Gateways []Gateway
	Previous *Layout
	// Unverified says that Existing may be incomplete, so that a subnet which is not in it is taken on trust.
	Unverified bool
	// Displace lets a subnet take the addresses of one of the cluster's own that the layout drops or changes.
	// The caller must then delete the old subnet ahead of the up.
	Displace bool
}

// Subnet is one subnet of a layout.
type Subnet struct {
	Key  string `json:"key"`
	Name string `json:"name,omitempty"`
	// ID is set only for a borrowed subnet.
	ID           string `json:"id,omitempty"`
	Zone         string `json:"zone"`
	CIDR         string `json:"cidr"`
	Public       bool   `json:"public,omitempty"`
	ControlPlane bool   `json:"controlPlane,omitempty"`
	Worker       bool   `json:"worker,omitempty"`
	Pod          bool   `json:"pod,omitempty"`
	// Delegation and RouteTableID are what was asked for an owned subnet, and what a borrowed subnet was seen to have.
	Delegation   string `json:"delegation,omitempty"`
	RouteTableID string `json:"routeTableId,omitempty"`
	// Mark is true for a borrowed subnet that is to get the cluster's Kubernetes tag. It is false
	// where someone else put that tag there, which must then outlive the cluster.
	Mark bool `json:"mark,omitempty"`
	// SecurityGroup and WithoutNAT are set in an adopted regional network, whose subnets need not be alike.
	SecurityGroup string `json:"securityGroup,omitempty"`
	WithoutNAT    bool   `json:"withoutNat,omitempty"`

	field string
}

// Owned reports whether the cluster makes, and so deletes, the subnet.
func (s Subnet) Owned() bool { return s.ID == "" }

// HasRole reports whether the subnet is for the control plane, the workers or the pods.
func (s Subnet) HasRole() bool { return s.ControlPlane || s.Worker || s.Pod }

// Layout is a planned network. Subnets are sorted by key.
type Layout struct {
	InfraID   string   `json:"infraId"`
	NetworkID string   `json:"networkId,omitempty"`
	Ranges    []string `json:"ranges"`
	Zones     []string `json:"zones"`
	Subnets   []Subnet `json:"subnets"`
	NATZones  []string `json:"natZones,omitempty"`
	GatewayID string   `json:"gatewayId,omitempty"`
	// NAT is true if a regional layout's own subnets get a NAT gateway.
	NAT bool `json:"nat,omitempty"`
	// DefaultZones is set if the request named the zones. They take over once it no longer does.
	DefaultZones []string `json:"defaultZones,omitempty"`
	// ZonesNamed is true for a layout whose request named the zones, but that lists no DefaultZones. Planning from
	// such a layout chooses the default zones anew.
	ZonesNamed bool `json:"zonesNamed,omitempty"`
	// EdgeZones are the Local and Wavelength zones in which the layout has a subnet.
	EdgeZones []string `json:"edgeZones,omitempty"`
	// Prefixes are the address prefixes to make in a prefixed network.
	Prefixes []Prefix `json:"prefixes,omitempty"`
	// BorrowedGateways serve some of a prefixed network's NATZones. The other NATZones get a gateway of their own.
	BorrowedGateways []Gateway `json:"borrowedGateways,omitempty"`
	// Routing is set for an adopted zonal network. The methods of Layout give the same for any other.
	Routing *Routing `json:"routing,omitempty"`
}

// Subnet returns the subnet with that key. A nil layout has none.
func (l *Layout) Subnet(key string) (Subnet, bool) {
	if l != nil {
		if i := slices.IndexFunc(l.Subnets, func(s Subnet) bool { return s.Key == key }); i >= 0 {
			return l.Subnets[i], true
		}
	}
	return Subnet{}, false
}

// Secondary are the ranges that the cluster adds to a network of its own. A nil layout has none.
func (l *Layout) Secondary() []string {
	if l == nil || l.NetworkID != "" || len(l.Ranges) == 0 {
		return nil
	}
	return l.Ranges[1:]
}

// PrivateZones are the zones in which the cluster makes a private subnet.
func (l *Layout) PrivateZones() []string {
	return zonesOf(l.Subnets, func(s Subnet) bool { return s.Owned() && !s.Public })
}

// Error is a request that cannot be laid out.
type Error struct {
	// Field is the part of the request at fault, such as "workerSubnets[1].cidr".
	Field   string
	Message string
	// NotFound is true if something to be borrowed is absent, which may be transient.
	NotFound bool
}

func (e *Error) Error() string { return e.Field + ": " + e.Message }

// Plan lays out a network. Given its own result as Previous, it returns that result again.
func Plan(r Request) (Layout, error) {
	p := planner{Request: r}
	if err := p.addEntries(); err != nil {
		return Layout{}, err
	}
	layout := Layout{InfraID: r.InfraID, NetworkID: r.NetworkID, Ranges: r.Ranges}
	complete := p.completeZonal
	assign := p.assignAddresses
	switch {
	case r.Regional && r.Adopted != nil:
		complete = p.completeAdoptedRegional
	case r.Adopted != nil:
		complete = p.completeAdopted
	case r.Regional:
		complete = p.completeRegional
	case r.Prefixed:
		complete = p.completePrefixed
		assign = func() error { return p.assignPrefixes(&layout) }
	}
	if err := complete(&layout); err != nil {
		return Layout{}, err
	}
	if err := assign(); err != nil {
		return Layout{}, err
	}
	for i := range p.subnets {
		p.subnets[i].field = ""
	}
	layout.Subnets = slices.SortedFunc(slices.Values(p.subnets), func(a, b Subnet) int { return cmp.Compare(a.Key, b.Key) })
	return layout, nil
}

type planner struct {
	Request
	subnets []Subnet
}

func (p *planner) completeZonal(layout *Layout) error {
	if err := p.chooseZones(layout); err != nil {
		return err
	}
	if err := cmp.Or(p.addDefaults(layout.Zones), p.addPodDefaults()); err != nil {
		return err
	}
	layout.Subnets = p.subnets
	layout.EdgeZones = zonesOf(p.subnets, func(s Subnet) bool { return p.isEdge(s.Zone) })
	private := layout.PrivateZones()
	layout.NATZones = p.natZones(slices.DeleteFunc(slices.Clone(private), p.isEdge))
	if p.Egress != None && len(private) > 0 && len(layout.NATZones) == 0 {
		return &Error{Field: "egress", Message: fmt.Sprintf(
			"berth makes no NAT gateway in the Local or Wavelength zones %v; add a subnet in an availability zone, or use None", private)}
	}

	public := layout.NATZones
	if p.NoPublic && len(public) > 0 {
		return &Error{Field: "publicSubnets", Message: "is None, but a NAT gateway needs a public subnet; set egress to None"}
	}
	if p.NetworkID == "" && !p.NoPublic {
		public = union(layout.Zones, private)
	}
	for _, zone := range public {
		p.subnets = append(p.subnets, Subnet{Key: publicKey(zone), Name: OwnedName(p.InfraID, publicKey(zone)), Zone: zone, Public: true})
	}
	if len(public) > 0 {
		layout.GatewayID = p.GatewayID
	}
	return nil
}

func (p *planner) completeRegional(layout *Layout) error {
	if err := cmp.Or(p.addDefaults([]string{""}), p.addPodDefaults()); err != nil {
		return err
	}
	layout.NAT = p.Egress != None && slices.ContainsFunc(p.subnets, Subnet.Owned)
	return nil
}

func (p *planner) chooseZones(layout *Layout) error {
	for i, zone := range p.Zones {
		if err := p.checkZone(fmt.Sprintf("zones[%d]", i), zone); err != nil {
			return err
		}
	}
	defaults := p.defaultZones()
	switch {
	case len(p.Zones) > 0:
		layout.Zones = union(p.Zones)
		layout.DefaultZones = defaults
	case len(p.ControlPlane) > 0 && len(p.Workers) > 0:
		layout.Zones = zonesOf(p.subnets, func(s Subnet) bool { return s.Zone != "" })
		layout.DefaultZones = defaults
	case len(defaults) == 0:
		return &Error{Field: "zones", Message: "the region lists no available zone; name the zones"}
	default:
		layout.Zones = p.stillAvailable(defaults)
	}
	return nil
}

// stillAvailable replaces each default zone that has ceased to be available, unless the network uses it already.
func (p *planner) stillAvailable(defaults []string) []string {
	zones := slices.DeleteFunc(slices.Clone(defaults), func(zone string) bool {
		return slices.Contains(p.Permitted, zone) && (p.Previous == nil || !slices.Contains(p.Previous.Zones, zone))
	})
	for _, zone := range union(p.Available) {
		if len(zones) < len(defaults) {
			zones = union(zones, []string{zone})
		}
	}
	if len(zones) == 0 {
		return defaults
	}
	return zones
}

func (p *planner) isEdge(zone string) bool { return slices.Contains(p.Edge, zone) }

func (p *planner) defaultZones() []string {
	if p.Previous != nil && len(p.Previous.DefaultZones) > 0 {
		return p.Previous.DefaultZones
	}
	if p.Previous != nil && len(p.Previous.Zones) > 0 && !p.Previous.ZonesNamed {
		return p.Previous.Zones // They were the default, and stay although the region's zones may change.
	}
	available := union(p.Available)
	return available[:min(len(available), DefaultZoneCount)]
}

func (p *planner) checkZone(field, zone string) error {
	known := p.Unverified || len(p.Available) == 0 || slices.Contains(p.Available, zone) || slices.Contains(p.Permitted, zone) ||
		p.Previous != nil && slices.Contains(p.Previous.Zones, zone)
	if known {
		return nil
	}
	return &Error{Field: field, Message: fmt.Sprintf("%s is not an availability zone of this account; use one of %v", zone, p.Available)}
}

// addDefaults gives each plane that named no subnet a subnet in each zone. Both planes use the same keys, so
// that naming subnets for one plane later leaves the other's where they are.
func (p *planner) addDefaults(zones []string) error {
	controlPlane, worker := len(p.ControlPlane) == 0, len(p.Workers) == 0
	if !controlPlane && !worker {
		return nil
	}
	for _, zone := range zones {
		subnet := Subnet{Key: defaultKey(zone), Name: p.defaultName(zone), Zone: zone, ControlPlane: controlPlane, Worker: worker}
		if err := p.add(subnet); err != nil {
			return err
		}
	}
	return nil
}

func defaultKey(zone string) string { return strings.TrimSuffix("private-"+zone, "-") }

func (p *planner) defaultName(zone string) string { return OwnedName(p.InfraID, defaultKey(zone)) }

func (p *planner) natZones(private []string) []string {
	if p.Egress == None || len(private) == 0 {
		return nil
	}
	if p.Egress != Single {
		return private
	}
	if p.Previous != nil {
		for _, zone := range p.Previous.NATZones {
			if slices.Contains(private, zone) {
				return []string{zone}
			}
		}
	}
	return private[:1]
}

func zonesOf(subnets []Subnet, keep func(Subnet) bool) []string {
	var zones []string
	for _, s := range subnets {
		if keep(s) {
			zones = append(zones, s.Zone)
		}
	}
	return union(zones)
}

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
