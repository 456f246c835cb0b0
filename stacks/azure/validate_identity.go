package azure

import (
	"net/url"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/internal/fieldpath"
	"github.com/berth-infra/berth/stacks/spec"
)

func (v validator) identity(path string) {
	id := v.Identity
	// Unlike IAM, Entra compares the issuer as it is, and AKS's own ends in a slash.
	parsed, err := url.Parse(id.IssuerURL)
	if id.IssuerURL != "" && (err != nil || !strings.HasPrefix(id.IssuerURL, "https://") || !cloud.IsDomain(parsed.Hostname()) || parsed.User != nil ||
		strings.ContainsAny(id.IssuerURL, "?# ") || strings.Contains(id.IssuerURL, "/.well-known/") || len(id.IssuerURL) > maxAzureIssuer) {
		v.Add(path+".issuerUrl", "%q is not a plain https URL with a lower-case host; give the exact iss of the cluster's tokens", id.IssuerURL)
	}
	taken, audiences := map[string]bool{}, id.Audiences
	if id.Preset != "" && cloud.OneOf(v.Validator, path+".preset", id.Preset, spec.PresetHyperShift) {
		audiences = slices.DeleteFunc(slices.Clone(audiences), func(a string) bool { return a == policy.HyperShiftAudience })
	}
	v.Each(path+".audiences", audiences, 1, v.Audience)
	v.AtMost(path+".roles", len(id.Roles), cloud.MaxItems)
	for i, role := range id.Roles[:min(len(id.Roles), cloud.MaxItems)] {
		at := fieldpath.Item(path+".roles", i)
		if v.PresetKey(role.Name) != "" {
			v.Addition(at, role, taken, "assignments")
			v.assignments(at+".assignments", role.Assignments)
			continue
		}
		if v.Match(at+".name", role.Name, identityName, "up to 63 letters, digits, _ and -") && taken[strings.ToLower(role.Name)] {
			v.Add(at+".name", "%q is taken by another role, and Azure ignores letter case; use another", role.Name)
		}
		taken[strings.ToLower(role.Name)] = true
		if len(role.ServiceAccounts) == 0 {
			v.Add(at, "trusts nobody; give serviceAccounts")
		}
		v.Each(at+".serviceAccounts", role.ServiceAccounts, maxCredentials, v.ServiceAccount)
		v.assignments(at+".assignments", role.Assignments)
	}
}

func (v validator) assignments(path string, list []spec.Assignment) {
	v.AtMost(path, len(list), cloud.MaxItems)
	seen := map[string]bool{}
	for i, a := range list[:min(len(list), cloud.MaxItems)] {
		at := fieldpath.Item(path, i)
		if v.Match(at+".roleDefinitionId", a.RoleDefinitionID, roleDefinition, "a role's GUID or whole ID, not its name") {
			v.Once(seen, at, strings.TrimSpace(cloud.AssignmentKey(a)))
		}
		if a.Scope != "" {
			v.Match(at+".scope", a.Scope, azureScope, "the ID of a subscription, a resource group or a resource")
		}
	}
}
