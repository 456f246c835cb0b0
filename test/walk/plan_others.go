package walk

import (
	"slices"

	"github.com/berth-infra/berth/stacks/spec"
	h "github.com/berth-infra/berth/test/harness"
)

// tamperedTypes gives the types of the resources whose tags may be tampered with, by label.
var tamperedTypes = map[Platform]map[string]string{
	AWS: {
		"network-vpc": spec.TypeVPC, "network-private-us-east-1a": spec.TypeSubnet, link + "-nlb": spec.TypeLoadBalancer, link + "-service": spec.TypeEndpointService,
		"dns-local": spec.TypeZone, "provider " + providerARN: spec.TypeOIDCProvider, "trust-role-backups": spec.TypeRole,
	},
	Azure: {
		"network-group": spec.TypeAzureGroup, "network-vpc": spec.TypeAzureNetwork, "network-nsg": spec.TypeAzureSecurityGroup, link + "-nlb": spec.TypeAzureLoadBalancer,
		link + "-endpoint": spec.TypeAzureEndpoint, "dns-local": spec.TypeAzureZone, "trust-role-backups": spec.TypeAzureIdentity,
	},
}

// vanishingTypes gives the types of the resources that someone may delete, by label.
var vanishingTypes = map[Platform]map[string]string{
	AWS: {
		link + "-nlb": spec.TypeLoadBalancer, link + "-service": spec.TypeEndpointService, link + "-endpoint": spec.TypeEndpoint, "trust-role-backups": spec.TypeRole,
	},
	Azure: {
		link + "-nlb": spec.TypeAzureLoadBalancer, link + "-service": spec.TypeAzureService, link + "-endpoint": spec.TypeAzureEndpoint, "record api": spec.TypeAzureRecord,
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
		p.pending = append(p.pending, Write{h.Update, spec.TypeAzureCredential})
		return &Tampering{Label: credentialLabel(pick(p, p.cluster.ServiceAccounts), "trust-role-backups"), What: tamperTrust}
	}
	p.pending = append(p.pending, Write{h.Update, spec.TypeRole})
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
