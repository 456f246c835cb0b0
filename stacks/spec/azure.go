package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/plan/topology"
)

// AzurePluginVersion is the version of Pulumi's azure-native provider that every stack asks for.
const AzurePluginVersion = "2.92.3"

// Azure places a cluster in an Azure subscription.
type Azure struct {
	Location      string `json:"location" doc:"Immutable."`
	Subscription  string `json:"subscription" doc:"Immutable."`
	ResourceGroup string `json:"resourceGroup,omitempty" doc:"A group to borrow. Without it berth makes one. Immutable."`
	Environment   string `json:"environment,omitempty" enum:"public,usgovernment,china" doc:"Immutable. Default: public."`
	Tenant        string `json:"tenant,omitempty" doc:"With clientId, which of the server's identities to use."`
	ClientID      string `json:"clientId,omitempty"`
}

// Assignment gives an Azure identity a role.
type Assignment struct {
	RoleDefinitionID string `json:"roleDefinitionId" doc:"A role's GUID, or its whole ID."`
	Scope            string `json:"scope,omitempty" doc:"Default: the cluster's resource group."`
}

func (a Assignment) key() string {
	return strings.ToLower(arm.ID(a.RoleDefinitionID).Name() + " " + a.Scope)
}

// Cloud is "aws" or "azure".
func (s Spec) Cloud() string {
	if s.Azure != nil {
		return "azure"
	}
	return "aws"
}

// OnAzure reports whether a type token is one of Azure's.
func OnAzure(typ string) bool { return strings.HasPrefix(typ, "azure-native:") }

// defaultAzure sets the defaults that differ from AWS's, and spells what Azure takes in any case in one way.
func (s *Spec) defaultAzure() {
	a, link := s.Azure, &s.PrivateLink
	a.Location, a.Environment = strings.ReplaceAll(a.Location, " ", ""), cmp.Or(a.Environment, "public")
	for _, text := range []*string{&a.Location, &a.Subscription, &a.Tenant, &a.ClientID, &link.Subscription} {
		*text = strings.ToLower(*text)
	}
	for i, subscription := range link.AllowedPrincipals {
		link.AllowedPrincipals[i] = strings.ToLower(subscription)
	}
	link.Subscription = cmp.Or(link.Subscription, a.Subscription)
	s.Network.Egress = cmp.Or(s.Network.Egress, topology.Single)
	const router = "private-router"
	if len(link.Services) == 0 {
		link.Services = []Service{{Name: router}}
	}
	if only := &link.Services[0]; len(link.Services) == 1 && only.Name == router && len(only.Records) == 0 {
		only.Records = []string{"api", "*.apps"}
	}
	if len(s.Identity.Audiences) == 0 {
		s.Identity.Audiences = []string{policy.AzureAudience}
	}
	if s.Hub != nil {
		s.Hub.Driver = cmp.Or(s.Hub.Driver, DriverCSR)
	}
}

func (s Spec) azureAccesses() Accesses {
	a := s.Azure
	access := Access{Account: a.Subscription, Region: a.Location, Environment: a.Environment, Tenant: a.Tenant, ClientID: a.ClientID}
	accesses := Accesses{ForCluster: access}
	if access.Account = s.PrivateLink.Subscription; access.Account != a.Subscription {
		accesses[ForServices] = access
	}
	return accesses
}

// Needed lists the resource groups and the security group that a defaulted spec for Azure borrows.
func (s Spec) Needed() []Claim {
	var needed []Claim
	add := func(id arm.ID, field string) {
		needed = append(needed, Claim{Key: strings.ToLower(string(id)), Borrowed: true, Field: field})
	}
	if name := s.Azure.ResourceGroup; name != "" {
		add(arm.Group(s.Azure.Subscription, name), "spec.azure.resourceGroup")
	}
	if name := s.PrivateLink.ResourceGroup; name != "" && s.Publishes() {
		add(arm.Group(s.PrivateLink.Subscription, name), "spec.privateLink.resourceGroup")
	}
	if id := s.Network.SecurityGroupID; id != "" {
		add(arm.ID(id), "spec.network.securityGroupId")
	}
	return needed
}

func (s Spec) azureClaims() []Claim {
	claims := []Claim{{Key: "infraId " + s.InfraID + " in " + s.Azure.Subscription + " " + s.Azure.Location, Field: "spec.infraId"}}
	if s.hasPreset() && s.Azure.ResourceGroup != "" {
		// Clusters in two locations may share an infraId and a group, but one must not borrow the other's load balancer.
		balancer := arm.Group(s.Azure.Subscription, s.Azure.ResourceGroup).Provided(arm.LoadBalancers, s.InfraID)
		claims = append(claims, Claim{Key: strings.ToLower(string(balancer)), Field: "spec.infraId"})
	}
	return claims
}

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, text) })
}
