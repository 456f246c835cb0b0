package aws

import (
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Fittings implements cloud.Resolver.
func (Cloud) Fittings(r *spec.Resolved) []cloud.Fitting {
	var list cloud.FittingList
	addRouting(&list, r)
	for _, block := range r.Network.Secondary() {
		list.Add(cloud.NetworkName.Range(block), cloud.NetworkName.VPC())
	}
	if HasEndpointGroup(r.AWS.Endpoints) {
		list.Add(cloud.NetworkName.EndpointGroup(), cloud.NetworkName.VPC())
	}
	for _, id := range r.AWS.Groups {
		list.Add(cloud.NetworkName.AdoptedGroup(id), cloud.NetworkName.VPC())
	}
	addLinks(&list, r)
	addRoles(&list, r)
	return list
}

// RecordName implements cloud.Resolver. Route 53 names a record in full.
func (Cloud) RecordName(r *spec.Resolved, record string) string {
	return record + "." + r.Zones[0].Name // A cluster with services has a local zone, and that zone is first.
}

// Crowding implements cloud.Resolver. AWS has room for each fitting beside its successor.
func (Cloud) Crowding(*spec.Resolved, []cloud.Resource) []string { return nil }

func addRouting(list *cloud.FittingList, r *spec.Resolved) {
	const network = cloud.NetworkName
	for _, subnet := range r.Network.Subnets {
		if subnet.Mark {
			list.Add(network.Of("tag", subnet.ID))
		}
	}
	if r.Network.MakesGateway() {
		list.Add(network.InternetGateway())
	}
	for _, table := range r.Network.RouteTables() {
		if table.MainID == "" {
			list.Add(network.RouteTable(table.Key), network.VPC())
		}
		for _, key := range table.Subnets {
			list.Add(network.Association(key), network.Subnet(key))
		}
		if table.Public {
			list.Add(network.Route(table.Key, everywhere), network.VPC())
		} else if table.NAT != "" {
			list.Add(network.Route(table.Key, everywhere), network.NAT(table.NAT))
		}
		if transit := r.AWS.Transit; transit != nil && table.ServesPrivate() {
			for _, destination := range transit.Routes {
				name := network.Route(table.Key, destination)
				*list = append(*list, cloud.Fitting{Name: name, Hosts: []string{network.VPC(), network.Transit()}, Withheld: transit.Pending})
			}
		}
	}
}

func addLinks(list *cloud.FittingList, r *spec.Resolved) {
	for _, service := range r.Services {
		link := cloud.LinkName(service.Name)
		list.Add(link.Of("group"), cloud.NetworkName.VPC())
		if len(service.LoadBalancerSubnets) > 0 {
			list.Add(link.Of("listener"), link.LoadBalancer())
		}
	}
}

func addRoles(list *cloud.FittingList, r *spec.Resolved) {
	if r.Hub != nil && r.Hub.Granted {
		list.Add(cloud.HubName.Of("entry"), cloud.HubName.Role("hub"))
	}
	if r.Identity == nil {
		return
	}
	for _, role := range r.Identity.Roles {
		host := cloud.TrustName.Role(role.Key)
		for _, arn := range role.PolicyARNs {
			list.Add(cloud.TrustName.Attachment(role.Key, arn), host)
		}
		if !role.Policy.Empty() || r.Identity.IsOperator(role) {
			list.Add(cloud.TrustName.InlinePolicy(role.Key), host)
		}
	}
}
