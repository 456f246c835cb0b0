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
	if name := s.Network.ClusterName; name != s.InfraID {
		// It shares its key with an infraId, which is the name of a cluster that gives none.
		named := s.Spec
		named.InfraID = name
		claims = append(claims, cloud.Claim{Key: named.InfraIDClaim().Key, Field: "spec.network.clusterName"})
	}
	for _, of := range s.issuers() {
		if !of.borrowed {
			claims = append(claims, cloud.Claim{Key: of.providerARN, Field: of.field})
		}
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

// claimByARN is in lower case, and has no path, since IAM's names are unique whatever their case and path.
func claimByARN(resource cloud.Resource) string {
	return strings.ToLower(policy.WithoutPath(resource.ARN))
}

// Borrows implements cloud.Specs. A load balancer's name means something only with its account and region.
func (Cloud) Borrows(s cloud.Spec) []cloud.Claim {
	claims := s.BorrowedByID()
	side := s.Accesses().For(spec.ForServices)
	for i, claim := range claims {
		if strings.HasSuffix(claim.Field, ".loadBalancer") && !strings.HasPrefix(claim.Key, "arn:") {
			claims[i].Key = balancerByName(side.Account, side.Region, claim.Key)
		}
	}
	for _, of := range (cluster{s}).issuers() {
		if of.borrowed && strings.HasPrefix(of.field, additionalField) {
			claims = append(claims, cloud.Claim{Key: Cloud{}.ClaimKey(of.providerARN), Borrowed: true, Field: of.field})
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
	list.Add(TypeGateway, cloud.NetworkName.InternetGateway(), r.Network.GatewayID)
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
	for _, endpoint := range r.AWS.Endpoints {
		list.Add(TypeEndpoint, cloud.NetworkName.ServiceEndpoint(endpoint.Key), endpoint.ID)
	}
	if transit := r.AWS.Transit; transit != nil {
		list.Add(TypeTransit, cloud.NetworkName.Transit(), transit.AttachmentID)
	}
	for _, issuer := range r.Issuers() {
		if issuer.Borrowed {
			list.Add(TypeOIDCProvider, cloud.TrustName.Provider(issuer.URL), r.Account.Provider(issuer.URL))
		}
	}
	return list
}
