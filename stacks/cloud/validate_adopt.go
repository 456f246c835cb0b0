package cloud

import (
	"regexp"
	"strings"

	"github.com/berth-infra/berth/stacks/internal/fieldpath"
	"github.com/berth-infra/berth/stacks/spec"
)

var uidText = regexp.MustCompile(`^[\w.:@-]{1,128}$`)

// CheckAdopt checks what spec.adopt needs on every cloud. It reports whether there is such a block of a sane size.
func (v *Validator) CheckAdopt() bool {
	const path = spec.AdoptField
	adopt := v.Adopt
	if adopt == nil {
		return false
	}
	for _, list := range []struct {
		field string
		count int
	}{
		{"subnets", len(adopt.Subnets)}, {"natGateways", len(adopt.NATGateways)}, {"routeTables", len(adopt.RouteTables)},
		{"endpoints", len(adopt.Endpoints)}, {"securityGroups", len(adopt.SecurityGroups)}, {"roles", len(adopt.Roles)},
	} {
		v.AtMost(path+"."+list.field, list.count, MaxItems)
	}
	if v.Under(path) {
		return false
	}
	if adopt.From != "" {
		v.Match(path+".from", adopt.From, uidText, "a cluster's UID, as berth scan shows it")
	}
	switch {
	case adopt.Network == "" && string(Encode(adopt.NetworkPart())) != "{}":
		v.Add(path+".network", "is required with the parts of a network; give the network that they are in")
	case adopt.Network == "":
	case v.Network.ID != "":
		v.Add("spec.network.id", "borrows a network, and spec.adopt.network takes one over; remove one of them")
	case v.Network.Pool != "":
		v.Add("spec.network.pool", "cannot stand with spec.adopt.network, since that network has its own range; give that range as cidr")
	}
	seen := map[string]bool{}
	for _, named := range adopt.IDs() {
		// A profile often has the name of its role.
		if !strings.HasSuffix(named.Field, ".instanceProfile") {
			v.Once(seen, named.Field, strings.ToLower(named.ID))
		}
	}
	names := map[string]bool{}
	for i, subnet := range adopt.Subnets {
		at := fieldpath.Item(path+".subnets", i)
		v.Once(names, at+".name", subnet.Name)
		if subnet.CIDR != "" {
			v.Prefix(at+".cidr", subnet.CIDR)
		}
	}
	return true
}

// Refers checks a field of spec.adopt that must name another of its entries. list is where that entry belongs.
func (v *Validator) Refers(path, id string, found bool, list string) {
	if !found {
		v.Add(path, "%q is not in %s.%s; add it there, or name one that is", id, spec.AdoptField, list)
	}
}
