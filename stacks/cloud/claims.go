package cloud

import (
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/spec"
)

// Claim is a cluster's hold on a name in the cloud. One cluster may own a name, and any number borrow it.
type Claim struct {
	Key      string `json:"key"`
	Borrowed bool   `json:"borrowed,omitempty"`
	// Field is the part of the spec that makes the claim.
	Field string `json:"-"`
}

// Claims lists the names that a spec owns.
func (s Spec) Claims() []Claim {
	return slices.Concat(s.Cloud.Claims(s), s.hubNameClaims(), s.adoptionClaims())
}

// InfraIDClaim is the claim on the infraId, which is unique within an account and a region.
func (s Spec) InfraIDClaim() Claim {
	home := s.Accesses()[spec.ForCluster]
	return Claim{Key: "infraId " + s.InfraID + " in " + home.Account + " " + home.Region, Field: "spec.infraId"}
}

// hubNameClaims keep two clusters from registering under one name, with which they would share the hub's permissions.
func (s Spec) hubNameClaims() (claims []Claim) {
	claim := func(hub string) {
		claims = append(claims, Claim{
			Key:   "ManagedCluster " + s.Hub.ManagedClusterName + " on " + hub,
			Field: "spec.hub.managedClusterName",
		})
	}
	if s.Uses(spec.ForHub) {
		claim(s.Hub.ClusterARN)
	}
	if s.bindsOnHub() {
		claim("context " + s.Hub.Context)
	}
	return claims
}

// Claim returns the key under which another cluster would own the resource's name. Most kinds have no such key.
func (r Resource) Claim() (string, bool) {
	claim := r.Kind().Claim
	if claim == nil {
		return "", false
	}
	key := claim(r)
	return key, key != ""
}

// Remedy says what to do when another cluster owns the name.
func (c Claim) Remedy() string {
	if c.Field == "spec.identity.issuerUrl" {
		return "borrow it with spec.identity.providerArn, or use another issuer"
	}
	if strings.HasPrefix(c.Field, "spec.identity.additionalIssuers") {
		return "write its ARN in place of the issuer to borrow it, or use another issuer"
	}
	if strings.HasPrefix(c.Field, spec.AdoptField) {
		return "borrow it in place of adopting it, or first delete that cluster with retain=true"
	}
	return "use another name, or delete that cluster first"
}
