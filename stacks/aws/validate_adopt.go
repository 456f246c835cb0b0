package aws

import (
	"regexp"
	"slices"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/internal/fieldpath"
	"github.com/berth-infra/berth/stacks/spec"
)

var (
	ec2ID       = regexp.MustCompile(`^([a-z]+)-[0-9a-z]{1,32}$`)
	longIAMName = regexp.MustCompile(`^[\w+=,.@-]{1,128}$`)
	routeTarget = regexp.MustCompile(`^(pl-[0-9a-z]{1,32}|[0-9a-f.:]{2,39}/\d{1,3})$`)
)

// adoptedFields calls note for each field of spec.adopt that another cloud might not take.
func adoptedFields(s spec.Spec, note func(field string, given bool)) {
	adopt := s.Adopted()
	note("adopt", s.Adopt != nil)
	note("adopt.internetGateway", adopt.InternetGateway != "")
	note("adopt.routeTables", len(adopt.RouteTables) > 0)
	note("adopt.endpoints", len(adopt.Endpoints) > 0)
	note("adopt.localZone", adopt.LocalZone != "")
	note("adopt.privateZone", adopt.PrivateZone != "")
	note("adopt.provider", adopt.Provider != "")
	note("adopt.audiences", len(adopt.Audiences) > 0)
	note("adopt.roles", len(adopt.Roles) > 0)
	for i, subnet := range adopt.Subnets {
		note(fieldpath.Item("adopt.subnets", i)+".zone", subnet.Zone != "")
		note(fieldpath.Item("adopt.subnets", i)+".routeTable", subnet.RouteTable != "")
	}
	for i, nat := range adopt.NATGateways {
		note(fieldpath.Item("adopt.natGateways", i)+".subnet", nat.Subnet != "")
	}
}

// adoptValidator checks spec.adopt.
type adoptValidator struct {
	validator
	spec.Adopt
}

func (v validator) adopt() {
	if !v.CheckAdopt() {
		return
	}
	if v.Shared() {
		v.Add(spec.AdoptField, "cannot stand with sharedVpc, since berth adopts only in the cluster's own account; remove one of them")
		return
	}
	checker := adoptValidator{validator: v, Adopt: *v.Adopt}
	checker.subnets()
	checker.gateways()
	checker.tables()
	checker.endpoints()
	checker.zones()
	checker.identity()
}

// id checks the ID of one of EC2's resources.
func (v adoptValidator) id(path, id, prefix string) {
	if match := ec2ID.FindStringSubmatch(id); match == nil || match[1] != prefix {
		v.Add(path, "%q is not the ID that belongs here; give one such as %s-0a1b2c3d", id, prefix)
	}
}

func (v adoptValidator) subnets() {
	if v.Network != "" {
		v.id(spec.AdoptField+".network", v.Network, "vpc")
	}
	for i, subnet := range v.Subnets {
		at := fieldpath.Item(spec.AdoptField+".subnets", i)
		v.id(at+".id", subnet.ID, "subnet")
		v.Match(at+".name", subnet.Name, subnetName, "up to 128 letters, digits, inner spaces and _ . / = + @ -")
		v.zone(at+".zone", subnet.Zone)
		switch {
		case subnet.RouteTable != "":
			v.Refers(at+".routeTable", subnet.RouteTable, v.Table(subnet.RouteTable).ID != "", "routeTables")
		case v.MainTable().ID == "":
			v.Add(at+".routeTable", "is required unless spec.adopt.routeTables has the main table; give the subnet's table")
		}
	}
}

func (v adoptValidator) gateways() {
	if v.InternetGateway != "" {
		v.id(spec.AdoptField+".internetGateway", v.InternetGateway, "igw")
	}
	zones := map[string]bool{}
	for i, nat := range v.NATGateways {
		at := fieldpath.Item(spec.AdoptField+".natGateways", i)
		v.id(at+".id", nat.ID, "nat")
		v.id(at+".address", nat.Address, "eipalloc")
		subnet := v.Subnet(nat.Subnet)
		v.Refers(at+".subnet", nat.Subnet, subnet.ID != "", "subnets")
		switch {
		case subnet.ID == "":
		case zones[subnet.Zone]:
			v.Add(at, "is a second NAT gateway in %s, and a cluster has one in a zone; remove it", subnet.Zone)
		case !isPublicSubnet(v.Adopt, subnet):
			v.Add(at+".subnet", "%s has no default route to the internet gateway, so the NAT gateway leads nowhere; remove the gateway", subnet.ID)
		}
		zones[subnet.Zone] = true
	}
}

// tableOf is the table that a subnet was found to use.
func tableOf(adopt spec.Adopt, subnet spec.AdoptedSubnet) spec.AdoptedTable {
	if subnet.RouteTable == "" {
		return adopt.MainTable()
	}
	return adopt.Table(subnet.RouteTable)
}

func isPublicSubnet(adopt spec.Adopt, subnet spec.AdoptedSubnet) bool {
	return adopt.InternetGateway != "" && tableOf(adopt, subnet).Via == adopt.InternetGateway
}

func (v adoptValidator) tables() {
	for i, table := range v.RouteTables {
		at := fieldpath.Item(spec.AdoptField+".routeTables", i)
		v.id(at+".id", table.ID, "rtb")
		if table.Main && slices.ContainsFunc(v.RouteTables[:i], func(other spec.AdoptedTable) bool { return other.Main || other.ID == table.ID }) {
			v.Add(at+".main", "is true of one table only, which is listed once; remove this entry")
		}
		if table.Via != "" && table.Via != v.InternetGateway {
			v.Refers(at+".via", table.Via, v.NAT(table.Via).ID != "", "natGateways")
		}
		v.Each(at+".othersRoutes", table.OthersRoutes, cloud.MaxItems, func(at, destination string) {
			v.Match(at, destination, routeTarget, "a range such as ::/0, or the ID of a prefix list")
			if destination == names.DefaultRoute && table.Via != "" {
				v.Add(at, "is the route that via describes; remove one of them")
			}
		})
	}
}

func (v adoptValidator) endpoints() {
	services := map[string]bool{}
	for i, endpoint := range v.Endpoints {
		at := fieldpath.Item(spec.AdoptField+".endpoints", i)
		v.id(at+".id", endpoint.ID, "vpce")
		if v.Once(services, at+".service", endpoint.Service) {
			v.endpoint(at+".service", endpoint.Service)
		}
		v.Each(at+".routeTables", endpoint.RouteTables, cloud.MaxItems, func(at, id string) { v.Refers(at, id, v.Table(id).ID != "", "routeTables") })
		v.Each(at+".subnets", endpoint.Subnets, cloud.MaxItems, func(at, id string) { v.Refers(at, id, v.Subnet(id).ID != "", "subnets") })
		v.Each(at+".securityGroups", endpoint.SecurityGroups, cloud.MaxItems, func(at, id string) { v.id(at, id, "sg") })
		if endpoint.Service != StorageService && (len(endpoint.Subnets) == 0 || len(endpoint.SecurityGroups) == 0) {
			v.Add(at, "needs subnets and securityGroups, or the endpoint would get others; give those that it has")
		}
	}
	for i, group := range v.SecurityGroups {
		v.id(fieldpath.Item(spec.AdoptField+".securityGroups", i)+".id", group.ID, "sg")
	}
}

func (v adoptValidator) zones() {
	for _, zone := range []cloud.Setting{{Field: ".localZone", Value: v.LocalZone}, {Field: ".privateZone", Value: v.PrivateZone}} {
		if zone.Value != "" {
			v.Match(spec.AdoptField+zone.Field, zone.Value, hostedZoneID, "a hosted zone's ID such as Z0123456789ABC")
		}
	}
}

func (v adoptValidator) identity() {
	v.AtMost(spec.AdoptField+".audiences", len(v.Audiences), cloud.MaxItems)
	if v.Provider != "" {
		v.provider(spec.AdoptField+".provider", v.Provider, policy.IssuerURL(v.Provider))
	}
	for i, role := range v.Roles {
		at := fieldpath.Item(spec.AdoptField+".roles", i)
		v.Match(at+".id", role.ID, roleName, "a role's name, without its path")
		for _, name := range []cloud.Setting{{Field: ".policyName", Value: role.PolicyName}, {Field: ".instanceProfile", Value: role.InstanceProfile}} {
			if name.Value != "" {
				v.Match(at+name.Field, name.Value, longIAMName, "up to 128 letters, digits and _ + = , . @ -")
			}
		}
		if _, err := policy.ReadTrust(role.TrustPolicy); err != nil && !role.TrustPolicy.Empty() {
			v.Add(at+".trustPolicy", "%s; remove it, and the role gets the trust that identity.roles describes", err)
		}
	}
}
