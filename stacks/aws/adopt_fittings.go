package aws

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
)

// completion finds what comes with the resources that a spec adopts.
type completion struct {
	account Account
	s       cloud.Spec
	r       *spec.Resolved
	list    cloud.AdoptionList
}

// CompleteAdoption implements inspect.Importer.
func (Cloud) CompleteAdoption(ctx context.Context, account inspect.Account, s cloud.Spec, r *spec.Resolved, named []cloud.Adoption) ([]cloud.Adoption, error) {
	c := &completion{account: account.(Account), s: s, r: r, list: slices.Clone(named)} //nolint:forcetypeassert // A spec has only accesses to its own cloud.
	for _, adoption := range named {
		var err error
		switch adoption.Type {
		case TypeVPC:
			err = cmp.Or(c.checkWiring(ctx), c.checkEndpoints(ctx), c.checkDNS(ctx), c.addRouting(ctx))
		case TypeZone:
			err = c.checkZone(ctx, adoption.ID)
		case TypeRole:
			err = c.addPolicies(ctx, adoption.ID)
		}
		if err != nil {
			return nil, err
		}
	}
	return c.list, nil
}

// stale is the failure of a spec that tells of the network otherwise than the cloud does.
func stale(field, format string, args ...any) error {
	return cloud.Unresolvable(spec.PartNetwork, spec.AdoptField+field, format+"; run berth import again, and apply what it prints", args...)
}

// checkWiring refuses a spec under which the provider would move a gateway or a subnet in place, and so cut traffic.
func (c *completion) checkWiring(ctx context.Context) error {
	adopt := c.s.Adopted()
	network, err := c.account.Network(ctx, adopt.Network)
	if err != nil {
		return inspect.Failed(err, spec.PartNetwork, cloud.NetworkName.VPC(), "read "+adopt.Network)
	}
	tables, err := c.account.RouteTables(ctx, adopt.Network)
	if err != nil {
		return inspect.Failed(err, spec.PartNetwork, cloud.NetworkName.VPC(), "read the route tables of "+adopt.Network)
	}
	main := adopt.MainTable().ID
	switch {
	case network == nil || network.Owner != c.account.ID():
		return stale(".network", "account %s does not own %s", c.account.ID(), adopt.Network)
	case adopt.InternetGateway != "" && !slices.ContainsFunc(network.Gateways, func(g inspect.Candidate) bool { return g.ID == adopt.InternetGateway }):
		return stale(".internetGateway", "%s is not attached to %s", adopt.InternetGateway, adopt.Network)
	case main != "" && main != tables.Main, main == "" && adopt.Table(tables.Main).ID != "":
		return stale(".routeTables", "the main table of %s is %s", adopt.Network, tables.Main)
	}
	for _, subnet := range adopt.Subnets {
		if !slices.ContainsFunc(network.Subnets, func(found inspect.Subnet) bool { return found.ID == subnet.ID }) {
			return stale(".subnets", "%s is not in %s", subnet.ID, adopt.Network)
		}
		if table := tables.BySubnet[subnet.ID]; table != subnet.RouteTable {
			return stale(".subnets", "%s is associated with %s, and not with %s", subnet.ID, cmp.Or(table, "no table"), cmp.Or(subnet.RouteTable, "no table"))
		}
	}
	return nil
}

// checkEndpoints refuses a spec under which the provider would take an endpoint out of a table, a subnet or a group.
func (c *completion) checkEndpoints(ctx context.Context) error {
	adopt := c.s.Adopted()
	if len(adopt.Endpoints) == 0 {
		return nil
	}
	endpoints, err := c.account.Endpoints(ctx, adopt.Network)
	if err != nil {
		return inspect.Failed(err, spec.PartNetwork, cloud.NetworkName.VPC(), "list the endpoints of "+adopt.Network)
	}
	for _, listed := range adopt.Endpoints {
		wiring := cloud.Set(listed.RouteTables, listed.Subnets, listed.SecurityGroups)
		for _, found := range endpoints {
			if found.ID == listed.ID && !slices.Equal(wiring, cloud.Set(found.RouteTableIDs, found.SubnetIDs, found.GroupIDs)) {
				return stale(".endpoints", "%s is in other tables, subnets or security groups than the spec says", listed.ID)
			}
		}
	}
	return nil
}

// checkDNS refuses a spec under which the up would turn on the VPC's DNS.
func (c *completion) checkDNS(ctx context.Context) error {
	if !c.r.AWS.NeedsDNS {
		return nil
	}
	id := c.s.Adopted().Network
	disabled, err := c.account.DisabledDNS(ctx, id)
	if err != nil {
		return inspect.Failed(err, spec.PartNetwork, cloud.NetworkName.VPC(), "read the DNS attributes of "+id)
	}
	if len(disabled) > 0 {
		return cloud.Unresolvable(spec.PartNetwork, spec.AdoptField+".network",
			"%s has %s turned off, which the cluster's zones, endpoints or nodes need; turn that on first", id, strings.Join(disabled, " and "))
	}
	return nil
}

func (c *completion) addRouting(ctx context.Context) error {
	const network = cloud.NetworkName
	adopt := c.s.Adopted()
	// A range that the VPC lacks is added by the up, which disturbs nothing.
	for _, block := range c.r.Network.Secondary() {
		if err := c.add(ctx, spec.PartNetwork, TypeRange, network.Range(block), Inputs{VPCID: adopt.Network, CIDRBlock: block}, nil); err != nil {
			return err
		}
	}
	for _, table := range adopt.RouteTables {
		if table.Via == "" {
			continue
		}
		absent := stale(".routeTables", "%s has no default route, and the spec would give it one to %s", table.ID, table.Via)
		if err := c.add(ctx, spec.PartNetwork, TypeRoute, network.Route(table.ID, everywhere), Inputs{RouteTableID: table.ID, Destination: everywhere}, absent); err != nil {
			return err
		}
	}
	for _, subnet := range adopt.Subnets {
		if subnet.RouteTable != "" {
			c.list.Add(spec.PartNetwork, TypeRouteAssociation, network.Association(c.s.AdoptedSubnetKey(subnet)), SubnetAssociation(subnet.ID, subnet.RouteTable).ID)
		}
	}
	return nil
}

func (c *completion) checkZone(ctx context.Context, id string) error {
	zone, err := c.account.HostedZone(ctx, id)
	if err != nil {
		return inspect.Failed(err, spec.PartDNS, id, "read hosted zone "+id)
	}
	if zone != nil && !zone.Private {
		return cloud.Unresolvable(spec.PartDNS, spec.AdoptField, "%s is a public zone, and berth owns only private ones; borrow it with spec.dns.publicZoneId", id)
	}
	return nil
}

// addPolicies adds those of a role's policies that the spec wants. Any other stays others', and shows as drift.
func (c *completion) addPolicies(ctx context.Context, name string) error {
	identity := c.r.Identity
	role := identity.Roles[slices.IndexFunc(identity.Roles, func(role spec.ResolvedRole) bool { return role.Name == name })]
	absent := stale(".roles", "role %s lacks a policy that the spec would give it", name)
	for _, arn := range role.PolicyARNs {
		if err := c.add(ctx, spec.PartIdentity, TypeRoleAttachment, cloud.TrustName.Attachment(role.Key, arn), Inputs{Role: name, PolicyARN: arn}, absent); err != nil {
			return err
		}
	}
	if role.Policy.Empty() && !identity.IsOperator(role) {
		return nil
	}
	return c.add(ctx, spec.PartIdentity, TypeRolePolicy, cloud.TrustName.InlinePolicy(role.Key), Inputs{Role: name, Name: cmp.Or(role.PolicyName, name)}, absent)
}

// add adds the resource that a create with some inputs would run into. Without one it returns absent.
func (c *completion) add(ctx context.Context, part spec.Part, typ, name string, inputs Inputs, absent error) error {
	found, err := c.account.Candidates(ctx, inspect.Create{Type: typ, Name: name, UID: c.r.UID, Inputs: inputs})
	if err != nil {
		return inspect.Failed(err, part, name, "look for "+cloud.KindOf(typ).Noun+" "+name)
	}
	if len(found) == 0 {
		return absent
	}
	c.list.Add(part, typ, name, found[0].ID)
	return nil
}
