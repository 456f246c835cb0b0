package status

// Trust is who can get into what, as the last successful up left it.
type Trust struct {
	IssuerURL           string        `json:"issuerUrl,omitempty"`
	Thumbprints         []string      `json:"thumbprints,omitempty" doc:"Those of the OIDC provider, if berth sets them. Forty times f is a placeholder that matches no certificate."`
	PermissionsBoundary string        `json:"permissionsBoundary,omitempty"`
	Roles               []TrustedRole `json:"roles"`
	Links               []TrustedLink `json:"links"`
}

// TrustedRole is an IAM role or an Azure identity.
type TrustedRole struct {
	Name    string   `json:"name"`
	Trusts  []string `json:"trusts" doc:"Service accounts as namespace/name, AWS services, and roles."`
	Permits []string `json:"permits" doc:"Managed policies, Azure roles with their scopes, and a note of any inline policy."`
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
