package spec

import (
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/components/plan/topology"
)

// Fitting is a resource that serves others, such as a route or a policy. Its loss alone needs no consent.
type Fitting struct {
	Name string
	// Hosts are the logical names of the resources whose replacement replaces it too.
	Hosts []string
}

// LostFittings lists the rest of what running next would delete or replace, beside its losses.
func LostFittings(standing []Standing, next *Resolved, losses []Loss) []Loss {
	hosts := map[string][]string{}
	for _, fitting := range next.Fittings() {
		hosts[fitting.Name] = fitting.Hosts
	}
	var lost []Loss
	for _, s := range standing {
		if s.Replaced || Kinds[s.Type].Loss != "" || !next.Declares(s.Part) {
			continue
		}
		switch its, planned := hosts[s.Name]; {
		case !planned:
			lost = append(lost, Loss{Standing: s, Fate: Deleted})
		case slices.ContainsFunc(losses, func(l Loss) bool { return l.Goes() && slices.Contains(its, l.Name) }):
			lost = append(lost, Loss{Standing: s, Fate: Replaced})
		}
	}
	return lost
}

// Fittings lists the program's resources that are not in its Inventory. A test holds the two to the program.
func (r *Resolved) Fittings() []Fitting {
	var list fittings
	for _, service := range r.Services {
		link := LinkName(service.Name)
		for _, record := range service.Records {
			list.add(names.Record(r.RecordName(record)), DNSName.Zone(LocalZone), link.Endpoint())
		}
	}
	if r.Azure != nil {
		list.addAzure(r)
	} else {
		list.addRouting(&r.Network)
		list.addAWS(r)
	}
	return list
}

// RecordName is a service's record as the cloud names it: within its zone on Azure, and in full on AWS.
func (r *Resolved) RecordName(record string) string {
	if r.Azure != nil {
		return record
	}
	return record + "." + r.Zones[0].Name // A cluster with services has a local zone, and it is first.
}

// PublicRouteTable is the logical name of the one route table that is meant to lead to the internet.
func PublicRouteTable() string { return NetworkName.Of("routes", "public") }

type fittings []Fitting

func (f *fittings) add(name string, hosts ...string) {
	*f = append(*f, Fitting{Name: name, Hosts: hosts})
}

func (f *fittings) addRouting(layout *topology.Layout) {
	vpc := NetworkName.VPC()
	routed := layout.NetworkID == "" || len(layout.NATZones) > 0
	for _, subnet := range layout.Subnets {
		if subnet.Owned() && routed {
			f.add(NetworkName.Of("association", subnet.Key), NetworkName.Subnet(subnet.Key))
		}
		if subnet.Mark {
			f.add(NetworkName.Of("tag", subnet.ID))
		}
	}
	if !routed {
		return
	}
	for _, zone := range layout.PrivateZones() {
		f.add(NetworkName.Of("routes", "private-"+zone), vpc)
		switch route := NetworkName.Of("default", "private-"+zone); {
		case slices.Contains(layout.NATZones, zone):
			f.add(route, NetworkName.NAT(zone))
		case len(layout.NATZones) > 0:
			f.add(route, NetworkName.NAT(layout.NATZones[0]))
		}
	}
	if !slices.ContainsFunc(layout.Subnets, func(s topology.Subnet) bool { return s.Public }) {
		return
	}
	f.add(PublicRouteTable(), vpc)
	f.add(NetworkName.Of("default", "public"), vpc)
	if layout.GatewayID == "" {
		f.add(NetworkName.Of("igw"))
	}
}

func (f *fittings) addAWS(r *Resolved) {
	for _, service := range r.Services {
		link := LinkName(service.Name)
		f.add(link.Of("group"), NetworkName.VPC())
		if len(service.LoadBalancerSubnets) > 0 {
			f.add(link.Of("listener"), link.LoadBalancer())
		}
	}
	if r.Hub != nil && r.Hub.Granted {
		f.add(HubName.Of("entry"), HubName.Role("hub"))
	}
	if r.Identity == nil {
		return
	}
	for _, role := range r.Identity.Roles {
		host := TrustName.Role(role.Key)
		for _, arn := range role.PolicyARNs {
			f.add(TrustName.Of("attachment", role.Key, names.Hash(arn)), host)
		}
		if !role.Policy.Empty() || r.Identity.IsOperator(role) {
			f.add(TrustName.Of("policy", role.Key), host)
		}
		if role.InstanceProfile != "" {
			f.add(TrustName.Of("profile", role.Key))
		}
	}
}

func (f *fittings) addAzure(r *Resolved) {
	for _, zone := range r.Zones {
		if zone.ID == "" || r.Network.NetworkID == "" {
			f.add(DNSName.Of(zone.Key, "link"), DNSName.Zone(zone.Key))
		}
	}
	if r.Identity == nil {
		return
	}
	for _, role := range r.Identity.Roles {
		host := TrustName.Role(role.Key)
		for _, account := range role.ServiceAccounts {
			f.add(TrustName.Of("credential", role.Key+"/"+account), host)
		}
		for _, a := range role.Assignments {
			f.add(TrustName.Of("assignment", role.Key, names.Hash(strings.ToLower(a.RoleDefinitionID+" "+a.Scope))), host)
		}
	}
}
