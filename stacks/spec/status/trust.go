package status

import "time"

// Trust is who can get into what, as the last successful up left it, with what berth has since found in the cloud.
type Trust struct {
	IssuerURL           string        `json:"issuerUrl,omitempty"`
	AdditionalIssuers   []string      `json:"additionalIssuers,omitempty" doc:"Their tokens are let in as those of issuerUrl are."`
	Thumbprints         []string      `json:"thumbprints,omitempty" doc:"Those of the OIDC provider, if berth sets them. Forty times f is a placeholder that matches no certificate."`
	PermissionsBoundary string        `json:"permissionsBoundary,omitempty"`
	Roles               []TrustedRole `json:"roles"`
	Links               []TrustedLink `json:"links"`
	UnfinishedRoles     []TrustedRole `json:"unfinishedRoles,omitempty" doc:"What changes that have not finished may have made of roles."`
	UnfinishedLinks     []TrustedLink `json:"unfinishedLinks,omitempty" doc:"The same for private links."`
	InboundRules        []string      `json:"inboundRules,omitempty" doc:"Others' rules in the cluster's own security group that let traffic in, as the last drift check saw them."`
	Drift               []Drift       `json:"drift,omitempty" doc:"The cluster's drift that bears on access."`
	CheckedAt           *time.Time    `json:"checkedAt,omitempty" doc:"When the cloud was last compared with this. Absent while that is unknown."`
}

// ClusterTrust is one cluster's part in the trust of the fleet.
type ClusterTrust struct {
	Cluster string `json:"cluster"`
	Trust
}

// TrustedRole is an IAM role or an Azure identity.
type TrustedRole struct {
	Name    string   `json:"name"`
	Trusts  []string `json:"trusts" doc:"Service accounts as namespace/name, AWS services, and roles."`
	Permits []string `json:"permits" doc:"Managed policies, Azure roles with their scopes, and a note of any inline policy."`
	Changed []string `json:"changed,omitempty" doc:"The role's properties, other than tags, that the cloud has otherwise. It may then trust anyone."`
}

// TrustedLink is a PrivateLink chain.
type TrustedLink struct {
	Name            string   `json:"name"`
	Port            int      `json:"port"`
	ServiceAccount  string   `json:"serviceSide,omitempty" doc:"The account or subscription of the service, unless that is someone else's."`
	EndpointAccount string   `json:"endpointSide"`
	Principals      []string `json:"principals,omitempty" doc:"Who may connect an endpoint to the service."`
	CIDRs           []string `json:"cidrs,omitempty" doc:"Who may reach the endpoint."`
}
