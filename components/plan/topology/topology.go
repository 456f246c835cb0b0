// Package topology decides which subnets and gateways a cluster's network has, and which of them
// are made and which borrowed. Subnets are keyed by zone or name, never by position.
package topology

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/cidr"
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
}

// Existing is a subnet that the network holds now.
type Existing struct {
	Entry
	// Key is set if this cluster made the subnet.
	Key string
	// Marked is true if the subnet already carries this cluster's Kubernetes tag.
	Marked bool
}

// Request is everything that a layout depends on.
type Request struct {
	InfraID string
	// NetworkID names a network to borrow. Without it one is made.
	NetworkID string
	// Ranges are the network's address ranges, the primary one first.
	Ranges []string
	// Regional is true where a subnet spans its region, as on Azure. There are then no zones and no public subnets.
	Regional bool
	// Zones are the zones asked for. Without them the layout keeps those of Previous, or takes the
	// first of Available.
	Zones     []string
	Available []string
	// Permitted are zones that may be asked for but are never a default.
	Permitted []string
	Egress    Egress

	ControlPlane, Workers []Entry

	Existing []Existing
	// GatewayID is an internet gateway of someone else's that the network already has.
	GatewayID string
	Previous  *Layout
	// Unverified says that Existing may be incomplete, so that a subnet which is not in it is taken on trust.
	Unverified bool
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
	// Mark is true for a borrowed subnet that is to get the cluster's Kubernetes tag. It is false
	// where someone else put that tag there, which must then outlive the cluster.
	Mark bool `json:"mark,omitempty"`

	field string
}

// Owned reports whether the cluster makes, and so deletes, the subnet.
func (s Subnet) Owned() bool { return s.ID == "" }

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

// PrivateZones are the zones in which the cluster makes a private subnet.
func (l *Layout) PrivateZones() []string {
	return zonesOf(l.Subnets, func(s Subnet) bool { return s.Owned() && !s.Public })
}

// Error is a request that cannot be laid out.
type Error struct {
	// Field is the part of the request at fault, such as "workerSubnets[1].cidr".
	Field   string
	Message string
	// NotFound is true if something to be borrowed is absent, which may pass.
	NotFound bool
}

func (e *Error) Error() string { return e.Field + ": " + e.Message }

// Plan lays out a network. Given its own result as Previous, it returns that result again.
func Plan(r Request) (Layout, error) {
	p := planner{Request: r}
	if err := p.addEntries(); err != nil {
		return Layout{}, err
	}
	layout, complete := Layout{InfraID: r.InfraID, NetworkID: r.NetworkID, Ranges: r.Ranges}, p.completeZonal
	if r.Regional {
		complete = p.completeRegional
	}
	if err := complete(&layout); err != nil {
		return Layout{}, err
	}
	if err := p.assignAddresses(); err != nil {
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

func (p *planner) completeZonal(layout *Layout) (err error) {
	if layout.Zones, err = p.chooseZones(); err != nil {
		return err
	}
	if err := p.addDefaults(layout.Zones); err != nil {
		return err
	}
	layout.Subnets = p.subnets
	layout.NATZones = p.natZones(layout.PrivateZones())

	public := layout.NATZones
	if p.NetworkID == "" {
		public = union(layout.Zones, layout.PrivateZones())
	}
	for _, zone := range public {
		p.subnets = append(p.subnets, Subnet{Key: "public-" + zone, Name: p.InfraID + "-public-" + zone, Zone: zone, Public: true})
	}
	if len(public) > 0 {
		layout.GatewayID = p.GatewayID
	}
	return nil
}

func (p *planner) completeRegional(layout *Layout) error {
	err := p.addDefaults([]string{""})
	layout.NAT = p.Egress != None && slices.ContainsFunc(p.subnets, Subnet.Owned)
	return err
}

func (p *planner) chooseZones() ([]string, error) {
	for i, zone := range p.Zones {
		if err := p.checkZone(fmt.Sprintf("zones[%d]", i), zone); err != nil {
			return nil, err
		}
	}
	switch {
	case len(p.Zones) > 0:
		return union(p.Zones), nil
	case len(p.ControlPlane) > 0 && len(p.Workers) > 0:
		return zonesOf(p.subnets, func(s Subnet) bool { return s.Zone != "" }), nil
	case p.Previous != nil && len(p.Previous.Zones) > 0:
		return p.Previous.Zones, nil
	case len(p.Available) == 0:
		return nil, &Error{Field: "zones", Message: "the region lists no zone; name the zones"}
	}
	available := union(p.Available)
	return available[:min(len(available), DefaultZoneCount)], nil
}

func (p *planner) checkZone(field, zone string) error {
	known := p.Unverified || len(p.Available) == 0 || slices.Contains(p.Available, zone) || slices.Contains(p.Permitted, zone) ||
		p.Previous != nil && slices.Contains(p.Previous.Zones, zone)
	if known {
		return nil
	}
	return &Error{Field: field, Message: fmt.Sprintf("%s is not an availability zone of this account; use one of %v", zone, p.Available)}
}

// addDefaults gives each plane that named no subnet one per zone. Both planes use the same keys, so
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

// pinned is the block that a subnet has now. The cloud outranks the previous layout, which may be
// of a change that never happened.
func (p *planner) pinned(s Subnet) string {
	if i := slices.IndexFunc(p.Existing, func(e Existing) bool { return e.Key == s.Key && e.Zone == s.Zone }); i >= 0 {
		return p.Existing[i].CIDR
	}
	previous, ok := p.Previous.Subnet(s.Key)
	if !ok || previous.Zone != s.Zone {
		return ""
	}
	// A block that was planned but never made gives way to whatever has since claimed it.
	claimed := slices.ContainsFunc(p.Existing, func(e Existing) bool { return overlaps(e.CIDR, previous.CIDR) }) ||
		slices.ContainsFunc(p.subnets, func(o Subnet) bool { return o.Key != s.Key && overlaps(o.CIDR, previous.CIDR) })
	if claimed {
		return ""
	}
	return previous.CIDR
}

func (p *planner) assignAddresses() error {
	var requests []cidr.Request
	kept := map[Existing]bool{}
	for _, s := range p.subnets {
		if !s.Owned() {
			continue
		}
		block := cmp.Or(s.CIDR, p.pinned(s))
		requests = append(requests, cidr.Request{Key: s.Key, Public: s.Public, Fixed: prefix(block)})
		kept[Existing{Key: s.Key, Entry: Entry{Zone: s.Zone, CIDR: block}}] = true
	}
	var taken []cidr.Block
	for _, e := range p.Existing {
		switch {
		case e.Key == "":
			taken = append(taken, cidr.Block{Prefix: prefix(e.CIDR), Holder: e.ID})
		case !kept[Existing{Key: e.Key, Entry: Entry{Zone: e.Zone, CIDR: e.CIDR}}]:
			// Pulumi creates before it deletes, so a departing subnet's block is not free yet.
			taken = append(taken, cidr.Block{Prefix: prefix(e.CIDR), Holder: e.Name + ", which must be removed in an earlier change"})
		}
	}
	ranges := make([]netip.Prefix, len(p.Ranges))
	for i, r := range p.Ranges {
		if ranges[i] = prefix(r); !ranges[i].Addr().Is4() {
			return &Error{Field: "cidr", Message: fmt.Sprintf("%q is not an IPv4 range; write it like 10.0.0.0/16", r)}
		}
	}
	plan, err := cidr.Plan(ranges, taken, requests)
	if failure, ok := errors.AsType[*cidr.Error](err); ok {
		return &Error{Field: p.addressField(failure.Key), Message: failure.Message}
	}
	for i, s := range p.subnets {
		if s.Owned() {
			p.subnets[i].CIDR = plan[s.Key].String()
		}
	}
	return err
}

// addressField blames a subnet's own cidr if it has one, else the first one given, else the range.
func (p *planner) addressField(key string) string {
	field := "cidr"
	for _, s := range slices.Backward(p.subnets) {
		if key == "" || !s.Owned() || s.CIDR == "" {
			continue
		}
		if field = s.field + ".cidr"; s.Key == key {
			break
		}
	}
	return field
}

func prefix(text string) netip.Prefix {
	p, _ := netip.ParsePrefix(text) // The zero value stands for "none".
	return p
}

func overlaps(a, b string) bool { return prefix(a).Overlaps(prefix(b)) }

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
