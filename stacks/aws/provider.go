package aws

import (
	"encoding/json"
	"strings"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// TypeOf implements cloud.Provider. A token has no version.
func (Cloud) TypeOf(token string) string { return token }

type assumeRole struct {
	RoleARN     string `json:"roleArn"`
	ExternalID  string `json:"externalId,omitempty"`
	SessionName string `json:"sessionName"`
}

// AccessOf implements cloud.Provider.
func (Cloud) AccessOf(inputs map[string]any) spec.Access {
	// Some versions of the provider store their nested inputs as JSON text.
	nested := func(name string, target any) {
		if text, ok := inputs[name].(string); ok {
			_ = json.Unmarshal([]byte(text), target) // What cannot be read matches no account, which is safe.
		} else {
			cloud.Reshape(inputs[name], target)
		}
	}
	var role assumeRole
	var accounts []string
	nested("assumeRole", &role)
	nested("allowedAccountIds", &accounts)
	region, _ := inputs["region"].(string)
	return spec.Access{
		Platform:   spec.PlatformAWS,
		Account:    strings.Join(accounts, ","),
		Region:     region,
		RoleARN:    role.RoleARN,
		ExternalID: role.ExternalID,
	}
}

// SetRole implements cloud.Provider.
func (Cloud) SetRole(inputs map[string]any, access spec.Access) {
	delete(inputs, "assumeRole")
	if access.RoleARN != "" {
		var role map[string]any
		cloud.Reshape(assumeRole{RoleARN: access.RoleARN, ExternalID: access.ExternalID, SessionName: SessionName}, &role)
		inputs["assumeRole"] = role
	}
}

// Environment implements cloud.Provider. The provider and the SDK read the same variables.
func (Cloud) Environment(func(string) string) map[string]string { return nil }

// Mentions implements cloud.Provider.
func (Cloud) Mentions(resource cloud.Resource) []string {
	return []string{resource.ID + `"`, resource.ARN + `"`, resource.ServiceName + `"`}
}

// Within implements cloud.Provider. No ID on AWS lies within another.
func (Cloud) Within(id, resource string) bool { return id == resource }
