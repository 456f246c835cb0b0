package azure

import (
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/cloud"
)

// Claims implements cloud.Specs.
func (Cloud) Claims(s cloud.Spec) []cloud.Claim {
	claims := []cloud.Claim{s.InfraIDClaim()}
	if s.HasPreset() && s.Azure.ResourceGroup != "" {
		// Clusters in two locations may share an infraId and a group, but one must not borrow the other's load balancer.
		balancer := arm.Group(s.Azure.Subscription, s.Azure.ResourceGroup).Provided(arm.LoadBalancers, s.InfraID)
		claims = append(claims, cloud.Claim{Key: strings.ToLower(string(balancer)), Field: "spec.infraId"})
	}
	return claims
}

// Borrows implements cloud.Specs.
func (Cloud) Borrows(s cloud.Spec) []cloud.Claim {
	return append(cluster{s}.needed(), s.BorrowedByID()...)
}

// needed lists the resource groups and the security group that the spec borrows.
func (s cluster) needed() []cloud.Claim {
	var needed []cloud.Claim
	add := func(id arm.ID, field string) {
		needed = append(needed, cloud.Claim{Key: strings.ToLower(string(id)), Borrowed: true, Field: field})
	}
	if name := s.Azure.ResourceGroup; name != "" {
		add(arm.Group(s.Azure.Subscription, name), "spec.azure.resourceGroup")
	}
	if name := s.PrivateLink.ResourceGroup; name != "" && s.Publishes() {
		add(arm.Group(s.PrivateLink.Subscription, name), "spec.privateLink.resourceGroup")
	}
	if id := s.Network.SecurityGroupID; id != "" {
		add(arm.ID(id), "spec.network.securityGroupId")
	}
	return needed
}

// ClaimKey implements cloud.Specs. A frontend stands for its load balancer.
func (Cloud) ClaimKey(id string) string {
	key := strings.ToLower(id)
	if strings.Contains(key, "/frontendipconfigurations/") {
		return string(arm.ID(key).Parent())
	}
	return key
}
