package state

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/berth-infra/berth/stacks/spec"
)

func isProvider(r apitype.ResourceV3) bool {
	return !r.Delete && (r.Type == "pulumi:providers:aws" || r.Type == "pulumi:providers:azure-native")
}

// Accesses returns the accounts and roles of the state's providers, which say where the existing resources are.
func (s *State) Accesses() spec.Accesses {
	accesses := spec.Accesses{}
	for _, r := range s.deployment.Resources {
		if isProvider(r) {
			accesses[spec.Purpose(r.URN.Name())] = accessOf(r.Inputs)
		}
	}
	return accesses
}

type assumeRole struct {
	RoleARN     string `json:"roleArn"`
	ExternalID  string `json:"externalId,omitempty"`
	SessionName string `json:"sessionName"`
}

func accessOf(inputs map[string]any) spec.Access {
	text := func(name string) string {
		value, _ := inputs[name].(string)
		return value
	}
	if subscription := text("subscriptionId"); subscription != "" {
		return spec.Access{Account: subscription, Region: text("location"), Environment: text("environment"), Tenant: text("tenantId"), ClientID: text("clientId")}
	}
	// Some versions of the provider store their nested inputs as JSON text.
	nested := func(name string, target any) {
		if text, ok := inputs[name].(string); ok {
			_ = json.Unmarshal([]byte(text), target) // What cannot be read matches no account, which is safe.
		} else {
			Reshape(inputs[name], target)
		}
	}
	var role assumeRole
	var accounts []string
	nested("assumeRole", &role)
	nested("allowedAccountIds", &accounts)
	return spec.Access{Account: strings.Join(accounts, ","), Region: text("region"), RoleARN: role.RoleARN, ExternalID: role.ExternalID}
}

// UseRoles points the state's providers at the current roles, since a refresh and a destroy use the stored providers
// and not the program. A provider is never moved to another account or region.
func (s *State) UseRoles(current spec.Accesses) {
	updated := s.Accesses().WithRoles(current)
	for i := range s.deployment.Resources {
		r := &s.deployment.Resources[i]
		now := updated[spec.Purpose(r.URN.Name())]
		if !isProvider(*r) || now == accessOf(r.Inputs) {
			continue
		}
		for _, name := range []string{"assumeRole", "tenantId", "clientId"} {
			delete(r.Inputs, name)
		}
		if now.ClientID != "" {
			r.Inputs["tenantId"] = now.Tenant
			r.Inputs["clientId"] = now.ClientID
		}
		if now.RoleARN != "" {
			var role map[string]any
			Reshape(assumeRole{RoleARN: now.RoleARN, ExternalID: now.ExternalID, SessionName: spec.SessionName}, &role)
			r.Inputs["assumeRole"] = role
		}
		r.Outputs = maps.Clone(r.Inputs)
		s.Edited = true
	}
}
