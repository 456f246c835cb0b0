package cloud

import (
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/cidr"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/internal/fieldpath"
	"github.com/berth-infra/berth/stacks/spec"
)

// NetworkRules are what one cloud asks of spec.network.
type NetworkRules struct {
	// Largest and Smallest bound the prefix length of a network or a subnet.
	Largest, Smallest int
	// Reserved are the ranges that the cloud keeps out of networks, beside the ranges that no cloud allows.
	Reserved []string
	Egress   []topology.Egress
	// ID checks the ID of a borrowed network.
	ID func(path, id string)
	// Subnet checks an entry apart from its block. The entries of one list share seen.
	Subnet func(path string, entry topology.Entry, seen map[string]bool)
	// Zone is set on a cloud whose subnets have zones.
	Zone func(path, zone string)
	// Unplannable is true if a fault in the cloud's block keeps the subnets from being planned.
	Unplannable bool
}

// unusable are the ranges that no cloud allows in a network.
var unusable = []string{"0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4"}

// networkValidator checks spec.network by one cloud's rules.
type networkValidator struct {
	*Validator
	rules NetworkRules
}

// CheckNetwork checks spec.network, and that its subnets can be planned.
func (v *Validator) CheckNetwork(rules NetworkRules) {
	networkValidator{Validator: v, rules: rules}.check()
}

func (v networkValidator) check() {
	const path = "spec.network"
	network := v.Network
	v.pool(path)
	var within []netip.Prefix
	switch {
	case network.ID == "":
		within = v.ranges(path)
	case network.CIDR != "":
		v.Add(path+".cidr", "cannot stand with id, since a borrowed network has its own range; remove one of them")
	default:
		v.rules.ID(path+".id", network.ID)
	}
	if network.ID != "" && len(network.SecondaryCIDRs) > 0 && !v.Under(path+".secondaryCidrs") {
		v.Add(path+".secondaryCidrs", "cannot stand with id, since berth changes no borrowed network; have its owner add the range, and remove this field")
	}
	if v.rules.Zone != nil {
		v.Each(path+".zones", network.Zones, MaxItems, v.rules.Zone)
	}
	OneOf(v.Validator, path+".egress", network.Egress, v.rules.Egress...)
	blocks := map[string]netip.Prefix{}
	for _, list := range network.SubnetLists() {
		v.subnets(list.Path, list.Entries, within, blocks)
	}
	if AwaitsRange(network) {
		v.blocksAwaitingRange()
	}
	if network.ID == "" && !v.Under(path) && !v.Under(spec.AdoptField) && !v.rules.Unplannable {
		v.plan()
	}
}

// ranges checks the ranges of a network that berth makes. It returns none if one is at fault, or is yet to come from a pool.
func (v networkValidator) ranges(path string) []netip.Prefix {
	ranges := make([]netip.Prefix, 1)
	if !AwaitsRange(v.Network) {
		ranges[0] = v.block(path+".cidr", v.Network.CIDR)
	}
	v.Each(path+".secondaryCidrs", v.Network.SecondaryCIDRs, MaxItems, func(at, text string) {
		block := v.block(at, text)
		if i := slices.IndexFunc(ranges, block.Overlaps); i >= 0 {
			v.Add(at, "%s overlaps the network's range %s; use one that does not, such as 100.64.0.0/16", block, ranges[i])
		}
		ranges = append(ranges, block)
	})
	if slices.Contains(ranges, netip.Prefix{}) {
		return nil
	}
	return ranges
}

// plan checks that the subnets can be laid out in a network that berth makes.
func (v networkValidator) plan() {
	s := v.Spec
	s.Network = AssumeRange(s.Network)
	_, err := topology.Plan(s.topologyRequest(assumedFacts(s, nil, nil)))
	failure, failed := errors.AsType[*topology.Error](err)
	if !failed {
		return
	}
	// Once the network exists, only the cloud can tell what is absent, and whether a zone can have a gateway.
	if v.Provisioned && (failure.NotFound || failure.Field == "egress") {
		return
	}
	if AwaitsRange(v.Network) {
		v.blamePrefixLength(failure, s.Network.CIDR)
	}
	v.Add(networkField(failure), "%s", failure.Message)
}

// subnets checks one list of subnets. blocks collects the explicit blocks of all
// lists, by subnet name.
func (v networkValidator) subnets(path string, entries []topology.Entry, within []netip.Prefix, blocks map[string]netip.Prefix) {
	v.AtMost(path, len(entries), MaxItems)
	seen := map[string]bool{}
	for i, entry := range entries[:min(len(entries), MaxItems)] {
		at := fieldpath.Item(path, i)
		v.rules.Subnet(at, entry, seen)
		if entry.CIDR != "" {
			v.subnetBlock(at+".cidr", entry, within, blocks)
		}
	}
}

func (v networkValidator) subnetBlock(path string, entry topology.Entry, within []netip.Prefix, blocks map[string]netip.Prefix) {
	block := v.block(path, entry.CIDR)
	if !block.IsValid() {
		return
	}
	if len(within) > 0 && !slices.ContainsFunc(within, func(outer netip.Prefix) bool { return cidr.Contains(outer, block) }) {
		ranges := append([]string{v.Network.CIDR}, v.Network.SecondaryCIDRs...)
		v.Add(path, "%s is outside the network's range %s; choose a block inside it", block, strings.Join(ranges, " and "))
	}
	var clashes []string
	for name, other := range blocks {
		if name != entry.Name+entry.ID && other.Overlaps(block) {
			clashes = append(clashes, other.String()+" of "+name)
		}
	}
	if len(clashes) > 0 {
		v.Add(path, "%s overlaps %s; choose a free block, or leave cidr out to have one chosen", block, slices.Min(clashes))
	}
	blocks[entry.Name+entry.ID] = block
}

// block checks the range of a VPC or subnet, and returns the zero value if it is at fault.
func (v networkValidator) block(path, text string) netip.Prefix {
	block := v.Prefix(path, text)
	title := v.Cloud.Traits().Title
	largest := v.rules.Largest
	smallest := v.rules.Smallest
	reserved := slices.Concat(v.rules.Reserved, unusable)
	switch {
	case !block.IsValid():
	case block.Bits() < largest || block.Bits() > smallest:
		v.Add(path, "%s is a /%d, which %s refuses; use a size from /%d to /%d", block, block.Bits(), title, largest, smallest)
	case slices.ContainsFunc(reserved, func(u string) bool { return netip.MustParsePrefix(u).Overlaps(block) }):
		v.Add(path, "%s is in a range that %s reserves; use a private one such as %s", block, title, DefaultCIDR)
	default:
		return block
	}
	return netip.Prefix{}
}
