package azure

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

var _ inspect.Importer = Cloud{}

// reservedSubnets are the names that Azure's own services ask of their subnets.
var reservedSubnets = []string{"GatewaySubnet", "AzureFirewallSubnet", "AzureFirewallManagementSubnet", "AzureBastionSubnet", "RouteServerSubnet"}

// CheckImport implements inspect.Importer.
func (Cloud) CheckImport(request spec.ImportRequest) spec.Faults {
	v := validator{&cloud.Validator{Account: strings.ToLower(request.Subscription)}}
	v.ownID("network", request.Network, arm.Networks)
	if len(request.Roles) > 0 {
		v.Add("roles", "applies only on AWS, since berth adopts no identity on Azure; leave it out")
	}
	if len(request.DNSZones) > 0 {
		v.Add("dnsZones", "applies only on AWS; leave it out, and borrow a zone with spec.dns.localZoneId or privateZoneId")
	}
	return v.Faults
}

// importer surveys one VNet.
type importer struct {
	*inspect.Survey
	account Account
	id      arm.ID
	subnets []cloud.FoundSubnet
}

// Import implements inspect.Importer.
func (Cloud) Import(ctx context.Context, survey *inspect.Survey) error {
	m := &importer{Survey: survey, account: survey.Account.(Account), id: arm.ID(survey.Request.Network)} //nolint:forcetypeassert // A request has only an access to its own cloud.
	for _, step := range []func(context.Context) error{m.readSubnets, m.takeSecurityGroups, m.takeGateway, m.takeNetwork, m.leaveRest} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (m *importer) group() arm.ID { return arm.Group(m.id.Subscription(), m.id.GroupName()) }

func (m *importer) readSubnets(ctx context.Context) error {
	network, err := m.account.Network(ctx, string(m.id))
	if err != nil {
		return inspect.Failed(err, spec.PartNetwork, "network", "read "+string(m.id))
	}
	if network == nil || len(network.Ranges) == 0 {
		return cloud.Unresolvable(spec.PartNetwork, "network", "%s has no IPv4 range; name a network that has", m.id)
	}
	s := &m.Cluster.Spec
	s.Azure.Location = network.Location
	s.Network.CIDR = network.Ranges[0]
	s.Network.SecondaryCIDRs = network.Ranges[1:]
	for _, subnet := range network.Subnets {
		if err := m.readSubnet(ctx, subnet, network); err != nil {
			return err
		}
	}
	if len(m.subnets) == 0 {
		return cloud.Unresolvable(spec.PartNetwork, "network", "%s has no subnet that berth could adopt; to have subnets made in it, borrow it with spec.network.id", m.id)
	}
	slices.SortFunc(m.subnets, func(a, b cloud.FoundSubnet) int { return cmp.Compare(a.Name, b.Name) })
	return nil
}

func (m *importer) readSubnet(ctx context.Context, subnet inspect.Subnet, network *inspect.Network) error {
	name := arm.ID(subnet.ID).Name()
	id := string(m.id.Child("subnets", name))
	held, err := readWiring(ctx, m.account, TypeSubnet, id)
	if err != nil {
		return err
	}
	// A subnet takes no tags, so its security group tells whether another server's cluster made it.
	var guard wiring
	if held.NetworkSecurityGroup.ID != "" {
		guard, err = readWiring(ctx, m.account, TypeSecurityGroup, held.NetworkSecurityGroup.ID)
		if err != nil {
			return err
		}
	}
	switch {
	case cloud.ContainsFold(reservedSubnets, name):
		m.Leave(TypeSubnet, id, "subnet %s is reserved for one of Azure's services", name)
	case slices.ContainsFunc(network.Subnets, func(other inspect.Subnet) bool { return other.ID == subnet.ID && other.CIDR != subnet.CIDR }):
		m.Leave(TypeSubnet, id, "subnet %s has several IPv4 ranges", name)
	case m.Free(TypeSubnet, id, map[string]string{tags.KeyUID: tagValue(guard.tags, tags.KeyUID)}):
		found := cloud.FoundSubnet{
			AdoptedSubnet: spec.AdoptedSubnet{ID: id, Name: name, SecurityGroup: m.spelled(held.NetworkSecurityGroup.ID), NATGateway: m.spelled(held.NatGateway.ID)},
			Entry:         topology.Entry{Name: name, CIDR: subnet.CIDR, RouteTableID: subnet.RouteTableID},
			ForService:    subnet.Delegation != "",
		}
		if strings.EqualFold(subnet.Delegation, aksService) {
			found.Entry.Delegation = aksService
		}
		m.subnets = append(m.subnets, found)
	}
	return nil
}

// spelled writes an ID as an earlier subnet has it, since Azure does not always give it in the same letter case.
func (m *importer) spelled(id string) string {
	for _, subnet := range m.subnets {
		for _, known := range []string{subnet.SecurityGroup, subnet.NATGateway} {
			if strings.EqualFold(known, id) {
				return known
			}
		}
	}
	return id
}

// servesOnlySubnets reports whether a security group or a gateway may be adopted: it is in the network's group, and only
// adopted subnets use it. It returns the resource with what it contains, and leaves any other.
func (m *importer) servesOnlySubnets(ctx context.Context, typ, id string) (held wiring, contents []string, ok bool, err error) {
	held, err = readWiring(ctx, m.account, typ, id)
	if err != nil {
		return held, nil, false, err
	}
	dependents, err := m.account.Dependents(ctx, cloud.Resource{Type: typ, ID: id})
	if err != nil {
		return held, nil, false, inspect.Failed(err, spec.PartNetwork, id, "list what uses "+id)
	}
	shared := !arm.ID(id).Within(m.group())
	for _, dependent := range dependents {
		switch {
		case dependent.Rule: // Kubernetes' own rules go with the group anyway.
		case dependent.Contained:
			contents = append(contents, arm.ID(dependent.ID).Name())
		default:
			shared = shared || !slices.ContainsFunc(m.subnets, func(subnet cloud.FoundSubnet) bool { return strings.EqualFold(subnet.ID, dependent.ID) })
		}
	}
	if shared {
		m.Leave(typ, id, "%s %s is in another resource group or serves more than the adopted subnets, which go on using it", cloud.KindOf(typ).Noun, id)
	}
	return held, cloud.Set(contents), !shared && m.Free(typ, id, held.tags), nil
}

func (m *importer) takeSecurityGroups(ctx context.Context) error {
	adopt := m.Cluster.Spec.Adopt
	for _, subnet := range m.subnets {
		if subnet.SecurityGroup == "" || m.Adopts(subnet.SecurityGroup) {
			continue
		}
		_, rules, ok, err := m.servesOnlySubnets(ctx, TypeSecurityGroup, subnet.SecurityGroup)
		if err != nil {
			return err
		}
		if ok {
			adopt.SecurityGroups = append(adopt.SecurityGroups, spec.AdoptedGroup{ID: subnet.SecurityGroup, Rules: rules})
		}
	}
	return nil
}

// takeGateway takes the first NAT gateway that berth could have made, with its first address.
func (m *importer) takeGateway(ctx context.Context) error {
	adopt := m.Cluster.Spec.Adopt
	for _, subnet := range m.subnets {
		if subnet.NATGateway == "" || m.Adopts(subnet.NATGateway) {
			continue
		}
		address, err := m.addressOf(ctx, subnet.NATGateway)
		if err != nil {
			return err
		}
		if address != "" && len(adopt.NATGateways) == 0 {
			adopt.NATGateways = []spec.AdoptedNAT{{ID: subnet.NATGateway, Address: address}}
			m.NoteAddress(address)
			continue
		}
		m.Leave(TypeNAT, subnet.NATGateway, "NAT gateway %s stays as it is: a cluster has one, of the SKU Standard and with a public address", subnet.NATGateway)
	}
	return nil
}

// addressOf is the address with which a gateway can be adopted, or "".
func (m *importer) addressOf(ctx context.Context, gatewayID string) (string, error) {
	const standard = "Standard"
	gateway, _, ok, err := m.servesOnlySubnets(ctx, TypeNAT, gatewayID)
	if !ok || gateway.SKU.Name != standard || len(gateway.PublicIPAddresses) == 0 {
		return "", err
	}
	id := gateway.PublicIPAddresses[0].ID
	address, err := readWiring(ctx, m.account, TypeAddress, id)
	if err != nil || address.SKU.Name != standard || !arm.ID(id).Within(m.group()) || !m.Free(TypeAddress, id, address.tags) {
		return "", err
	}
	for _, further := range slices.Concat(gateway.PublicIPAddresses[1:], gateway.PublicIPPrefixes) {
		m.LeaveAddress(TypeAddress, further.ID, gatewayID)
	}
	return id, nil
}

// takeNetwork describes the VNet. Its resource group is adopted if it holds nothing else, and otherwise borrowed.
func (m *importer) takeNetwork(ctx context.Context) error {
	s := &m.Cluster.Spec
	cloud.AssignPlanes(s, m.subnets)
	s.Network.Egress = foundEgress(*s.Adopt)
	id := string(m.group())
	group, err := readWiring(ctx, m.account, TypeGroup, id)
	if err != nil {
		return err
	}
	contents, err := m.account.Contents(ctx, id)
	if err != nil {
		return inspect.Failed(err, spec.PartNetwork, id, "list what is in "+id)
	}
	shared := slices.ContainsFunc(contents, func(content inspect.Candidate) bool { return !m.Adopts(content.ID) })
	switch {
	case shared || group.ManagedBy != "" || group.Location != s.Azure.Location:
		m.Leave(TypeGroup, id, "resource group %s is borrowed, since it holds more than the network, is managed, or is in another location", m.id.GroupName())
		s.Azure.ResourceGroup = m.id.GroupName()
	case m.Free(TypeGroup, id, group.tags):
		s.Adopt.ResourceGroup = id
	default:
		s.Azure.ResourceGroup = m.id.GroupName()
	}
	if err := m.Try(func(*spec.Spec) {}); err != nil {
		return cloud.Unresolvable(spec.PartNetwork, "network", "%s cannot be expressed: %s", m.id, err)
	}
	return nil
}

// foundEgress is the egress under which an adopted network stays as it is.
func foundEgress(adopt spec.Adopt) topology.Egress {
	if len(adopt.NATGateways) == 0 {
		return topology.None
	}
	return topology.Single
}

func (m *importer) leaveRest(ctx context.Context) error {
	for _, subnet := range m.subnets {
		if table := subnet.Entry.RouteTableID; table != "" {
			m.Leave(typeRouteTable, table, "route table %s stays as it is, and its subnets go on using it", table)
		}
	}
	if err := m.LeaveDependents(ctx, cloud.Resource{Type: TypeNetwork, ID: string(m.id)}); err != nil {
		return err
	}
	return m.LeaveOccupants(ctx)
}
