package spec

import (
	"cmp"

	"github.com/berth-infra/berth/components/plan/policy"
)

const (
	// AWSPluginVersion is the version of Pulumi's AWS provider that every stack asks for.
	AWSPluginVersion = "6.83.4"
	// SessionName is how berth shows in CloudTrail when it assumes a role.
	SessionName = "berth"
)

// Purpose is what a set of credentials is used for. It is also the name of their Pulumi provider.
type Purpose string

// The purposes.
const (
	ForCluster Purpose = "cluster"
	// ForEndpoints also covers lookups in the VPC.
	ForEndpoints Purpose = "endpoints"
	ForDNS       Purpose = "dns"
	ForServices  Purpose = "services"
	ForHub       Purpose = "hub"
)

// Access says how to get credentials, and in which account they must land. It holds none.
type Access struct {
	Account    string `json:"account"`
	Region     string `json:"region"`
	RoleARN    string `json:"roleArn,omitempty"`
	ExternalID string `json:"externalId,omitempty"`
	// Environment is set on Azure only, where Account is a subscription and Region a location.
	Environment string `json:"environment,omitempty"`
	Tenant      string `json:"tenant,omitempty"`
	ClientID    string `json:"clientId,omitempty"`
}

// Accesses holds the cluster's own access, and that of each purpose that has a role of its own.
type Accesses map[Purpose]Access

// Provider is the purpose whose credentials serve p.
func (a Accesses) Provider(p Purpose) Purpose {
	if _, ok := a[p]; ok {
		return p
	}
	return ForCluster
}

// For is the access that serves p.
func (a Accesses) For(p Purpose) Access { return a[a.Provider(p)] }

// Accesses lists the credentials that a defaulted spec names, whether or not it needs them now.
func (s Spec) Accesses() Accesses {
	if s.Azure != nil {
		return s.azureAccesses()
	}
	cluster := Access{Account: s.AWS.Account, Region: s.AWS.Region, RoleARN: s.AWS.RoleARN, ExternalID: s.AWS.ExternalID}
	accesses := Accesses{ForCluster: cluster}
	add := func(p Purpose, role, externalID string) {
		if role != "" {
			accesses[p] = Access{Account: policy.AccountOf(role).ID, Region: s.AWS.Region, RoleARN: role, ExternalID: externalID}
		}
	}
	if shared := s.AWS.SharedVPC; shared != nil {
		add(ForEndpoints, shared.EndpointRoleARN, shared.ExternalID)
		add(ForDNS, shared.Route53RoleARN, shared.ExternalID)
	}
	add(ForServices, s.PrivateLink.RoleARN, s.PrivateLink.ExternalID)
	if r := s.registration(); r != nil {
		hub := Access{Account: r.Hub.Account.ID, Region: r.Hub.Region, RoleARN: s.Hub.RoleARN, ExternalID: s.Hub.ExternalID}
		if hub.Account == cluster.Account && hub.RoleARN == "" {
			hub.RoleARN, hub.ExternalID = cluster.RoleARN, cluster.ExternalID
		}
		accesses[ForHub] = hub
	}
	return accesses
}

// Uses reports whether a defaulted spec has anything to do for a purpose.
func (s Spec) Uses(p Purpose) bool {
	switch p {
	case ForDNS:
		return s.HasLocalZone() || s.HasPrivateZone()
	case ForServices:
		return s.Publishes()
	case ForHub:
		return s.registration() != nil && s.Hub.ManagedBy == ManagedByBerth
	}
	return true
}

// consumer is the principal that creates the endpoints. Ambient credentials may differ from one
// server to the next, so for them it is the account.
func (s Spec) consumer() string {
	return cmp.Or(policy.WithoutPath(s.Accesses().For(ForEndpoints).RoleARN), s.account().Root())
}

// WithoutRoles blanks every role and external ID, to tell whether a change is to those alone.
func (s Spec) WithoutRoles() Spec {
	s = s.Clone()
	if s.Azure != nil {
		s.Azure.Tenant, s.Azure.ClientID = "", ""
		return s
	}
	s.AWS.RoleARN, s.AWS.ExternalID, s.PrivateLink.RoleARN, s.PrivateLink.ExternalID = "", "", "", ""
	if s.AWS.SharedVPC != nil {
		s.AWS.SharedVPC = &SharedVPC{}
	}
	if s.Hub != nil {
		s.Hub.RoleARN, s.Hub.ExternalID = "", ""
	}
	return s
}

// WithRoles returns a with the roles of current, wherever those lead to the same account and region.
func (a Accesses) WithRoles(current Accesses) Accesses {
	updated := Accesses{}
	for purpose, was := range a {
		updated[purpose] = was
		if now := current.For(purpose); now.Account == was.Account && now.Region == was.Region {
			updated[purpose] = now
		}
	}
	return updated
}
