package aws

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

// takeNetwork describes the VPC with its subnets, its gateways and its tables.
func (m *importer) takeNetwork(ctx context.Context) error {
	zones, err := m.account.Zones(ctx)
	if err != nil {
		return m.failed(err, "list the region's zones")
	}
	s := &m.Cluster.Spec
	s.Network.CIDR = m.network.Ranges[0]
	s.Network.SecondaryCIDRs = m.network.Ranges[1:]
	for _, gateway := range m.network.Gateways {
		if m.Free(TypeGateway, gateway.ID, gateway.Tags) {
			s.Adopt.InternetGateway = gateway.ID
		}
	}
	tables := m.freeTables()
	subnets := m.freeSubnets(zones, tables)
	if len(subnets) == 0 {
		return cloud.Unresolvable(spec.PartNetwork, "network", "%s has no subnet that berth could adopt; to have subnets made in it, borrow it with spec.network.id", m.vpcID())
	}
	if err := m.takeNATs(ctx, subnets, tables); err != nil {
		return err
	}
	for _, table := range tables {
		s.Adopt.RouteTables = append(s.Adopt.RouteTables, m.describeTable(table))
	}
	cloud.AssignPlanes(s, subnets)
	for _, subnet := range subnets {
		s.Network.Zones = cloud.Set(s.Network.Zones, []string{subnet.Zone})
	}
	s.Network.Egress = cloud.ShapeOf(*s, false).Egress()
	if err := m.Try(func(*spec.Spec) {}); err != nil {
		return cloud.Unresolvable(spec.PartNetwork, "network", "%s cannot be expressed: %s", m.vpcID(), err)
	}
	return nil
}

func (m *importer) freeTables() (tables []RouteTable) {
	for _, table := range m.details.Tables {
		switch {
		case table.Edge && !table.Main:
			m.Leave(TypeRouteTable, table.ID, "route table %s routes what comes in through a gateway", table.ID)
		case table.Main || m.Free(TypeRouteTable, table.ID, table.Tags):
			tables = append(tables, table)
		}
	}
	slices.SortFunc(tables, func(a, b RouteTable) int { return cmp.Compare(a.ID, b.ID) })
	return tables
}

// defaultTarget is where a table's default route leads, or "".
func (t RouteTable) defaultTarget() string {
	for _, route := range t.Routes {
		if route.Destination == everywhere && route.Created {
			return route.Target
		}
	}
	return ""
}

// tableUsedBy returns the table that a subnet uses, and whether an association says so.
func (m *importer) tableUsedBy(subnetID string) (used RouteTable, associated bool) {
	for _, table := range m.details.Tables {
		if slices.Contains(table.Subnets, subnetID) {
			return table, true
		}
		if table.Main {
			used = table
		}
	}
	return used, false
}

func (m *importer) freeSubnets(zones []cloud.Zone, tables []RouteTable) (subnets []cloud.FoundSubnet) {
	for _, subnet := range m.network.Subnets {
		table, associated := m.tableUsedBy(subnet.ID)
		zone := slices.IndexFunc(zones, func(zone cloud.Zone) bool { return zone.ID == subnet.ZoneID })
		switch {
		case !m.Free(TypeSubnet, subnet.ID, subnet.Tags):
		case subnet.CIDR == "":
			m.Leave(TypeSubnet, subnet.ID, "subnet %s has no IPv4 range", subnet.ID)
		case zone < 0:
			m.Leave(TypeSubnet, subnet.ID, "subnet %s is in the zone %s, which the account cannot use", subnet.ID, subnet.ZoneID)
		case !slices.ContainsFunc(tables, func(free RouteTable) bool { return free.ID == table.ID }):
			m.Leave(TypeSubnet, subnet.ID, "subnet %s uses the route table %s, which stays others'", subnet.ID, table.ID)
		default:
			found := cloud.FoundSubnet{AdoptedSubnet: spec.AdoptedSubnet{ID: subnet.ID, Name: m.nameOf(subnet), Zone: zones[zone].Name}}
			found.Entry = topology.Entry{Name: found.Name, Zone: found.Zone, CIDR: subnet.CIDR}
			found.Isolated = table.defaultTarget() == ""
			found.Public = !found.Isolated && table.defaultTarget() == m.Cluster.Spec.Adopt.InternetGateway
			_, found.ForPods = subnet.Tags["kubernetes.io/role/cni"]
			if associated {
				found.RouteTable = table.ID
			}
			subnets = append(subnets, found)
		}
	}
	slices.SortFunc(subnets, func(a, b cloud.FoundSubnet) int {
		return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Name, b.Name))
	})
	return subnets
}

// nameOf is a subnet's Name tag if a spec can hold that, and no other subnet has it. Otherwise the ID serves as a name.
func (m *importer) nameOf(subnet inspect.Subnet) string {
	name := subnet.Tags["Name"]
	shared := slices.ContainsFunc(m.network.Subnets, func(other inspect.Subnet) bool {
		return other.ID != subnet.ID && (other.Tags["Name"] == name || other.ID == name)
	})
	if shared || !subnetName.MatchString(name) {
		return subnet.ID
	}
	return name
}

// takeNATs takes one public gateway in each zone: the one that the most tables lead to.
func (m *importer) takeNATs(ctx context.Context, subnets []cloud.FoundSubnet, tables []RouteTable) error {
	uses := map[string]int{}
	for _, table := range tables {
		uses[table.defaultTarget()]++
	}
	nats := slices.SortedFunc(slices.Values(m.details.NATs), func(a, b NATGateway) int { return cmp.Or(uses[b.ID]-uses[a.ID], cmp.Compare(a.ID, b.ID)) })
	adopt := m.Cluster.Spec.Adopt
	taken := map[string]bool{}
	for _, nat := range nats {
		i := slices.IndexFunc(subnets, func(subnet cloud.FoundSubnet) bool { return subnet.ID == nat.SubnetID })
		switch {
		case !m.Free(TypeNAT, nat.ID, nat.Tags):
			continue
		case nat.Address == "" || i < 0 || !subnets[i].Public:
			m.Leave(TypeNAT, nat.ID, "NAT gateway %s is not a public gateway in one of the adopted public subnets", nat.ID)
			continue
		case taken[subnets[i].Zone]:
			m.Leave(TypeNAT, nat.ID, "NAT gateway %s is a second one in %s, and a cluster has one in a zone", nat.ID, subnets[i].Zone)
			continue
		}
		marks, err := m.tagsOf(ctx, TypeAddress, nat.Address)
		if err != nil {
			return err
		}
		if !m.Free(TypeAddress, nat.Address, marks) {
			m.Leave(TypeNAT, nat.ID, "NAT gateway %s has the address %s, which stays others'", nat.ID, nat.Address)
			continue
		}
		taken[subnets[i].Zone] = true
		m.NoteAddress(nat.Address)
		for _, further := range nat.FurtherAddresses {
			m.LeaveAddress(TypeAddress, further, nat.ID)
		}
		adopt.NATGateways = append(adopt.NATGateways, spec.AdoptedNAT{ID: nat.ID, Subnet: nat.SubnetID, Address: nat.Address})
	}
	return nil
}

// describeTable takes a table's default route if it leads to an adopted gateway, and leaves its other routes.
func (m *importer) describeTable(table RouteTable) spec.AdoptedTable {
	adopted := spec.AdoptedTable{ID: table.ID, Main: table.Main}
	for _, route := range table.Routes {
		switch {
		case !route.Created, strings.HasPrefix(route.Destination, "pl-") && strings.HasPrefix(route.Target, "vpce-"):
			// The cloud makes the local route, propagated routes and those of gateway endpoints.
		case route.Destination == everywhere && m.Adopts(route.Target):
			adopted.Via = route.Target
		default:
			m.Leave(TypeRoute, route.Attachment().ID, "route %s stays as it is", route.Attachment().Label)
			if route.ToInternet() {
				adopted.OthersRoutes = append(adopted.OthersRoutes, route.Destination)
			}
		}
	}
	return adopted
}

// takeEndpoints takes the gateway endpoint for S3, and the interface endpoints that answer to a service's own name.
func (m *importer) takeEndpoints(ctx context.Context) error {
	endpoints, err := m.account.Endpoints(ctx, m.vpcID())
	if err != nil {
		return m.failed(err, "list the endpoints of "+m.vpcID())
	}
	slices.SortFunc(endpoints, func(a, b Endpoint) int {
		return cmp.Or(cmp.Compare(a.ServiceName, b.ServiceName), cmp.Compare(a.ID, b.ID))
	})
	for _, endpoint := range endpoints {
		key := m.serviceKey(endpoint.ServiceName)
		if !m.Free(TypeEndpoint, endpoint.ID, endpoint.Tags) {
			continue
		}
		if key == "" || endpoint.Gateway != (key == StorageService) || !endpoint.Gateway && !endpoint.PrivateDNS {
			m.Leave(TypeEndpoint, endpoint.ID,
				"endpoint %s for %s is neither the gateway to S3 nor an interface with private DNS for one of AWS's services", endpoint.ID, endpoint.ServiceName)
			continue
		}
		if err := m.Try(func(s *spec.Spec) {
			s.Network.Endpoints = append(s.Network.Endpoints, key)
			s.Adopt.Endpoints = append(s.Adopt.Endpoints, spec.AdoptedEndpoint{
				ID: endpoint.ID, Service: key,
				RouteTables: cloud.Set(endpoint.RouteTableIDs), Subnets: cloud.Set(endpoint.SubnetIDs), SecurityGroups: cloud.Set(endpoint.GroupIDs),
			})
		}); err != nil {
			m.Leave(TypeEndpoint, endpoint.ID, "endpoint %s for %s cannot be expressed: %s", endpoint.ID, endpoint.ServiceName, err)
		}
	}
	return m.takeGroups(ctx)
}

// serviceKey is the short name of one of AWS's own services, or "" for any other.
func (m *importer) serviceKey(serviceName string) string {
	for _, prefix := range (cluster{cloud.Defaulted(m.Cluster.Name, m.Cluster.Spec)}).serviceNames("") {
		if key, found := strings.CutPrefix(serviceName, prefix); found && !strings.HasPrefix(key, "vpce.") {
			return key
		}
	}
	return ""
}

// takeGroups takes the security groups that serve only adopted endpoints.
func (m *importer) takeGroups(ctx context.Context) error {
	adopt := m.Cluster.Spec.Adopt
	var used []string
	for _, endpoint := range adopt.Endpoints {
		used = cloud.Set(used, endpoint.SecurityGroups)
	}
	if len(used) == 0 {
		return nil
	}
	// These leave out the default group, which goes with the VPC.
	inVPC, err := m.account.Dependents(ctx, cloud.Resource{Type: TypeVPC, ID: m.vpcID()})
	if err != nil {
		return m.failed(err, "list what is in "+m.vpcID())
	}
	for _, group := range inVPC {
		if !slices.Contains(used, group.ID) {
			continue
		}
		users, err := m.account.Dependents(ctx, cloud.Resource{Type: TypeSecurityGroup, ID: group.ID})
		if err != nil {
			return m.failed(err, "list what uses "+group.ID)
		}
		marks, err := m.tagsOf(ctx, TypeSecurityGroup, group.ID)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(users, func(user inspect.Attachment) bool { return !m.Adopts(user.ID) }) {
			m.Leave(TypeSecurityGroup, group.ID, "security group %s serves more than the adopted endpoints, which go on using it", group.ID)
		} else if m.Free(TypeSecurityGroup, group.ID, marks) {
			adopt.SecurityGroups = append(adopt.SecurityGroups, spec.AdoptedGroup{ID: group.ID})
		}
	}
	return nil
}
