package spec

import (
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/plan/topology"
)

// Handles are the keys under which a cluster would borrow this resource.
func (s Standing) Handles() []string {
	handles := []string{s.ID, s.ARN, s.ServiceName}
	if s.Type == TypeLoadBalancer {
		// An ARN is arn:partition:service:region:account:resource.
		if parts := strings.Split(s.ID, ":"); len(parts) > 4 {
			handles = append(handles, balancerByName(parts[4], parts[3], policy.LoadBalancerName(s.ID)))
		}
	}
	var keys []string
	for _, handle := range handles {
		if handle != "" {
			keys = append(keys, strings.ToLower(handle))
		}
	}
	return set(keys)
}

func balancerByName(account, region, name string) string {
	return "load balancer " + name + " in " + account + " " + region
}

// borrowing is the claim on a resource that a field names. A frontend stands for its load balancer.
func borrowing(field, handle string) Claim {
	key := strings.ToLower(handle)
	if strings.Contains(key, "/frontendipconfigurations/") {
		key = string(arm.ID(key).Parent())
	}
	return Claim{Key: key, Borrowed: true, Field: field}
}

// Borrows lists the resources that a defaulted spec uses in place of making them.
func (s Spec) Borrows() []Claim {
	fields := []setting{
		{"spec.network.id", s.Network.ID}, {"spec.identity.providerArn", s.Identity.ProviderARN},
		{"spec.dns.localZoneId", s.DNS.LocalZoneID}, {"spec.dns.privateZoneId", s.DNS.PrivateZoneID}, {"spec.dns.publicZoneId", s.DNS.PublicZoneID},
	}
	addSubnets := func(path string, entries []topology.Entry) {
		for i, entry := range entries {
			fields = append(fields, setting{item(path, i) + ".id", entry.ID})
		}
	}
	addSubnets("spec.network.controlPlaneSubnets", s.Network.ControlPlaneSubnets)
	addSubnets("spec.network.workerSubnets", s.Network.WorkerSubnets)
	for i, service := range s.Services() {
		path := item("spec.privateLink.services", i)
		balancer := service.LoadBalancer
		if s.AWS != nil && balancer != "" && !strings.HasPrefix(balancer, "arn:") {
			access := s.Accesses().For(ForServices)
			balancer = balancerByName(access.Account, access.Region, balancer)
		}
		fields = append(fields,
			setting{path + ".loadBalancer", balancer}, setting{path + ".serviceName", service.ServiceName}, setting{path + ".natSubnetId", service.NATSubnetID})
	}
	var claims []Claim
	if s.Azure != nil {
		claims = s.Needed()
	}
	for _, field := range fields {
		if field.value != "" {
			claims = append(claims, borrowing(field.path, field.value))
		}
	}
	return claims
}

// ReliesOn lists what a defaulted spec needs without borrowing it, and may therefore own: the roles through
// which berth works, and the scopes of assignments.
func (s Spec) ReliesOn() []Claim {
	var claims []Claim
	for _, access := range s.Accesses() {
		if access.RoleARN != "" {
			claims = append(claims, borrowing("", access.RoleARN))
		}
	}
	for _, role := range s.Identity.Roles {
		for _, assignment := range role.Assignments {
			if assignment.Scope != "" {
				claims = append(claims, borrowing("", assignment.Scope))
			}
		}
	}
	return claims
}

// Borrows lists what a resolved spec borrows, which includes what was found by its name or by its place.
func (r *Resolved) Borrows() []Claim {
	var claims []Claim
	for _, resource := range r.Borrowed() {
		claims = append(claims, borrowing(resource.Name, resource.ID))
	}
	return claims
}

// CheckOwnBorrowing returns a fault for each claim on one of a cluster's own resources. Borrowing a resource
// takes it out of the stack, which would delete it.
func CheckOwnBorrowing(claims []Claim, standing []Standing) Faults {
	var faults Faults
	for _, claim := range claims {
		if i := slices.IndexFunc(standing, func(s Standing) bool { return slices.Contains(s.Handles(), claim.Key) }); i >= 0 {
			own := standing[i]
			faults.add(claim.Field, "is this cluster's own %s %s, which it cannot also borrow; remove the field to keep it", Kinds[own.Type].Noun, own.Name)
		}
	}
	return faults
}
