package azure

import (
	"path"
	"regexp"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

var apiVersion = regexp.MustCompile(`^(azure-native:\w+)/v\d{8}:`)

// TypeOf implements cloud.Provider. A token may also name the version of the API.
func (Cloud) TypeOf(token string) string { return apiVersion.ReplaceAllString(token, "$1:") }

// AccessOf implements cloud.Provider.
func (Cloud) AccessOf(inputs map[string]any) spec.Access {
	var provider struct{ SubscriptionID, Location, Environment, TenantID, ClientID string }
	cloud.Reshape(inputs, &provider)
	return spec.Access{
		Platform:    spec.PlatformAzure,
		Account:     provider.SubscriptionID,
		Region:      provider.Location,
		Environment: provider.Environment,
		Tenant:      provider.TenantID,
		ClientID:    provider.ClientID,
	}
}

// SetRole implements cloud.Provider.
func (Cloud) SetRole(inputs map[string]any, access spec.Access) {
	delete(inputs, "tenantId")
	delete(inputs, "clientId")
	if access.ClientID != "" {
		inputs["tenantId"] = access.Tenant
		inputs["clientId"] = access.ClientID
	}
}

// Environment implements cloud.Provider.
func (Cloud) Environment(getenv func(string) string) map[string]string {
	return WorkloadIdentity(getenv)
}

// Mentions implements cloud.Provider. A parent is given by its name, and a load balancer by the ID of one of its parts.
func (Cloud) Mentions(resource cloud.Resource) []string {
	return []string{resource.ID + `"`, resource.ServiceName + `"`, path.Base(resource.ID) + `"`, resource.ID + "/"}
}

// Within implements cloud.Provider.
func (Cloud) Within(id, resource string) bool {
	return arm.ID(id).Within(arm.ID(resource))
}
