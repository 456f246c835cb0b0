// Package access says who may do what: roles, and the limits of a confined caller. It is pure.
package access

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/berth-infra/berth/stacks/spec"
)

// Role is what a caller may ask for. Each includes those before it.
type Role string

// The roles.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Admin    Role = "admin"
)

var roles = []Role{Viewer, Operator, Admin}

// Includes reports whether r may do all that other may. An unknown role includes none, and none includes it.
func (r Role) Includes(other Role) bool {
	return slices.Contains(roles, other) && slices.Index(roles, r) >= slices.Index(roles, other)
}

// Grant is a role and its limits. A list that is absent sets no limit, and one that is empty allows nothing.
type Grant struct {
	Role   Role              `json:"role" enum:"viewer,operator,admin"`
	Labels map[string]string `json:"labels,omitempty" doc:"Only clusters with all these labels can be seen or made."`

	Accounts      []string `json:"accounts,omitzero" required:"false" doc:"The AWS accounts that a spec may name. With subscriptions alone, none."`
	Subscriptions []string `json:"subscriptions,omitzero" required:"false" doc:"The Azure subscriptions that a spec may name. With accounts alone, none."`
	ClientIDs     []string `json:"clientIds,omitzero" required:"false" doc:"The server's Azure identities that a spec may choose."`
	Contexts      []string `json:"contexts,omitzero" required:"false" doc:"Kubernetes contexts."`
	Issuers       []string `json:"issuers,omitzero" required:"false" doc:"Issuer URLs. One that ends in /* stands for all beneath it. Also the thumbprints that a spec may name."`
	Policies      []string `json:"policies,omitzero" required:"false" doc:"Managed policies' ARNs, Azure roles' GUIDs, and the words inline and hypershift."`

	PermissionsBoundary string `json:"permissionsBoundary,omitempty" doc:"A spec with IAM roles must set this boundary."`
}

// Caller is whoever sent a request.
type Caller struct {
	Name string `json:"name"`
	Grant
}

// TokenRequest asks for a named token.
type TokenRequest struct {
	Caller
	ExpiresIn string `json:"expiresIn,omitempty" doc:"A duration such as 720h. Without it the token lasts until it is revoked."`
}

// Token is a named token.
type Token struct {
	Caller
	CreatedBy string     `json:"createdBy"`
	CreatedAt time.Time  `json:"createdAt"`
	ExpiresAt *time.Time `json:"expiresAt,omitempty"`
	// SuspendedAt is set from when the database is found to be from a backup until an admin confirms the token.
	SuspendedAt *time.Time `json:"suspendedAt,omitempty" doc:"The token does not work until an admin confirms it, because the database was restored."`
	Secret      string     `json:"token,omitempty" doc:"Shown once, when the token is made."`
}

// Record is a request that changed something.
type Record struct {
	ID   string    `json:"id" doc:"The request's X-Request-Id."`
	Time time.Time `json:"time"`
	By   string    `json:"by"`
	// Request is the method, path and query.
	Request    string `json:"request"`
	Cluster    string `json:"cluster,omitempty"`
	Generation int64  `json:"generation,omitempty" doc:"The cluster's, afterwards."`
}

// Selective reports whether some clusters are hidden from the caller.
func (g Grant) Selective() bool { return len(g.Labels) > 0 }

// Sees reports whether a cluster with these labels exists for the caller.
func (g Grant) Sees(labels map[string]string) bool {
	for key, want := range g.Labels {
		if got, ok := labels[key]; !ok || got != want {
			return false
		}
	}
	return true
}

var (
	accountForm    = regexp.MustCompile(`^\d{12}$`)
	guidForm       = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	policyForm     = regexp.MustCompile(`^arn:[\w-]+:iam::(aws|\d{12}):policy/[^*]+$`)
	issuerForm     = regexp.MustCompile(`^https://[^*\s]+(/\*)?$`)
	thumbprintForm = regexp.MustCompile(`^(?i)[0-9a-f]{40}$`)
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
	require(g.Role.Includes(Viewer), "role", "is not a role; use viewer, operator or admin")
	limited := g.Selective() || g.PermissionsBoundary != "" ||
		slices.ContainsFunc([][]string{g.Accounts, g.Subscriptions, g.ClientIDs, g.Contexts, g.Issuers, g.Policies}, func(l []string) bool { return l != nil })
	require(g.Role != Admin || !limited, "role", "is admin, which can make tokens and so cannot be confined; use operator, or set no limit")
	require(all(g.Accounts, accountForm.MatchString), "accounts", "holds something that is not an account; give 12 digits for each")
	require(all(g.Subscriptions, guidForm.MatchString), "subscriptions", "holds something that is not a subscription; give each one's GUID")
	require(all(g.ClientIDs, guidForm.MatchString), "clientIds", "holds something that is not a client ID; give each one's GUID")
	require(all(g.Issuers, func(issuer string) bool { return issuerForm.MatchString(issuer) || thumbprintForm.MatchString(issuer) }),
		"issuers", "holds something that is not an issuer; give https:// URLs, with a * only as a last /*, or thumbprints of 40 hexadecimal digits")
	require(all(g.Policies, func(p string) bool {
		return p == InlinePolicies || p == spec.PresetHyperShift || policyForm.MatchString(p) || guidForm.MatchString(p)
	}), "policies", "holds something that is not a policy; give managed policies' ARNs, Azure roles' GUIDs, inline or hypershift")
	require(g.PermissionsBoundary == "" || policyForm.MatchString(g.PermissionsBoundary), "permissionsBoundary", "is not a managed policy; give its ARN")
	return faults
}

// Check returns what is wrong with a request for a token, and how long that is to last, or 0 for ever.
func (r TokenRequest) Check() (life time.Duration, faults spec.Faults) {
	faults = r.Grant.Check("")
	if !tokenName.MatchString(r.Name) || slices.Contains(reservedName, r.Name) {
		faults = append(faults, spec.Fault{Field: "name", Message: "must be up to 63 lower-case letters, digits, dots and dashes, and none of " + strings.Join(reservedName, ", ")})
	}
	life, err := time.ParseDuration(r.ExpiresIn)
	if r.ExpiresIn != "" && (err != nil || life <= 0) {
		faults = append(faults, spec.Fault{Field: "expiresIn", Message: "is not a positive duration; write one such as 720h"})
	}
	return life, faults
}
