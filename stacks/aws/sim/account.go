package sim

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

var _ aws.Account = (*account)(nil)

// account answers berth's direct calls to one region of one account.
type account struct {
	cloud *backend
	caller
}

func (a *account) ID() string { return a.account }

// search lists some resources of a type, in any account.
type search func(t *tx, typ string) []*sandbox.Resource

// read returns what a search finds and the caller sees, subject to that type's read faults.
func (a *account) read(ctx context.Context, typ string, find search) (found []*sandbox.Resource, err error) {
	query := func(t *tx) error {
		found = sandbox.Keep(find(t, typ), func(r *sandbox.Resource) bool { return r.Type == typ && a.sees(t, r) })
		return nil
	}
	if err := a.pace(ctx, typ, 1); err != nil {
		return nil, err
	}
	if err := a.cloud.atomically(ctx, query); err != nil {
		return nil, err
	}
	err = a.cloud.call(ctx, sandbox.OpRead, append([]*sandbox.Resource{{Type: typ}}, found...), query)
	return found, err
}

func withID(id string) search {
	return func(t *tx, _ string) []*sandbox.Resource { return t.WithID(id) }
}

func with(path, value string) search {
	return func(t *tx, _ string) []*sandbox.Resource {
		return sandbox.Keep(t.Mentioning(value), func(r *sandbox.Resource) bool { return slices.Contains(r.Properties.Texts(path), value) })
	}
}

// own searches the caller's account alone.
func (a *account) own(match func(*tx, *sandbox.Resource) bool) search {
	return func(t *tx, typ string) []*sandbox.Resource {
		return sandbox.Keep(t.OfTypeIn(typ, a.account), func(r *sandbox.Resource) bool { return match(t, r) })
	}
}

func (a *account) Zones(ctx context.Context) (zones []cloud.Zone, err error) {
	err = a.cloud.atomically(ctx, func(t *tx) error {
		zones = t.zones(a.caller)
		return nil
	})
	return zones, err
}

func (a *account) Network(ctx context.Context, id string) (*inspect.Network, error) {
	vpcs, err := a.read(ctx, typeVPC, withID(id))
	if err != nil || len(vpcs) == 0 {
		return nil, err
	}
	network := &inspect.Network{ID: id, Owner: vpcs[0].Account}
	subnets, err := a.read(ctx, typeSubnet, with("vpcId", id))
	if err != nil {
		return nil, err
	}
	err = a.cloud.atomically(ctx, func(t *tx) error {
		network.Ranges = t.rangesOf(vpcs[0])
		for _, s := range subnets {
			network.Subnets = append(network.Subnets, inspect.Subnet{
				ID: s.ID, ZoneID: s.Properties.Text("availabilityZoneId"), CIDR: s.Properties.Text("cidrBlock"), Tags: t.tagsSeenBy(a.caller, s),
			})
		}
		for _, r := range t.Mentioning(id) {
			if r.Type == typeGateway {
				network.Gateways = append(network.Gateways, inspect.Candidate{ID: r.ID, Tags: r.Properties.Tags()})
			}
		}
		return nil
	})
	return network, err
}

func (t *tx) tagsSeenBy(who caller, subnet *sandbox.Resource) map[string]string {
	if who.owns(subnet) {
		return subnet.Properties.Tags()
	}
	seen := map[string]string{}
	for _, r := range t.Mentioning(subnet.ID) {
		if r.Type == typeTag && who.owns(r) {
			seen[r.Properties.Text("key")] = r.Properties.Text("value")
		}
	}
	return seen
}

func (a *account) LoadBalancer(ctx context.Context, nameOrARN string) (*cloud.Source, error) {
	found, err := a.read(ctx, typeLoadBalancer, a.own(func(_ *tx, r *sandbox.Resource) bool {
		return (r.ID == nameOrARN || r.Properties.Text("name") == nameOrARN) && r.Properties.Text("loadBalancerType") == "network"
	}))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	p := found[0].Properties
	return &cloud.Source{ID: found[0].ID, ZoneIDs: p.Texts("zoneIds"), Failed: strings.EqualFold(p.Text("state"), "failed")}, nil
}

func (a *account) DisabledDNS(ctx context.Context, vpcID string) ([]string, error) {
	vpcs, err := a.read(ctx, typeVPC, withID(vpcID))
	if err != nil || len(vpcs) == 0 {
		return nil, err
	}
	return disabledDNS(vpcs[0]), nil
}

// disabledDNS takes an attribute that a VPC lacks to be on.
func disabledDNS(vpc *sandbox.Resource) []string {
	return slices.DeleteFunc([]string{"enableDnsSupport", "enableDnsHostnames"}, func(name string) bool { return vpc.Properties[name] != false })
}

func (a *account) Service(ctx context.Context, name string) (source *cloud.Source, err error) {
	err = a.cloud.call(ctx, sandbox.OpRead, []*sandbox.Resource{{Type: typeService}}, func(t *tx) error {
		source = t.amazonService(a.caller, name)
		if service := sandbox.First(t.servicesNamed(a.caller, name), a.mayConnect); service != nil {
			source = &cloud.Source{
				ID: name, ZoneIDs: t.offeredZones(service),
				EndpointTypes: service.Properties.Texts("serviceType"), AddressTypes: service.Properties.Texts("supportedIpAddressTypes"),
			}
		}
		return nil
	})
	return source, err
}

func (a *account) HostedZone(ctx context.Context, id string) (*cloud.HostedZone, error) {
	found, err := a.read(ctx, typeHostedZone, withID(id))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	vpcs := found[0].Properties.Texts("vpcs.vpcId")
	return &cloud.HostedZone{Name: found[0].Properties.Text("name"), Private: len(vpcs) > 0, VPCIDs: vpcs}, nil
}

func (a *account) OIDCProvider(ctx context.Context, arn string) (*aws.OIDCProvider, error) {
	found, err := a.read(ctx, typeOIDCProvider, withID(arn))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &aws.OIDCProvider{Audiences: found[0].Properties.Texts("clientIdLists")}, nil
}

func (a *account) Candidates(ctx context.Context, create inspect.Create) ([]inspect.Candidate, error) {
	c := aws.CreateOf(create)
	find := a.candidates
	if c.Type == typeHostedZone {
		find = a.zoneCandidates
	}
	found, err := find(ctx, c)
	candidates := make([]inspect.Candidate, len(found))
	for i, r := range found {
		candidates[i] = candidateOf(r)
	}
	return candidates, err
}

func (a *account) candidates(ctx context.Context, c aws.Create) ([]*sandbox.Resource, error) {
	k := kinds[c.Type]
	if k == nil {
		return nil, unknownType(c.Type)
	}
	wanted := &sandbox.Resource{Account: a.account, Region: a.region}
	if err := json.Unmarshal([]byte(sandbox.Encode(c.Inputs)), &wanted.Properties); err != nil {
		return nil, fmt.Errorf("decoding the inputs of %s: %w", c.Name, err)
	}
	named := !strings.Contains(strings.ToLower(k.id), "{hex}")
	return a.read(ctx, c.Type, a.own(func(t *tx, r *sandbox.Resource) bool {
		marked := r.Properties.Tags()[tags.KeyUID] == c.UID && r.Properties.Tags()[tags.KeyResource] == c.Name
		// EKS lists associations by cluster, and EC2's attachments are sought by their VPC and their gateway.
		marked = marked && c.Type != typePodIdentity && c.Type != typeTransit
		switch {
		case marked || named && r.ID == expand(wanted, k.id):
			return true
		case c.Type == typeGateway:
			return false
		}
		twin := twinOf(t, a.caller, c.Type, wanted.Properties)
		return twin != nil && twin.ID == r.ID && (c.Inputs.RouteTableID == "" || r.Properties.Text("routeTableId") == c.Inputs.RouteTableID)
	}))
}

// zoneCandidates are the zones with the create's comment, and those of any account that hold its name in its VPC.
func (a *account) zoneCandidates(ctx context.Context, c aws.Create) ([]*sandbox.Resource, error) {
	return a.survey(ctx, typeHostedZone, func(t *tx) []*sandbox.Resource {
		return slices.DeleteFunc(t.OfType(typeHostedZone), func(r *sandbox.Resource) bool {
			marked := a.owns(r) && r.Properties.Text("comment") == names.ZoneComment(c.UID, c.Name)
			inVPC := slices.Contains(r.Properties.Texts("vpcs.vpcId"), c.Inputs.ZoneVPC())
			return r.Properties.Text("name") != c.Inputs.Name || !marked && !inVPC
		})
	})
}

func (a *account) Occupants(ctx context.Context, subnetIDs []string) (occupants []inspect.Occupant, err error) {
	nouns := map[string]string{
		typeInstance: "instance", typeInterface: "network interface", typeNAT: "NAT gateway", typeEndpoint: "endpoint", typeLoadBalancer: "load balancer",
		typeTransit: "transit gateway attachment",
	}
	err = a.cloud.call(ctx, sandbox.OpRead, []*sandbox.Resource{{Type: typeInterface}}, func(t *tx) error {
		for _, id := range subnetIDs {
			for _, r := range t.blockers(&sandbox.Resource{Type: typeSubnet, ID: id}) {
				occupants = append(occupants, inspect.Occupant{ID: r.ID, Noun: nouns[r.Type], SubnetID: id})
			}
		}
		return nil
	})
	return occupants, err
}

func (a *account) EndpointState(ctx context.Context, id string) (string, error) {
	found, err := a.read(ctx, typeEndpoint, withID(id))
	if err != nil || len(found) == 0 {
		return "", err
	}
	return strings.ToLower(found[0].Properties.Text("state")), nil
}

func (a *account) RejectConnections(ctx context.Context, serviceID string) ([]string, error) {
	return a.reject(ctx, serviceID, func(*sandbox.Resource) bool { return true })
}

// reject ends the chosen endpoints' connections to a service, and returns their IDs.
func (a *account) reject(ctx context.Context, serviceID string, chosen func(*sandbox.Resource) bool) (rejected []string, err error) {
	err = a.cloud.onStored(ctx, a.caller, sandbox.OpUpdate, typeService, serviceID, func(t *tx, service *sandbox.Resource) error {
		if service == nil {
			return nil
		}
		for _, endpoint := range t.dependents(service, func(to ref) bool { return to.blocks }) {
			if !chosen(endpoint) {
				continue
			}
			endpoint.Properties.Put("connectedTo", nil)
			endpoint.Properties["state"] = "rejected"
			t.Save(endpoint)
			t.Log("reject", endpoint, a.principal)
			rejected = append(rejected, endpoint.ID)
		}
		return nil
	})
	return rejected, err
}
