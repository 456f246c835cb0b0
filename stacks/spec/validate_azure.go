package spec

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/plan/topology"
)

const (
	// maxCredentials is how many federated credentials one identity takes.
	maxCredentials = 20
	maxAzureIssuer = 600

	guidPattern  = `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`
	groupPattern = `[\p{L}\p{N}_().-]{0,89}[\p{L}\p{N}_()-]`
	namePattern  = `[a-z0-9]([\w.-]{0,251}\w)?`
)

var (
	guid           = regexp.MustCompile(`^` + guidPattern + `$`)
	locationName   = regexp.MustCompile(`^[a-z][a-z0-9]{2,39}$`)
	groupName      = regexp.MustCompile(`^` + groupPattern + `$`)
	azureName      = regexp.MustCompile(`^[A-Za-z0-9]([\w.-]{0,78}\w)?$`)
	identityName   = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,62}$`)
	azureID        = regexp.MustCompile(`(?i)^/subscriptions/` + guidPattern + `/resourceGroups/` + groupPattern + `/providers/[\w.]+(/\w+/` + namePattern + `)+$`)
	azureScope     = regexp.MustCompile(`(?i)^/subscriptions/` + guidPattern + `(/resourceGroups/` + groupPattern + `(/providers/[\w.]+(/\w+/[^/\s?#%\\]*[^/\s?#%\\.])+)?)?$`)
	roleDefinition = regexp.MustCompile(`(?i)^((/subscriptions/` + guidPattern + `)?/providers/Microsoft\.Authorization/roleDefinitions/)?` + guidPattern + `$`)
	serviceAlias   = regexp.MustCompile(`(?i)^[\w.-]+\.` + guidPattern + `\.[a-z0-9]+\.azure\.privatelinkservice$`)
)

// otherCloud refuses the fields that would have no effect on the cluster's cloud.
func (v *validator) otherCloud() {
	refuse := func(cloud, path string, given bool) {
		if given && !strings.EqualFold(cloud, v.Cloud()) {
			v.add("spec."+path, "applies only on %s; remove it", cloud)
		}
	}
	link, id := v.PrivateLink, v.Identity
	refuse("Azure", "network.securityGroupId", v.Network.SecurityGroupID != "")
	refuse("Azure", "privateLink.subscription", link.Subscription != "")
	refuse("Azure", "privateLink.resourceGroup", link.ResourceGroup != "")
	refuse("AWS", "network.zones", len(v.Network.Zones) > 0)
	refuse("AWS", "privateLink.roleArn", link.RoleARN != "")
	refuse("AWS", "privateLink.externalId", link.ExternalID != "")
	refuse("AWS", "privateLink.allowedCidrs", len(link.AllowedCIDRs) > 0)
	refuse("AWS", "identity.providerArn", id.ProviderARN != "")
	refuse("AWS", "identity.thumbprints", len(id.Thumbprints) > 0)
	refuse("AWS", "identity.permissionsBoundary", id.PermissionsBoundary != "")
	refuse("AWS", "loadBalancerController", v.LoadBalancerController)
	for i, service := range link.Services {
		refuse("Azure", item("privateLink.services", i)+".natSubnetId", service.NATSubnetID != "")
	}
	for i, role := range id.Roles {
		at := item("identity.roles", i)
		refuse("Azure", at+".assignments", len(role.Assignments) > 0)
		refuse("AWS", at+".services", len(role.Services) > 0)
		refuse("AWS", at+".policyArns", len(role.PolicyARNs) > 0)
		refuse("AWS", at+".policy", !role.Policy.Empty())
	}
}

const wantGUID = "a GUID such as 00000000-0000-0000-0000-000000000001"

func (v *validator) azure() {
	const path = "spec.azure"
	a := v.Azure
	v.match(path+".location", a.Location, locationName, "a location such as eastus")
	if v.match(path+".subscription", a.Subscription, guid, wantGUID) {
		v.ownAccount = a.Subscription
	}
	v.group(path+".resourceGroup", a.ResourceGroup)
	oneOf(v, path+".environment", a.Environment, "public", "usgovernment", "china")
	if a.Tenant+a.ClientID != "" {
		v.match(path+".tenant", a.Tenant, guid, wantGUID+", beside clientId")
		v.match(path+".clientId", a.ClientID, guid, wantGUID+", beside tenant")
	}
	if id := v.Network.SecurityGroupID; id != "" {
		v.ownID("spec.network.securityGroupId", id, arm.SecurityGroups)
	}
}

func (v *validator) group(path, name string) {
	if name != "" {
		v.match(path, name, groupName, "a resource group's name, not its ID")
	}
}

// id checks the ID of a resource of a type, or of one of its children.
func (v *validator) id(path, text, typ string, child ...string) bool {
	id := arm.ID(text)
	shape, example := arm.Group(id.Subscription(), id.GroupName()), arm.Group("SUBSCRIPTION", "GROUP").Provided(typ, "NAME")
	if len(child) == 0 {
		shape = shape.Provided(typ, id.Name())
	} else {
		shape, example = shape.Provided(typ, id.Parent().Name()).Child(child[0], id.Name()), example.Child(child[0], "NAME")
	}
	if !azureID.MatchString(text) || !shape.Is(id) {
		v.add(path, "%q is not the ID that belongs here; write it like %s", text, example)
		return false
	}
	return true
}

// ownID is id for a resource that must be in the cluster's subscription.
func (v *validator) ownID(path, text, typ string, child ...string) {
	if in := arm.ID(text).Subscription(); v.id(path, text, typ, child...) && v.ownAccount != "" && in != v.ownAccount {
		v.add(path, "is in subscription %s; name one in the cluster's, %s", in, v.ownAccount)
	}
}

func (v *validator) azureSubnet(path string, e topology.Entry, seen map[string]bool) {
	switch {
	case e.ID != "":
		v.once(seen, path+".id", strings.ToLower(e.ID))
		v.ownID(path+".id", e.ID, arm.Networks, "subnets")
	case e.Name != "":
		v.once(seen, path+".name", strings.ToLower(e.Name))
		v.match(path+".name", e.Name, azureName, "up to 80 letters, digits and inner _ . -")
	default:
		v.add(path, "needs an id or a name; give the id of a subnet to borrow, or a name")
	}
	if e.Zone != "" {
		v.add(path+".zone", "applies only on AWS, since Azure's subnets span zones; remove it")
	}
}

func (v *validator) azureServiceSide(path string) {
	link := v.PrivateLink
	if link.Subscription != v.Azure.Subscription {
		v.match(path+".subscription", link.Subscription, guid, wantGUID)
	}
	v.group(path+".resourceGroup", link.ResourceGroup)
	v.each(path+".allowedPrincipals", link.AllowedPrincipals, maxPrincipals, func(at, text string) {
		v.match(at, text, guid, "one subscription's ID; a wildcard would open the service to all of Azure")
	})
}

func (v *validator) azureSource(path string, service Service) {
	side, known := v.PrivateLink.Subscription, v.ownAccount != "" && !v.under("spec.privateLink.subscription")
	switch {
	case service.ServiceName != "":
		v.match(path+".serviceName", service.ServiceName, serviceAlias, "a Private Link service's alias, which ends in .azure.privatelinkservice")
		if service.NATSubnetID != "" {
			v.add(path+".natSubnetId", "has no use with serviceName, since berth then makes no service; remove it")
		}
		return
	case service.LoadBalancer != "":
		if v.id(path+".loadBalancer", service.LoadBalancer, arm.LoadBalancers, "frontendIPConfigurations") && known && arm.ID(service.LoadBalancer).Subscription() != side {
			v.add(path+".loadBalancer", "must be in the service side's subscription %s; correct it, or set privateLink.subscription", side)
		}
	case known && side != v.ownAccount && len(v.Services()) > 0:
		v.add(path+".loadBalancer", "is required, since berth makes load balancers only in the cluster's subscription and the service side is in %s; name a frontend there", side)
	}
	if service.NATSubnetID != "" {
		v.id(path+".natSubnetId", service.NATSubnetID, arm.Networks, "subnets")
	}
}

func (v *validator) azureZones(path string) {
	d := v.DNS
	for _, zone := range []setting{{".localZoneId", d.LocalZoneID}, {".privateZoneId", d.PrivateZoneID}} {
		if zone.value != "" {
			v.ownID(path+zone.path, zone.value, arm.PrivateZones)
		}
	}
	if d.PublicZoneID != "" {
		v.id(path+".publicZoneId", d.PublicZoneID, arm.PublicZones)
	}
	switch {
	case d.LocalZone == NoLocalZone && len(v.Services()) > 0:
		v.add(path+".localZone", "is none, but berth's private links need a zone for their records; remove it, or set privateLink.managedBy to External")
	case d.LocalZone == NoLocalZone && d.LocalZoneID != "":
		v.add(path+".localZone", "is none, but localZoneId names a zone; remove one of them")
	case d.LocalZone != NoLocalZone && d.LocalZone != "" && !strings.Contains(d.LocalZone, "."):
		v.add(path+".localZone", "has one label, and Azure needs two; write it like %s.internal", d.LocalZone)
	}
}

func (v *validator) azureIdentity(path string) {
	id := v.Identity
	// Unlike IAM, Entra compares the issuer as it is, and AKS's own ends in a slash.
	parsed, err := url.Parse(id.IssuerURL)
	if id.IssuerURL != "" && (err != nil || !strings.HasPrefix(id.IssuerURL, "https://") || !isDomain(parsed.Hostname()) || parsed.User != nil ||
		strings.ContainsAny(id.IssuerURL, "?# ") || strings.Contains(id.IssuerURL, "/.well-known/") || len(id.IssuerURL) > maxAzureIssuer) {
		v.add(path+".issuerUrl", "%q is not a plain https URL with a lower-case host; give the exact iss of the cluster's tokens", id.IssuerURL)
	}
	taken, audiences := map[string]bool{}, id.Audiences
	if id.Preset != "" && oneOf(v, path+".preset", id.Preset, PresetHyperShift) {
		audiences = slices.DeleteFunc(slices.Clone(audiences), func(a string) bool { return a == policy.HyperShiftAudience })
	}
	v.each(path+".audiences", audiences, 1, func(at, audience string) {
		v.match(at, audience, audienceText, "the exact aud of the cluster's tokens, with no space or wildcard")
	})
	v.atMost(path+".roles", len(id.Roles), maxItems)
	for i, role := range id.Roles[:min(len(id.Roles), maxItems)] {
		at := item(path+".roles", i)
		if v.presetKey(role.Name) != "" {
			v.addition(at, role, taken)
			v.assignments(at+".assignments", role.Assignments)
			continue
		}
		if v.match(at+".name", role.Name, identityName, "up to 63 letters, digits, _ and -") && taken[strings.ToLower(role.Name)] {
			v.add(at+".name", "%q is taken by another role, and Azure ignores letter case; use another", role.Name)
		}
		taken[strings.ToLower(role.Name)] = true
		if len(role.ServiceAccounts) == 0 {
			v.add(at, "trusts nobody; give serviceAccounts")
		}
		v.each(at+".serviceAccounts", role.ServiceAccounts, maxCredentials, v.serviceAccount)
		v.assignments(at+".assignments", role.Assignments)
	}
}

func (v *validator) assignments(path string, list []Assignment) {
	v.atMost(path, len(list), maxItems)
	seen := map[string]bool{}
	for i, a := range list[:min(len(list), maxItems)] {
		at := item(path, i)
		if v.match(at+".roleDefinitionId", a.RoleDefinitionID, roleDefinition, "a role's GUID or whole ID, not its name") {
			v.once(seen, at, strings.TrimSpace(a.key()))
		}
		if a.Scope != "" {
			v.match(at+".scope", a.Scope, azureScope, "the ID of a subscription, a resource group or a resource")
		}
	}
}
