package azure

import (
	"regexp"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/internal/fieldpath"
	"github.com/berth-infra/berth/stacks/spec"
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
	guid              = regexp.MustCompile(`^` + guidPattern + `$`)
	locationName      = regexp.MustCompile(`^[a-z][a-z0-9]{2,39}$`)
	groupName         = regexp.MustCompile(`^` + groupPattern + `$`)
	azureName         = regexp.MustCompile(`^[A-Za-z0-9]([\w.-]{0,78}\w)?$`)
	identityName      = regexp.MustCompile(`^[A-Za-z0-9][\w-]{0,62}$`)
	wholeIdentityName = regexp.MustCompile(`^[A-Za-z0-9][\w-]{2,127}$`)
	delegatedService  = regexp.MustCompile(`^[A-Za-z]\w{0,63}(\.\w{1,64}){1,3}(/\w{1,64}){1,3}$`)
	azureID           = regexp.MustCompile(`(?i)^/subscriptions/` + guidPattern + `/resourceGroups/` + groupPattern + `/providers/[\w.]+(/\w+/` + namePattern + `)+$`)
	azureScope        = regexp.MustCompile(`(?i)^/subscriptions/` + guidPattern + `(/resourceGroups/` + groupPattern + `(/providers/[\w.]+(/\w+/[^/\s?#%\\]*[^/\s?#%\\.])+)?)?$`)
	roleDefinition    = regexp.MustCompile(`(?i)^((/subscriptions/` + guidPattern + `)?/providers/Microsoft\.Authorization/roleDefinitions/)?` + guidPattern + `$`)
	serviceAlias      = regexp.MustCompile(`(?i)^[\w.-]+\.` + guidPattern + `\.[a-z0-9]+\.azure\.privatelinkservice$`)
)

const wantGUID = "a GUID such as 00000000-0000-0000-0000-000000000001"

// validator checks a spec for Azure.
type validator struct{ *cloud.Validator }

// Validate implements cloud.Specs.
func (Cloud) Validate(shared *cloud.Validator) {
	v := validator{shared}
	v.block()
	v.adopt()
	v.CheckNetwork(cloud.NetworkRules{
		Largest:  8,
		Smallest: 29,
		Reserved: []string{"168.63.129.16/32", "255.255.255.255/32"},
		Egress:   []topology.Egress{topology.Single, topology.None},
		ID:       func(path, id string) { v.ownID(path, id, arm.Networks) },
		Subnet:   v.subnet,
	})
	v.CheckPrivateLink(v.serviceSide, v.source)
	v.CheckDNS(v.zones)
	v.identity("spec.identity")
	v.CheckHub()
}

// OptionalFields implements cloud.Specs.
func (Cloud) OptionalFields(s spec.Spec) []string {
	var fields []string
	note := func(field string, given bool) {
		if given {
			fields = append(fields, "spec."+field)
		}
	}
	note("network.securityGroupId", s.Network.SecurityGroupID != "")
	note("network.secondaryCidrs", len(s.Network.SecondaryCIDRs) > 0)
	note("network.podSubnets", !s.Network.PodSubnets.IsZero())
	for _, list := range s.Network.SubnetLists() {
		for i, entry := range list.Entries {
			at := fieldpath.Item(strings.TrimPrefix(list.Path, "spec."), i)
			note(at+".delegation", entry.Delegation != "")
			note(at+".routeTableId", entry.RouteTableID != "")
		}
	}
	adoptedFields(s, note)
	note("privateLink.subscription", s.PrivateLink.Subscription != "")
	note("privateLink.resourceGroup", s.PrivateLink.ResourceGroup != "")
	for i, service := range s.PrivateLink.Services {
		note(fieldpath.Item("privateLink.services", i)+".natSubnetId", service.NATSubnetID != "")
	}
	for i, role := range s.Identity.Roles {
		note(fieldpath.Item("identity.roles", i)+".assignments", len(role.Assignments) > 0)
	}
	return fields
}

// CheckTags implements cloud.Specs.
func (Cloud) CheckTags(_ spec.Spec, set map[string]string) []tags.Fault {
	return tags.CheckAzure(set)
}

// CheckFleetTags implements cloud.Specs. A fleet on other clouds may have shared tags that Azure would refuse.
func (Cloud) CheckFleetTags(fleet spec.PlatformTags) []tags.Fault {
	return tags.CheckAzure(fleet.Azure)
}

func (v validator) block() {
	const path = "spec.azure"
	block := v.Azure
	v.Match(path+".location", block.Location, locationName, "a location such as eastus")
	if v.Match(path+".subscription", block.Subscription, guid, wantGUID) {
		v.Account = block.Subscription
	}
	v.group(path+".resourceGroup", block.ResourceGroup)
	cloud.OneOf(v.Validator, path+".environment", block.Environment, "public", "usgovernment", "china")
	if block.Tenant+block.ClientID != "" {
		v.Match(path+".tenant", block.Tenant, guid, wantGUID+", beside clientId")
		v.Match(path+".clientId", block.ClientID, guid, wantGUID+", beside tenant")
	}
	if id := v.Network.SecurityGroupID; id != "" {
		v.ownID("spec.network.securityGroupId", id, arm.SecurityGroups)
	}
}

func (v validator) group(path, name string) {
	if name != "" {
		v.Match(path, name, groupName, "a resource group's name, not its ID")
	}
}

// id checks the ID of a resource of a type, or of one of its children.
func (v validator) id(path, text, typ string, child ...string) bool {
	id := arm.ID(text)
	shape := arm.Group(id.Subscription(), id.GroupName())
	example := arm.Group("SUBSCRIPTION", "GROUP").Provided(typ, "NAME")
	if len(child) == 0 {
		shape = shape.Provided(typ, id.Name())
	} else {
		shape = shape.Provided(typ, id.Parent().Name()).Child(child[0], id.Name())
		example = example.Child(child[0], "NAME")
	}
	if !azureID.MatchString(text) || !shape.Is(id) {
		v.Add(path, "%q is not the ID that belongs here; write it like %s", text, example)
		return false
	}
	return true
}

// ownID checks an ID as id does, and that the resource is in the cluster's subscription.
func (v validator) ownID(path, text, typ string, child ...string) {
	if !v.id(path, text, typ, child...) {
		return
	}
	subscription := arm.ID(text).Subscription()
	if v.Account != "" && subscription != v.Account {
		v.Add(path, "is in subscription %s; name one in the cluster's, %s", subscription, v.Account)
	}
}

func (v validator) subnet(path string, entry topology.Entry, seen map[string]bool) {
	switch {
	case entry.ID != "":
		v.Once(seen, path+".id", strings.ToLower(entry.ID))
		v.ownID(path+".id", entry.ID, arm.Networks, "subnets")
	case entry.Name != "":
		v.Once(seen, path+".name", strings.ToLower(entry.Name))
		v.Match(path+".name", entry.Name, azureName, "up to 80 letters, digits and inner _ . -")
	default:
		v.Add(path, "needs an id or a name; give the id of a subnet to borrow, or a name")
	}
	if entry.Delegation != "" {
		v.Match(path+".delegation", entry.Delegation, delegatedService, "a service such as "+aksService)
	}
	if entry.RouteTableID != "" {
		v.ownID(path+".routeTableId", entry.RouteTableID, arm.RouteTables)
	}
	if entry.Zone != "" {
		v.Add(path+".zone", "does not apply on Azure, whose subnets span zones; remove it")
	}
}
