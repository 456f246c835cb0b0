package azure

import (
	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

func (v validator) serviceSide(path string) {
	link := v.PrivateLink
	if link.Subscription != v.Azure.Subscription {
		v.Match(path+".subscription", link.Subscription, guid, wantGUID)
	}
	v.group(path+".resourceGroup", link.ResourceGroup)
	v.Each(path+".allowedPrincipals", link.AllowedPrincipals, cloud.MaxPrincipals, func(at, text string) {
		v.Match(at, text, guid, "one subscription's ID; a wildcard would open the service to all of Azure")
	})
}

func (v validator) source(path string, service spec.Service) {
	side := v.PrivateLink.Subscription
	known := v.Account != "" && !v.Under("spec.privateLink.subscription")
	switch {
	case service.ServiceName != "":
		v.Match(path+".serviceName", service.ServiceName, serviceAlias,
			"a Private Link service's alias, which ends in .azure.privatelinkservice")
		if service.NATSubnetID != "" {
			v.Add(path+".natSubnetId", "has no use with serviceName, since berth then makes no service; remove it")
		}
		return
	case service.LoadBalancer != "":
		valid := v.id(path+".loadBalancer", service.LoadBalancer, arm.LoadBalancers, "frontendIPConfigurations")
		if valid && known && arm.ID(service.LoadBalancer).Subscription() != side {
			v.Add(path+".loadBalancer", "must be in the service side's subscription %s; correct it, or set privateLink.subscription", side)
		}
	case known && side != v.Account && len(v.Services()) > 0:
		v.Add(path+".loadBalancer",
			"is required, since berth makes load balancers only in the cluster's subscription and the service side is in %s; name a frontend there",
			side)
	}
	if service.NATSubnetID != "" {
		v.id(path+".natSubnetId", service.NATSubnetID, arm.Networks, "subnets")
	}
}
