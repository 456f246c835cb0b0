package aws

import (
	"cmp"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Accesses implements cloud.Specs.
func (Cloud) Accesses(s cloud.Spec) spec.Accesses {
	own := spec.Access{
		Platform:   spec.PlatformAWS,
		Account:    s.AWS.Account,
		Region:     s.AWS.Region,
		RoleARN:    s.AWS.RoleARN,
		ExternalID: s.AWS.ExternalID,
	}
	accesses := spec.Accesses{spec.ForCluster: own}
	add := func(purpose spec.Purpose, role, externalID string) {
		if role != "" {
			accesses[purpose] = spec.Access{
				Platform:   spec.PlatformAWS,
				Account:    policy.AccountOf(role).ID,
				Region:     s.AWS.Region,
				RoleARN:    role,
				ExternalID: externalID,
			}
		}
	}
	if shared := s.AWS.SharedVPC; shared != nil {
		add(spec.ForEndpoints, shared.EndpointRoleARN, shared.ExternalID)
		add(spec.ForDNS, shared.Route53RoleARN, shared.ExternalID)
	}
	add(spec.ForServices, s.PrivateLink.RoleARN, s.PrivateLink.ExternalID)
	if registration := s.Registration(); registration != nil {
		hub := spec.Access{
			Platform:   spec.PlatformAWS,
			Account:    registration.Hub.Account.ID,
			Region:     registration.Hub.Region,
			RoleARN:    s.Hub.RoleARN,
			ExternalID: s.Hub.ExternalID,
		}
		if hub.Account == own.Account && hub.RoleARN == "" {
			hub.RoleARN = own.RoleARN
			hub.ExternalID = own.ExternalID
		}
		accesses[spec.ForHub] = hub
	}
	return accesses
}

// AmbientAccess implements cloud.Specs.
func (Cloud) AmbientAccess(getenv func(string) string) spec.Access {
	return spec.Access{Platform: spec.PlatformAWS, Region: cmp.Or(getenv("AWS_REGION"), "us-east-1")}
}

// consumer is the principal that creates the endpoints. Ambient credentials may differ from one
// server to the next, so for ambient credentials the principal is the account.
func (s cluster) consumer() string {
	return cmp.Or(policy.WithoutPath(s.Accesses().For(spec.ForEndpoints).RoleARN), s.account().Root())
}
