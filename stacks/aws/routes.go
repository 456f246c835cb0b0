package aws

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/cidr"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
)

// Route is one route of a route table on AWS.
type Route struct {
	TableID string
	// Destination is a block of IPv4 or IPv6 addresses, or the ID of a prefix list.
	Destination string
	// Target is the ID of the gateway, interface or connection that takes the traffic.
	Target string
	// Created is false for the table's local route, and for a route that was propagated into it.
	Created bool
}

// privateRanges are the ranges of RFC 1918, RFC 6598 and RFC 4193.
var privateRanges = []netip.Prefix{
	netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("172.16.0.0/12"), netip.MustParsePrefix("192.168.0.0/16"),
	netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("fc00::/7"),
}

// waysOut begin the IDs of internet, egress-only, NAT and carrier gateways.
var waysOut = []string{"igw-", "eigw-", "nat-", "cagw-"}

// defaultRouteBits is the longest prefix that counts as a default route. VPN clients and firewalls split 0.0.0.0/0
// into such parts, which take precedence over the whole.
const defaultRouteBits = 7

// ToInternet reports whether someone made the route, and it leads to the internet. A narrow public range or a
// prefix list counts only with a gateway to the internet as its target: with any other target it is a peer's network,
// or the service of a gateway endpoint.
func (r Route) ToInternet() bool {
	block, err := netip.ParsePrefix(r.Destination)
	isBlock := err == nil
	private := isBlock && slices.ContainsFunc(privateRanges, func(within netip.Prefix) bool { return cidr.Contains(within, block) })
	if !r.Created || private {
		return false
	}
	if isBlock && block.Bits() <= defaultRouteBits {
		return true
	}
	return slices.ContainsFunc(waysOut, func(prefix string) bool { return strings.HasPrefix(r.Target, prefix) })
}

// Attachment describes the route.
func (r Route) Attachment() inspect.Attachment {
	return inspect.Attachment{
		Type:  TypeRoute,
		ID:    r.TableID + "_" + r.Destination,
		Rule:  true,
		Noun:  "route",
		Label: r.Destination + " to " + r.Target + " in " + r.TableID,
	}
}
