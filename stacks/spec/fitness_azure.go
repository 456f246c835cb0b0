package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
)

// AzureFacts is what only Azure has to tell of the things that a spec borrows.
type AzureFacts struct {
	// Balancers are the load balancers of the services, and the nodes' if it exists.
	Balancers []AzureBalancer
	// SecurityGroupLocation is that of the borrowed security group, or empty.
	SecurityGroupLocation string
	// Delegations are those of the network's subnets.
	Delegations []AzureDelegation
	// LinkedZones are the zones that are linked to the network and have the name of one of ZonesToLink.
	LinkedZones []arm.ID
	// Standing is what the cluster has already. Azure applies some rules only to what is being made.
	Standing []Standing
}

// AzureBalancer is a load balancer.
type AzureBalancer struct {
	ID    arm.ID
	Basic bool
	// Pools names its backend pools. It is nil if they are not known, and empty if there is none.
	Pools []string
	// PoolsByAddress names the pools that are filled by IP address, and not by network interface.
	PoolsByAddress []string
}

// AzureDelegation is a subnet's being given over to one of Azure's services.
type AzureDelegation struct {
	Subnet  arm.ID
	Service string
}

// Balancer returns the load balancer with an ID, or nil.
func (f AzureFacts) Balancer(id arm.ID) *AzureBalancer {
	for i, balancer := range f.Balancers {
		if balancer.ID.Is(id) {
			return &f.Balancers[i]
		}
	}
	return nil
}

// ZonesToLink lists the zones that an up would link to the network, where berth has no link under that zone's name yet.
func (in Input) ZonesToLink(facts Facts) []ResolvedZone {
	s := in.Spec.canonical(in.Name)
	zones, _ := resolveZones(s, facts) // Resolve reports the error.
	return slices.DeleteFunc(zones, func(zone ResolvedZone) bool {
		linkedByOwner := zone.ID != "" && s.Network.ID != ""
		return linkedByOwner || slices.ContainsFunc(in.Standing, func(link Standing) bool {
			return link.Type == TypeAzureZoneLink && strings.EqualFold(arm.ID(link.ID).Parent().Name(), zone.Name)
		})
	})
}

// checkFitOnAzure refuses a borrowed thing that exists but cannot serve its purpose.
func (r *Resolved) checkFitOnAzure(_ Spec, facts Facts) error {
	f := facts.Azure
	if f.SecurityGroupLocation != "" && f.SecurityGroupLocation != r.Region {
		return unresolvable(PartNetwork, "spec.network.securityGroupId", "the security group is in %s; name one in %s", f.SecurityGroupLocation, r.Region)
	}
	for _, service := range r.Services {
		if err := cmp.Or(checkFrontend(service, f), r.checkOwnPools(service, f), r.checkDelegations(service, f)); err != nil {
			return err
		}
	}
	return cmp.Or(r.checkNodeBalancer(f), r.checkLinkedZones(f))
}

// checkFrontend applies the limitations in Azure's "What is Azure Private Link service?".
func checkFrontend(service ResolvedService, f AzureFacts) error {
	if service.Azure == nil || service.Azure.Frontend == "" {
		return nil
	}
	field := "spec.privateLink.services[" + service.Name + "].loadBalancer"
	balancer := f.Balancer(service.Azure.Frontend.Parent())
	switch {
	case balancer == nil:
	case balancer.Basic:
		return unresolvable(PartService, field, "%s is a Basic load balancer, which Private Link does not support; name a frontend of a Standard one", balancer.ID)
	case len(balancer.PoolsByAddress) > 0:
		return unresolvable(PartService, field,
			"%s fills the pool %s by IP address, which Private Link does not support; fill it by network interface, or name another load balancer's frontend",
			balancer.ID, strings.Join(balancer.PoolsByAddress, " and "))
	}
	return nil
}

// checkOwnPools refuses to make a service over berth's own load balancer once someone has filled a pool by address.
// The up would delete the old service, and Azure would then refuse the new one.
func (r *Resolved) checkOwnPools(service ResolvedService, f AzureFacts) error {
	link := LinkName(service.Name)
	kept := keptBy(r.Inventory(), f.Standing, nil)
	balancer := f.Balancer(arm.ID(kept[link.LoadBalancer()].ID))
	if _, serviceStays := kept[link.Service()]; serviceStays || balancer == nil || len(balancer.PoolsByAddress) == 0 {
		return nil
	}
	return unresolvable(PartService, "spec.privateLink.services["+service.Name+"]",
		"%s fills the pool %s by IP address, so Azure would not make a Private Link service over it; fill it by network interface",
		balancer.ID, strings.Join(balancer.PoolsByAddress, " and "))
}

// checkDelegations refuses to make an endpoint or a load balancer in a delegated subnet, as Azure would.
func (r *Resolved) checkDelegations(service ResolvedService, f AzureFacts) error {
	link := LinkName(service.Name)
	for _, placed := range []struct {
		typ, name, property string
		subnets             []string
	}{
		{TypeAzureEndpoint, link.Endpoint(), "subnet.id", service.EndpointSubnets},
		{TypeAzureLoadBalancer, link.LoadBalancer(), "frontendIPConfigurations.subnet.id", service.LoadBalancerSubnets},
	} {
		for _, key := range placed.subnets {
			subnet, _ := r.Network.Subnet(key)
			id := cmp.Or(arm.ID(subnet.ID), r.Azure.Network.Child("subnets", subnet.Name))
			i := slices.IndexFunc(f.Delegations, func(d AzureDelegation) bool { return d.Subnet.Is(id) })
			alreadyThere := slices.ContainsFunc(f.Standing, func(s Standing) bool {
				return s.Name == placed.name && containsFold(s.Fixed[placed.property], string(id))
			})
			if i < 0 || alreadyThere {
				continue
			}
			field := "spec.network.controlPlaneSubnets"
			if placed.typ == TypeAzureEndpoint && subnet.Worker {
				field = "spec.network.workerSubnets"
			}
			return unresolvable(PartNetwork, field, "%s is delegated to %s, so it cannot hold the %s of %s; remove the delegation, or name another subnet",
				id, cmp.Or(f.Delegations[i].Service, "a service"), Kinds[placed.typ].Noun, service.Name)
		}
	}
	return nil
}

func (r *Resolved) checkNodeBalancer(f AzureFacts) error {
	nodes := r.Azure.NodeBalancer
	if nodes == nil || !nodes.Borrowed {
		return nil
	}
	balancer := f.Balancer(nodes.ID)
	if balancer == nil || balancer.Pools == nil || containsFold(balancer.Pools, r.InfraID) {
		return nil
	}
	return unresolvable(PartNetwork, "spec.identity.preset",
		"HyperShift puts the nodes in the pool %s of %s, which has no such pool; add the pool, or delete the load balancer so that berth makes one", r.InfraID, nodes.ID)
}

// checkLinkedZones applies Azure's rule that a network is linked to one zone of a name at most.
func (r *Resolved) checkLinkedZones(f AzureFacts) error {
	for _, zone := range r.Zones {
		wanted := cmp.Or(arm.ID(zone.ID), r.Azure.Group.Provided(arm.PrivateZones, zone.Name))
		for _, linked := range f.LinkedZones {
			if strings.EqualFold(linked.Name(), zone.Name) && !linked.Is(wanted) {
				return unresolvable(PartDNS, "spec.dns."+zone.Key+"ZoneId",
					"the network is linked to %s, and Azure allows no second zone named %s; borrow that zone, remove its link, or give berth's zone another name",
					linked, zone.Name)
			}
		}
	}
	return nil
}
