package access

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/spec"
)

var (
	accountForm    = regexp.MustCompile(`^(\d{12}|(?i:[0-9a-f]{32}))$`)
	guidForm       = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	identityForm   = regexp.MustCompile(`^(Profile-)?(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	policyForm     = regexp.MustCompile(`^arn:[\w-]+:iam::(aws|\d{12}):policy/[^*]+$`)
	issuerForm     = regexp.MustCompile(`^https://[^*\s]+(/\*)?$`)
	thumbprintForm = regexp.MustCompile(`^(?i)[0-9a-f]{40}$`)
	poolName       = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`)
	bucketForm     = regexp.MustCompile(`^arn:[a-z-]+:s3:::[a-z0-9.-]+$`)
	clusterForm    = regexp.MustCompile(`^arn:[a-z-]+:eks:[a-z0-9-]+:\d{12}:cluster/([\w-]+\*?|\*)$`)
	tokenName      = regexp.MustCompile(`^[a-z0-9]([-._a-z0-9]{0,61}[a-z0-9])?$`)
	reservedName   = []string{"admin", "berth", "local"}
)

// Check returns what is wrong with a grant. Each field's path begins with prefix.
func (g Grant) Check(prefix string) (faults spec.Faults) {
	require := func(ok bool, field, message string) {
		if !ok {
			faults = append(faults, spec.Fault{Field: prefix + field, Message: message})
		}
	}
	all := func(list []string, ok func(string) bool) bool {
		return !slices.ContainsFunc(list, func(item string) bool { return !ok(item) })
	}
	require(g.Role.Includes(Viewer), "role", "is not a role; use viewer, planner, auditor, operator or admin")
	require(g.Role != Admin || !g.Confined(), "role",
		"is admin, which can make tokens and so cannot be confined; use operator, or set no limit")
	require(all(g.Accounts, accountForm.MatchString), "accounts",
		"holds something that is not an account; give 12 digits for each on AWS, and 32 hexadecimal digits on IBM Cloud")
	require(all(g.Subscriptions, guidForm.MatchString), "subscriptions", "holds something that is not a subscription; give each one's GUID")
	require(all(g.ClientIDs, identityForm.MatchString), "clientIds",
		"holds something that is not a client ID; give each one's GUID, or a trusted profile's ID")
	require(all(g.Issuers, isIssuerEntry),
		"issuers",
		"holds something that is not an issuer; give https:// URLs, with a * only as a last /*, EKS clusters' ARNs, or thumbprints of 40 hexadecimal digits")
	require(all(g.Policies, isPolicyEntry),
		"policies", "holds something that is not a policy; give the ARNs of managed policies or buckets, Azure roles' GUIDs or built-in names, inline, or the name of a preset")
	require(all(g.Pools, poolName.MatchString), "pools", "holds something that is not the name of a pool; give each name in full, in lower case")
	require(g.PermissionsBoundary == "" || policyForm.MatchString(g.PermissionsBoundary),
		"permissionsBoundary", "is not a managed policy; give its ARN")
	return faults
}

// Confined reports whether the grant sets any limit.
func (g Grant) Confined() bool {
	if g.Selective() || g.PermissionsBoundary != "" {
		return true
	}
	lists := [][]string{g.Accounts, g.Subscriptions, g.ClientIDs, g.Contexts, g.Issuers, g.Policies, g.Pools}
	return slices.ContainsFunc(lists, func(list []string) bool { return list != nil })
}

func isIssuerEntry(entry string) bool {
	return issuerForm.MatchString(entry) || clusterForm.MatchString(entry) || IsThumbprint(entry)
}

func isPolicyEntry(entry string) bool {
	words := []string{InlinePolicies, spec.PresetHyperShift, spec.PresetEKS, spec.PresetAKS}
	return slices.Contains(words, entry) || policyForm.MatchString(entry) || bucketForm.MatchString(entry) ||
		guidForm.MatchString(entry) || arm.RoleGUID(entry) != ""
}

// Check returns what is wrong with a request for a token, and how long the token is to last, or 0 for ever.
func (r TokenRequest) Check() (life time.Duration, faults spec.Faults) {
	faults = r.Grant.Check("")
	if !tokenName.MatchString(r.Name) || slices.Contains(reservedName, r.Name) {
		faults = append(faults, spec.Fault{
			Field:   "name",
			Message: "must be up to 63 lower-case letters, digits, dots and dashes, and none of " + strings.Join(reservedName, ", "),
		})
	}
	life, err := time.ParseDuration(r.ExpiresIn)
	if r.ExpiresIn != "" && (err != nil || life <= 0) {
		faults = append(faults, spec.Fault{Field: "expiresIn", Message: "is not a positive duration; write one such as 720h"})
	}
	return life, faults
}
