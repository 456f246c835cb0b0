// Package access says who may do what: roles, and the limits of a confined caller. It is pure.
package access

import (
	"slices"
	"time"
)

// Role is what a caller may ask for.
type Role string

// The roles.
const (
	Viewer   Role = "viewer"
	Planner  Role = "planner"
	Auditor  Role = "auditor"
	Operator Role = "operator"
	Admin    Role = "admin"
)

// included lists the roles that each role may act as.
var included = map[Role][]Role{
	Viewer:   {Viewer},
	Planner:  {Viewer, Planner},
	Auditor:  {Viewer, Auditor},
	Operator: {Viewer, Planner, Operator},
	Admin:    {Viewer, Planner, Auditor, Operator, Admin},
}

// Includes reports whether r may do all that other may. An unknown role includes no role, and no role includes it.
func (r Role) Includes(other Role) bool { return slices.Contains(included[r], other) }

// Grant is a role and its limits. A list that is absent sets no limit, and a list that is empty allows nothing.
// AllowsPool has the one exception.
type Grant struct {
	Role   Role              `json:"role" enum:"viewer,planner,auditor,operator,admin"`
	Labels map[string]string `json:"labels,omitempty" doc:"Only clusters with all these labels can be seen or made."`

	Accounts      []string `json:"accounts,omitzero" required:"false" doc:"The AWS and IBM Cloud accounts that a spec may name. With subscriptions alone, none."`
	Subscriptions []string `json:"subscriptions,omitzero" required:"false" doc:"The Azure subscriptions that a spec may name. With accounts alone, none."`
	ClientIDs     []string `json:"clientIds,omitzero" required:"false" doc:"The server's Azure identities, and the IBM Cloud trusted profiles, that a spec may choose."`
	Contexts      []string `json:"contexts,omitzero" required:"false" doc:"Kubernetes contexts."`
	Issuers       []string `json:"issuers,omitzero" required:"false" doc:"Issuer URLs. One that ends in /* stands for all beneath it. Also the thumbprints that a spec may name, and the ARNs of the EKS clusters for Pod Identity."`
	Policies      []string `json:"policies,omitzero" required:"false" doc:"The ARNs of managed policies and of flow logs' buckets, Azure roles' GUIDs or built-in names, and the words inline, hypershift, eks and aks."`
	Pools         []string `json:"pools,omitzero" required:"false" doc:"The address pools from which new networks must take their ranges. Without this list, a grant with any other limit may use no pool."`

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

// Record is a request that changed something, or that its caller was not allowed to make.
type Record struct {
	ID   string    `json:"id" doc:"The request's X-Request-Id."`
	Time time.Time `json:"time"`
	By   string    `json:"by"`
	// Request is the method, path and query.
	Request    string `json:"request"`
	Cluster    string `json:"cluster,omitempty"`
	Generation int64  `json:"generation,omitempty" doc:"The cluster's, afterwards."`
	Message    string `json:"message,omitempty" doc:"What the caller said of the request."`
	Refused    string `json:"refused,omitempty" doc:"Why the caller's role or confinement did not allow it."`
}

// Selective reports whether some clusters are hidden from the caller.
func (g Grant) Selective() bool { return len(g.Labels) > 0 }

// AllowsPool reports whether the caller may see an address pool, and take ranges from it. A pool is used up by
// those who share it, so a confined caller has only the pools that were granted by name.
func (g Grant) AllowsPool(name string) bool { return !g.Confined() || slices.Contains(g.Pools, name) }

// Sees reports whether a cluster with these labels exists for the caller.
func (g Grant) Sees(labels map[string]string) bool {
	for key, want := range g.Labels {
		if got, ok := labels[key]; !ok || got != want {
			return false
		}
	}
	return true
}
