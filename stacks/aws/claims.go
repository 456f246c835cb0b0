package aws

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Claims implements cloud.Specs.
func (Cloud) Claims(defaulted cloud.Spec) []cloud.Claim {
	s := cluster{defaulted}
	claims := []cloud.Claim{s.InfraIDClaim()}
	if s.Identity.IssuerURL != "" && s.Identity.ProviderARN == "" {
		claims = append(claims, cloud.Claim{Key: s.tokens().ProviderARN, Field: "spec.identity.issuerUrl"})
	}
	for _, role := range s.roles() {
		field := "spec.identity.roles"
		if role.Key == cloud.ManagedRoleKey {
			field = "spec.hub.managedClusterArn"
		}
		claims = append(claims, cloud.Claim{Key: strings.ToLower(s.account().Role(role.Name)), Field: field})
	}
	return claims
}

func claimByID(resource cloud.Resource) string { return resource.ID }

// claimByARN is in lower case, since IAM's names have no letter case.
func claimByARN(resource cloud.Resource) string { return strings.ToLower(resource.ARN) }

// Borrows implements cloud.Specs. A load balancer's name means something only with its account and region.
func (Cloud) Borrows(s cloud.Spec) []cloud.Claim {
	claims := s.BorrowedByID()
	side := s.Accesses().For(spec.ForServices)
	for i, claim := range claims {
		if strings.HasSuffix(claim.Field, ".loadBalancer") && !strings.HasPrefix(claim.Key, "arn:") {
			claims[i].Key = balancerByName(side.Account, side.Region, claim.Key)
		}
	}
	return claims
}

// ClaimKey implements cloud.Specs.
func (Cloud) ClaimKey(id string) string { return strings.ToLower(id) }

// balancerAlias is the handle under which a spec borrows a load balancer by its name.
func balancerAlias(resource cloud.Resource) string {
	parsed, err := arn.Parse(resource.ID)
	if err != nil {
		return ""
	}
	return balancerByName(parsed.AccountID, parsed.Region, policy.LoadBalancerName(resource.ID))
}

func balancerByName(account, region, name string) string {
	return "load balancer " + name + " in " + account + " " + region
}

// Borrowed implements cloud.Resolver.
func (Cloud) Borrowed(r *spec.Resolved) []status.Resource {
	var list cloud.BorrowedList
	list.Add(TypeVPC, cloud.NetworkName.VPC(), r.Network.NetworkID)
	list.Add(TypeGateway, cloud.NetworkName.Of("igw"), r.Network.GatewayID)
	for _, subnet := range r.Network.Subnets {
		list.Add(TypeSubnet, cloud.NetworkName.Subnet(subnet.Key), subnet.ID)
	}
	for _, zone := range r.Zones {
		list.Add(TypeZone, cloud.DNSName.Zone(zone.Key), zone.ID)
	}
	list.Add(TypeZone, cloud.DNSName.Zone("public"), r.PublicZoneID)
	for _, service := range r.Services {
		list.Add(TypeLoadBalancer, cloud.LinkName(service.Name).LoadBalancer(), service.LoadBalancerARN)
		list.Add(TypeEndpointService, cloud.LinkName(service.Name).Service(), service.ServiceName)
	}
	if identity := r.Identity; identity != nil && identity.BorrowedProvider {
		list.Add(TypeOIDCProvider, cloud.TrustName.Provider(identity.Tokens.IssuerURL), identity.Tokens.ProviderARN)
	}
	return list
}
