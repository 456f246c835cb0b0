package spec

import "strings"

// Claim is a cluster's hold on a name in the cloud. One cluster may own a name, and any number borrow it.
type Claim struct {
	Key      string `json:"key"`
	Borrowed bool   `json:"borrowed,omitempty"`
	// Field is the part of the spec that makes the claim.
	Field string `json:"-"`
}

// Claims lists the names that a defaulted spec owns.
func (s Spec) Claims() []Claim {
	if s.Azure != nil {
		return append(s.azureClaims(), s.hubClaims()...)
	}
	claims := []Claim{{Key: "infraId " + s.InfraID + " in " + s.AWS.Account + " " + s.AWS.Region, Field: "spec.infraId"}}
	if s.Identity.IssuerURL != "" && s.Identity.ProviderARN == "" {
		claims = append(claims, Claim{Key: s.tokens().ProviderARN, Field: "spec.identity.issuerUrl"})
	}
	for _, role := range s.roles() {
		field := "spec.identity.roles"
		if role.Key == ManagedRoleKey {
			field = "spec.hub.managedClusterArn"
		}
		claims = append(claims, Claim{Key: strings.ToLower(s.account().Role(role.Name)), Field: field})
	}
	return append(claims, s.hubClaims()...)
}

// hubClaims keep two clusters from one name, under which they would share the hub's permissions.
func (s Spec) hubClaims() (claims []Claim) {
	claim := func(hub string) {
		claims = append(claims, Claim{Key: "ManagedCluster " + s.Hub.ManagedClusterName + " on " + hub, Field: "spec.hub.managedClusterName"})
	}
	if s.Azure == nil && s.Uses(ForHub) {
		claim(s.Hub.ClusterARN)
	}
	if s.bindsOnHub() {
		claim("context " + s.Hub.Context)
	}
	return claims
}

// Claim is the key under which another cluster would own this resource's name, if it could.
func (s Standing) Claim() (string, bool) {
	switch s.Type {
	case TypeVPC, TypeOIDCProvider:
		return s.ID, true
	case TypeRole:
		return strings.ToLower(s.ARN), s.ARN != ""
	}
	return "", false
}

// Remedy says what to do when another cluster owns the name.
func (c Claim) Remedy() string {
	if strings.Contains(c.Key, ":oidc-provider/") {
		return "borrow it with spec.identity.providerArn, or use another issuer"
	}
	return "use another name, or delete that cluster first"
}
