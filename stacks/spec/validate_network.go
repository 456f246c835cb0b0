package spec

import (
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/cidr"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/plan/topology"
)

const largestVPC = 16

var (
	vpcID      = regexp.MustCompile(`^vpc-[0-9a-z]{1,32}$`)
	subnetID   = regexp.MustCompile(`^subnet-[0-9a-z]{1,32}$`)
	subnetName = regexp.MustCompile(`^[\p{L}\p{N}]([\p{L}\p{N} _./=+@-]{0,126}[\p{L}\p{N}])?$`)
	zoneSuffix = regexp.MustCompile(`^([a-z]|-[a-z0-9-]+)$`)

	// unusable are the ranges that both clouds keep out of networks.
	unusable = []string{"0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4"}
)

func (v *validator) network() {
	const path = "spec.network"
	n := v.Network
	var within netip.Prefix
	switch {
	case n.ID == "":
		within = v.block(path+".cidr", n.CIDR)
	case n.CIDR != "":
		v.add(path+".cidr", "cannot stand with id, since a borrowed network has its own range; remove one of them")
	case v.Azure != nil:
		v.ownID(path+".id", n.ID, arm.Networks)
	default:
		v.match(path+".id", n.ID, vpcID, "a VPC's ID such as vpc-0a1b2c3d")
	}
	if v.Azure != nil {
		oneOf(v, path+".egress", n.Egress, topology.Single, topology.None)
	} else {
		v.each(path+".zones", n.Zones, maxItems, v.zone)
		oneOf(v, path+".egress", n.Egress, topology.PerZone, topology.Single, topology.None)
	}

	blocks := map[string]netip.Prefix{}
	v.subnets(path+".controlPlaneSubnets", n.ControlPlaneSubnets, within, blocks)
	v.subnets(path+".workerSubnets", n.WorkerSubnets, within, blocks)
	if n.ID == "" && !v.under(path) && (v.partition != "" || v.Azure != nil) {
		_, err := topology.Plan(v.topologyRequest(assumedFacts(v.Spec, nil, nil)))
		failure, ok := errors.AsType[*topology.Error](err)
		// For a network that exists, resolving judges what is absent, and whether a zone can have a gateway.
		if ok && (!v.provisioned || !failure.NotFound && failure.Field != "egress") {
			v.add(path+"."+failure.Field, "%s", failure.Message)
		}
	}
}

// subnets checks one plane. blocks collects the explicit blocks of both planes, by subnet name.
func (v *validator) subnets(path string, entries []topology.Entry, within netip.Prefix, blocks map[string]netip.Prefix) {
	v.atMost(path, len(entries), maxItems)
	seen := map[string]bool{}
	for i, e := range entries[:min(len(entries), maxItems)] {
		at := item(path, i)
		switch {
		case v.Azure != nil:
			v.azureSubnet(at, e, seen)
		case e.ID != "":
			v.once(seen, at+".id", e.ID)
			v.match(at+".id", e.ID, subnetID, "a subnet's ID such as subnet-0a1b2c3d")
		case e.Name != "":
			v.once(seen, at+".name", e.Name)
			v.match(at+".name", e.Name, subnetName, "up to 128 letters, digits, inner spaces and _ . / = + @ -")
			if e.Zone == "" && v.Network.ID == "" && !v.provisioned && !v.zoneGivenElsewhere(e.Name) {
				v.add(at+".zone", "is required for a subnet that berth makes; give one such as %sa", v.AWS.Region)
			}
		default:
			v.add(at, "needs an id or a name; give the id of a subnet to borrow, or a name and a zone")
		}
		if e.Zone != "" && v.Azure == nil {
			v.zone(at+".zone", e.Zone)
			if zones := v.Network.Zones; len(zones) > 0 && !slices.Contains(zones, e.Zone) && !v.under(at+".zone") {
				v.add(at+".zone", "%s is not among spec.network.zones; add it there or use one of %v", e.Zone, zones)
			}
		}
		if e.CIDR != "" {
			v.subnetBlock(at+".cidr", e, within, blocks)
		}
	}
}

func (v *validator) zoneGivenElsewhere(name string) bool {
	return slices.ContainsFunc(slices.Concat(v.Network.ControlPlaneSubnets, v.Network.WorkerSubnets), func(e topology.Entry) bool {
		return e.Name == name && e.Zone != ""
	})
}

func (v *validator) subnetBlock(path string, e topology.Entry, within netip.Prefix, blocks map[string]netip.Prefix) {
	block := v.block(path, e.CIDR)
	if !block.IsValid() {
		return
	}
	if within.IsValid() && !cidr.Contains(within, block) {
		v.add(path, "%s is outside the network's range %s; choose a block inside it", block, within)
	}
	var clashes []string
	for name, other := range blocks {
		if name != e.Name+e.ID && other.Overlaps(block) {
			clashes = append(clashes, other.String()+" of "+name)
		}
	}
	if len(clashes) > 0 {
		v.add(path, "%s overlaps %s; choose a free block, or leave cidr out to have one chosen", block, slices.Min(clashes))
	}
	blocks[e.Name+e.ID] = block
}

func (v *validator) zone(path, zone string) {
	suffix, ok := strings.CutPrefix(zone, v.AWS.Region)
	if v.partition != "" && (!ok || !zoneSuffix.MatchString(suffix)) {
		v.add(path, "%q is not a zone of %s; give one such as %[2]sa", zone, v.AWS.Region)
	}
}

// block checks the range of a VPC or subnet, and returns the zero value if it is at fault.
func (v *validator) block(path, text string) netip.Prefix {
	block := v.prefix(path, text)
	cloud, largest, smallest, reserved := "AWS", largestVPC, cidr.Smallest, unusable
	if v.Azure != nil {
		cloud, largest, smallest, reserved = "Azure", 8, 29, append([]string{"168.63.129.16/32", "255.255.255.255/32"}, unusable...)
	}
	switch {
	case !block.IsValid():
	case block.Bits() < largest || block.Bits() > smallest:
		v.add(path, "%s is a /%d, which %s refuses; use a size from /%d to /%d", block, block.Bits(), cloud, largest, smallest)
	case slices.ContainsFunc(reserved, func(u string) bool { return netip.MustParsePrefix(u).Overlaps(block) }):
		v.add(path, "%s is in a range that %s reserves; use a private one such as %s", block, cloud, defaultCIDR)
	default:
		return block
	}
	return netip.Prefix{}
}

func (v *validator) prefix(path, text string) netip.Prefix {
	block, err := netip.ParsePrefix(text)
	switch {
	case err != nil || !block.Addr().Is4():
		v.add(path, "%q is not an IPv4 range; write it like %s", text, defaultCIDR)
	case block != block.Masked():
		v.add(path, "%s does not begin on its own boundary; write %s", text, block.Masked())
	default:
		return block
	}
	return netip.Prefix{}
}

func (v *validator) sharedVPC() {
	const path = "spec.aws.sharedVpc"
	if !v.Shared() {
		return
	}
	shared := v.AWS.SharedVPC
	if shared.EndpointRoleARN == "" {
		v.add(path+".endpointRoleArn", "is required; give a role in the VPC owner's account")
	}
	v.role(path+".endpointRoleArn", shared.EndpointRoleARN, "")
	v.role(path+".route53RoleArn", shared.Route53RoleARN, "")
	v.externalID(path+".externalId", shared.ExternalID, shared.EndpointRoleARN)
	owner := policy.AccountOf(shared.EndpointRoleARN).ID
	if v.makesZone() && !v.under(path) && policy.AccountOf(shared.Route53RoleARN).ID != owner {
		v.add(path+".route53RoleArn",
			"must be a role in the VPC owner's account %s, since only that account can make a zone for the VPC; give one, or borrow the zones by ID", owner)
	}
	n := v.Network
	if n.ID == "" {
		v.add("spec.network.id", "is required with sharedVpc; give the shared VPC's ID")
		return
	}
	if len(n.ControlPlaneSubnets) == 0 {
		v.add("spec.network.controlPlaneSubnets", "is required with sharedVpc, since only a VPC's owner can make subnets; list the shared ones")
	}
	if len(n.WorkerSubnets) == 0 {
		v.add("spec.network.workerSubnets", "is required with sharedVpc, since only a VPC's owner can make subnets; list the shared ones")
	}
	if n.Egress != topology.None {
		v.add("spec.network.egress", "must be None with sharedVpc, since only a VPC's owner can make gateways; remove it")
	}
}
