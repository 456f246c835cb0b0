package walk

import (
	"slices"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	h "github.com/berth-infra/berth/test/harness"
)

// tamperedTypes gives the types of the resources whose tags may be tampered with, by label.
var tamperedTypes = map[Platform]map[string]string{
	AWS: {
		"network-vpc": aws.TypeVPC, "network-private-us-east-1a": aws.TypeSubnet, link + "-nlb": aws.TypeLoadBalancer, link + "-service": aws.TypeEndpointService,
		"dns-local": aws.TypeZone, "provider " + providerARN: aws.TypeOIDCProvider, "trust-role-backups": aws.TypeRole,
	},
	Azure: {
		"network-group": azure.TypeGroup, "network-vpc": azure.TypeNetwork, "network-nsg": azure.TypeSecurityGroup, link + "-nlb": azure.TypeLoadBalancer,
		link + "-endpoint": azure.TypeEndpoint, "dns-local": azure.TypeZone, "trust-role-backups": azure.TypeIdentity,
	},
}

// vanishingTypes gives the types of the resources that someone may delete, by label.
var vanishingTypes = map[Platform]map[string]string{
	AWS: {
		link + "-nlb": aws.TypeLoadBalancer, link + "-service": aws.TypeEndpointService, link + "-endpoint": aws.TypeEndpoint, "trust-role-backups": aws.TypeRole,
	},
	Azure: {
		link + "-nlb": azure.TypeLoadBalancer, link + "-service": azure.TypeService, link + "-endpoint": azure.TypeEndpoint, "record api": azure.TypeRecord,
	},
}

func (p *planner) tampering() *Tampering {
	switch p.IntN(7) {
	case 0, 1:
		types := tamperedTypes[p.platform]
		label := pick(p, sortedKeys(types))
		p.pending = append(p.pending, Write{h.Update, types[label]})
		return &Tampering{Label: label, What: pick(p, []string{tamperTag, tamperUntag})}
	case 2:
		types := vanishingTypes[p.platform]
		label := pick(p, sortedKeys(types))
		p.pending = append(p.pending, Write{h.Create, types[label]})
		return &Tampering{Label: label, What: tamperDelete}
	case 3, 4:
		return p.addition()
	}
	if p.platform == Azure {
		p.pending = append(p.pending, Write{h.Update, azure.TypeCredential})
		return &Tampering{Label: credentialLabel(pick(p, p.cluster.ServiceAccounts), "trust-role-backups"), What: tamperTrust}
	}
	p.pending = append(p.pending, Write{h.Update, aws.TypeRole})
	return &Tampering{Label: "trust-role-backups", What: tamperTrust}
}

func (p *planner) addition() *Tampering {
	role := "trust-role-" + pick(p, p.cluster.roles()).name
	switch {
	case p.platform == Azure:
		return &Tampering{Label: role, What: pick(p, []string{addCredential, addAssignment})}
	case p.chance(50):
		return &Tampering{Label: role, What: addPolicy}
	}
	return &Tampering{Label: "network-routes-private-" + pick(p, p.cluster.places()), What: addRoute}
}

// moveTenants lets one of others' resources come or go. Most are machines.
func (p *planner) moveTenants(s *Step) {
	if p.chance(50) {
		return
	}
	tenant := pick(p, machinesIn(p.cluster))
	if p.chance(50) {
		tenant = pick(p, otherTenants[p.platform])
	}
	i := slices.Index(p.tenants, tenant)
	switch {
	case i < 0:
		s.Arriving = []Tenant{tenant}
		p.tenants = append(p.tenants, tenant)
	case p.chance(50):
		s.Leaving = []Tenant{tenant}
		p.tenants = slices.Delete(p.tenants, i, i+1)
	}
}
