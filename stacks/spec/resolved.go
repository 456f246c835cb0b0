package spec

import (
	"slices"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/plan/topology"
)

// Resolved is the whole input of a cluster's Pulumi program: the spec with every choice made.
type Resolved struct {
	Name       string         `json:"name"`
	UID        string         `json:"uid"`
	Generation int64          `json:"generation"`
	InfraID    string         `json:"infraId"`
	Region     string         `json:"region"`
	Account    policy.Account `json:"account"`
	Access     Accesses       `json:"access"`
	// AWS is empty on other clouds, and for a VPC that has only subnets and gateways.
	AWS ResolvedAWS `json:"aws,omitzero"`
	// Azure is set for a cluster on Azure. Region is then its location, and Account holds its subscription.
	Azure *ResolvedAzure `json:"azure,omitempty"`
	// IBM is set for a cluster on IBM Cloud.
	IBM *ResolvedIBM `json:"ibm,omitempty"`

	Network      topology.Layout   `json:"network"`
	Zones        []ResolvedZone    `json:"zones,omitempty"`
	PublicZoneID string            `json:"publicZoneId,omitempty"`
	Services     []ResolvedService `json:"services,omitempty"`
	Identity     *ResolvedIdentity `json:"identity,omitempty"`
	Hub          *ResolvedHub      `json:"hub,omitempty"`

	// PresetRevision identifies what this release grants for the spec's preset, if it has one.
	PresetRevision string `json:"presetRevision,omitempty"`

	// Tags are the merged user tags.
	Tags map[string]string `json:"tags,omitempty"`
	// Adopted has the logical names of the resources that someone else made, and that the cluster has taken over.
	Adopted []string `json:"adopted,omitempty"`
	// Tolerated has the IDs of others' routes and rules that came with those resources.
	Tolerated []string `json:"tolerated,omitempty"`

	// Existing holds, by logical name, what the cloud has for one run. It is never stored.
	Existing map[string]Existing `json:"existing,omitempty"`
	// Held lists the parts that this run neither declares nor touches, because berth cannot use their account.
	Held []Part `json:"held,omitempty"`
}

// ResolvedIBM is the resource group that a cluster's resources go in. The ID outlasts a change of the name.
type ResolvedIBM struct {
	GroupID   string `json:"groupId"`
	GroupName string `json:"groupName"`
}

// ResolvedZone is a private DNS zone. ID is set only if it is borrowed.
type ResolvedZone struct {
	Key  string `json:"key"`
	Name string `json:"name"`
	ID   string `json:"id,omitempty"`
}

// ResolvedService is one PrivateLink chain. Subnets are named by their keys in the layout.
type ResolvedService struct {
	Name    string   `json:"name"`
	Port    int      `json:"port"`
	Records []string `json:"records,omitempty"`
	// Exactly one of the next three says what the chain leads to.
	ServiceName         string   `json:"serviceName,omitempty"`
	LoadBalancerARN     string   `json:"loadBalancerArn,omitempty"`
	LoadBalancerSubnets []string `json:"loadBalancerSubnets,omitempty"`

	Principals      []string `json:"principals,omitempty"`
	EndpointSubnets []string `json:"endpointSubnets"`
	IngressCIDRs    []string `json:"ingressCidrs"`
	// Azure is the service side on Azure, unless someone else owns the service.
	Azure *ResolvedAzureService `json:"azure,omitempty"`
}

// ResolvedIdentity is the OIDC provider and the roles that can be made now.
type ResolvedIdentity struct {
	// Tokens has no issuer while the cluster has none.
	Tokens           policy.Issued  `json:"tokens"`
	BorrowedProvider bool           `json:"borrowedProvider,omitempty"`
	Boundary         string         `json:"boundary,omitempty"`
	Roles            []ResolvedRole `json:"roles,omitempty"`
	// Thumbprints are for the provider that the cluster owns. If there are none, the provider keeps what it has.
	Thumbprints []string `json:"thumbprints,omitempty"`
	// Additional are the issuers that are trusted beside that of Tokens, in order.
	Additional []AdditionalIssuer `json:"additional,omitempty"`
	// Path is that of the roles on AWS, unless it is /.
	Path string `json:"path,omitempty"`
	// PodIdentity is set if a role has Pods.
	PodIdentity *PodIdentity `json:"podIdentity,omitempty"`
	// Waiting names the roles that lack some or all of their trust until there is an issuer.
	Waiting []string `json:"waiting,omitempty"`
	// HyperShift is set with the hypershift preset. The IDs of the private zones are left for the program to fill in.
	HyperShift *policy.HyperShift `json:"hyperShift,omitempty"`
}

// AdditionalIssuer is a further issuer of a cluster's tokens. Borrowed and Thumbprints are about its provider on AWS.
type AdditionalIssuer struct {
	URL         string   `json:"url"`
	Borrowed    bool     `json:"borrowed,omitempty"`
	Thumbprints []string `json:"thumbprints,omitempty"`
}

// IsOperator reports whether a role gets one of the preset's policies from the program.
func (id *ResolvedIdentity) IsOperator(role ResolvedRole) bool {
	if id.HyperShift == nil {
		return false
	}
	return slices.ContainsFunc(id.HyperShift.Operators(), func(operator policy.Operator) bool { return operator.Suffix == role.Key })
}

// ResolvedRole is one IAM role, or one Azure identity.
type ResolvedRole struct {
	Key             string            `json:"key"`
	Name            string            `json:"name"`
	ServiceAccounts []string          `json:"serviceAccounts,omitempty"`
	Services        []string          `json:"services,omitempty"`
	Audiences       []string          `json:"audiences,omitempty"`
	PolicyARNs      []string          `json:"policyArns,omitempty"`
	Policy          policy.Document   `json:"policy,omitzero"`
	Tags            map[string]string `json:"tags,omitempty"`
	// NameIsWhole is true if an Azure identity has exactly Name, and not Name with a hash.
	NameIsWhole bool `json:"nameIsWhole,omitempty"`
	// Pods are the service accounts that get the role by EKS Pod Identity.
	Pods []string `json:"pods,omitempty"`
	// InstanceProfile is the name of a profile to make for the role.
	InstanceProfile string `json:"instanceProfile,omitempty"`
	// TrustPolicy and PolicyName are set for an adopted role whose own differ from what berth would write.
	TrustPolicy policy.Document `json:"trustPolicy,omitzero"`
	PolicyName  string          `json:"policyName,omitempty"`
	// Assignments are an Azure identity's role assignments, each with its scope.
	Assignments []Assignment `json:"assignments,omitempty"`
}

// ResolvedHub is a registration by the awsirsa driver.
type ResolvedHub struct {
	Registration       policy.Registration `json:"registration"`
	ManagedClusterName string              `json:"managedClusterName"`
	// Granted is true if berth is to make the hub's role and access entry.
	Granted bool `json:"granted,omitempty"`
}

// Declares reports whether this run declares a part's resources.
func (r *Resolved) Declares(part Part) bool { return !slices.Contains(r.Held, part) }

// IsAdopted reports whether the resource with a logical name was made by someone else.
func (r *Resolved) IsAdopted(name string) bool { return slices.Contains(r.Adopted, name) }

// Issuer is the cluster's issuer URL, or "" if the cluster has none.
func (r *Resolved) Issuer() string {
	if r.Identity == nil {
		return ""
	}
	return r.Identity.Tokens.IssuerURL
}

// Issuers lists the cluster's issuer, then the additional ones. r may be nil.
func (r *Resolved) Issuers() []AdditionalIssuer {
	if r == nil || r.Issuer() == "" {
		return nil
	}
	first := AdditionalIssuer{URL: r.Issuer(), Borrowed: r.Identity.BorrowedProvider, Thumbprints: r.Identity.Thumbprints}
	return append([]AdditionalIssuer{first}, r.Identity.Additional...)
}

// Awaited says why the Pod Identity associations cannot be made yet. It is empty if they can, or if there are none.
func (r *Resolved) Awaited() string {
	if r.Identity == nil || r.Identity.PodIdentity == nil {
		return ""
	}
	return r.Identity.PodIdentity.Awaited
}

// Service returns the chain with a name, or the zero value. r may be nil.
func (r *Resolved) Service(name string) ResolvedService {
	if r == nil {
		return ResolvedService{}
	}
	for _, service := range r.Services {
		if service.Name == name {
			return service
		}
	}
	return ResolvedService{}
}

// Platform names the cloud that the cluster is on.
func (r *Resolved) Platform() string { return r.Access[ForCluster].Platform }

// Part is the share of a stack that one kind of component declares.
type Part string

// The parts.
const (
	PartNetwork  Part = "network"
	PartDNS      Part = "dns"
	PartService  Part = "service"
	PartEndpoint Part = "endpoint"
	PartIdentity Part = "identity"
	PartHub      Part = "hub"
)
