// Package spec holds the documents that users write and read: a cluster's spec, its outputs, the fleet's tags, and the
// resolved spec that a Pulumi program takes. It has only types, and the methods that read their fields.
package spec

import (
	"encoding/json"
	"time"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Cluster is the part of a cluster that users write.
type Cluster struct {
	Name   string            `json:"name,omitempty" doc:"A DNS label of at most 40 characters."`
	Labels map[string]string `json:"labels,omitempty" doc:"For selecting clusters. Labels never reach the cloud."`
	Spec   Spec              `json:"spec"`
}

// StoredCluster is a cluster with what berth has set and observed.
type StoredCluster struct {
	Cluster
	UID                 string        `json:"uid"`
	Generation          int64         `json:"generation" doc:"Counts the changes to the spec."`
	CreatedAt           time.Time     `json:"createdAt"`
	DeletionRequestedAt *time.Time    `json:"deletionRequestedAt,omitempty"`
	Status              status.Status `json:"status"`
	Sandbox             bool          `json:"sandbox,omitempty" doc:"It is on the sandbox, not on a cloud."`
}

// Spec is the cloud ground that a cluster needs.
type Spec struct {
	InfraID                string            `json:"infraId,omitempty" doc:"Used in cloud names and cluster tags. Immutable. Default: the name."`
	AWS                    *AWS              `json:"aws,omitempty"`
	Azure                  *Azure            `json:"azure,omitempty"`
	IBM                    *IBM              `json:"ibm,omitempty"`
	Network                Network           `json:"network,omitzero"`
	EndpointAccess         EndpointAccess    `json:"endpointAccess,omitempty" enum:"Public,PublicAndPrivate,Private"`
	PrivateLink            PrivateLink       `json:"privateLink,omitzero"`
	DNS                    DNS               `json:"dns,omitzero"`
	Identity               Identity          `json:"identity,omitzero"`
	Hub                    *Hub              `json:"hub,omitempty"`
	Kubernetes             Kubernetes        `json:"kubernetes,omitzero"`
	LoadBalancerController bool              `json:"loadBalancerController,omitempty" doc:"The tags feed the AWS Load Balancer Controller, so there may be 24 at most."`
	Tags                   map[string]string `json:"tags,omitempty"`
	DriftPolicy            DriftPolicy       `json:"driftPolicy,omitempty" enum:"Report,Repair"`
	Paused                 bool              `json:"paused,omitempty" doc:"berth starts nothing by itself."`
	DeletionProtection     *bool             `json:"deletionProtection,omitempty" doc:"Once true, only an explicit false lifts it. Default with adopt: true."`
	Adopt                  *Adopt            `json:"adopt,omitempty" doc:"Existing resources to take over, as berth import lists them. Only an admin can change it, and leaving it out keeps it."`
}

// EndpointAccess says from where a cluster's API server is reached.
type EndpointAccess string

// The kinds of endpoint access.
const (
	Public           EndpointAccess = "Public"
	PublicAndPrivate EndpointAccess = "PublicAndPrivate"
	Private          EndpointAccess = "Private"
)

// Manager says who writes a group of resources.
type Manager string

// The managers.
const (
	ManagedByBerth    Manager = "Berth"
	ManagedExternally Manager = "External"
)

// DriftPolicy says what happens to drift that berth finds by itself.
type DriftPolicy string

// The drift policies.
const (
	DriftReport DriftPolicy = "Report"
	DriftRepair DriftPolicy = "Repair"
)

// PrivateLink describes private access to a cluster. It takes effect unless endpointAccess is Public.
type PrivateLink struct {
	ManagedBy         Manager   `json:"managedBy,omitempty" enum:"Berth,External"`
	RoleARN           string    `json:"roleArn,omitempty" doc:"A role in the service side's account."`
	ExternalID        string    `json:"externalId,omitempty"`
	Subscription      string    `json:"subscription,omitempty" doc:"On Azure, the service side's."`
	ResourceGroup     string    `json:"resourceGroup,omitempty" doc:"On Azure, an existing group for the Private Link services."`
	AllowedPrincipals []string  `json:"allowedPrincipals,omitempty"`
	AllowedCIDRs      []string  `json:"allowedCidrs,omitempty"`
	Services          []Service `json:"services,omitempty" minItems:"1"`
}

// Service is one PrivateLink chain.
type Service struct {
	Name         string   `json:"name"`
	Port         int      `json:"port,omitempty" minimum:"1" maximum:"65535"`
	Records      []string `json:"records,omitempty"`
	LoadBalancer string   `json:"loadBalancer,omitempty" doc:"An existing network load balancer's name or ARN, or an Azure frontend's ID."`
	ServiceName  string   `json:"serviceName,omitempty" doc:"An endpoint service that someone else owns. On Azure, its alias."`
	NATSubnetID  string   `json:"natSubnetId,omitempty" doc:"On Azure, a subnet to borrow in the load balancer's network."`
}

// DNS names a cluster's zones.
type DNS struct {
	LocalZone        string `json:"localZone,omitempty" doc:"Default: the name, then .hypershift.local. On Azure, none asks for no local zone."`
	BaseDomain       string `json:"baseDomain,omitempty"`
	BaseDomainPrefix string `json:"baseDomainPrefix,omitempty"`
	LocalZoneID      string `json:"localZoneId,omitempty"`
	PrivateZoneID    string `json:"privateZoneId,omitempty"`
	PublicZoneID     string `json:"publicZoneId,omitempty"`
}

// The presets, each of which adds the roles that one way of running Kubernetes needs.
const (
	PresetHyperShift = "hypershift"
	PresetEKS        = "eks"
	PresetAKS        = "aks"
)

// Identity is the cloud roles that a cluster's workloads and AWS services may assume.
type Identity struct {
	IssuerURL           string   `json:"issuerUrl,omitempty"`
	AdditionalIssuers   []string `json:"additionalIssuers,omitempty" doc:"Issuers that are trusted beside issuerUrl, for a rotation. On AWS, an OIDC provider's ARN borrows that provider."`
	ProviderARN         string   `json:"providerArn,omitempty" doc:"An OIDC provider to borrow."`
	Audiences           []string `json:"audiences,omitempty" minItems:"1"`
	Thumbprints         []string `json:"thumbprints,omitempty" doc:"SHA-1 thumbprints of the issuer's certificate authorities, if AWS does not trust them already."`
	PermissionsBoundary string   `json:"permissionsBoundary,omitempty"`
	Preset              string   `json:"preset,omitempty" enum:"hypershift,eks,aks"`
	Path                string   `json:"path,omitempty" doc:"On AWS, the path of the roles and instance profiles. Default: /."`
	Roles               []Role   `json:"roles,omitempty"`
}

// Role is one IAM role, named <infraId>-<name>, or on Azure one managed identity.
type Role struct {
	Name            string          `json:"name" doc:"With the name of one of the preset's roles, the entry adds its permissions to that role."`
	RoleName        string          `json:"roleName,omitempty" doc:"The whole name in the cloud, in place of <infraId>-<name>."`
	ServiceAccounts []string        `json:"serviceAccounts,omitempty" doc:"Each written namespace/name."`
	PodIdentity     bool            `json:"podIdentity,omitempty" doc:"On AWS, the service accounts get the role by EKS Pod Identity, and need no issuer."`
	InstanceProfile bool            `json:"instanceProfile,omitempty" doc:"On AWS, the role gets an instance profile of the same name."`
	Services        []string        `json:"services,omitempty"`
	PolicyARNs      []string        `json:"policyArns,omitempty"`
	Policy          policy.Document `json:"policy,omitzero"`
	Assignments     []Assignment    `json:"assignments,omitempty" doc:"On Azure, in place of policies."`
}

// The hub registration drivers.
const (
	DriverIRSA = "awsirsa"
	DriverCSR  = "csr"
)

// Hub registers a cluster with an Open Cluster Management hub.
type Hub struct {
	Driver             string  `json:"driver,omitempty" enum:"awsirsa,csr"`
	ManagedBy          Manager `json:"managedBy,omitempty" enum:"Berth,External"`
	ClusterARN         string  `json:"clusterArn,omitempty"`
	ManagedClusterARN  string  `json:"managedClusterArn,omitempty"`
	ManagedClusterName string  `json:"managedClusterName,omitempty"`
	Context            string  `json:"context,omitempty" doc:"The hub's context in the server's kubeconfig, for the RBAC of an accepted cluster."`
	RoleARN            string  `json:"roleArn,omitempty"`
	ExternalID         string  `json:"externalId,omitempty"`
}

// Protected reports whether the cluster refuses deletion.
func (s Spec) Protected() bool { return s.DeletionProtection != nil && *s.DeletionProtection }

// WithoutPolicies leaves out the fields that say only how berth treats the cluster.
func (s Spec) WithoutPolicies() Spec {
	s.Paused = false
	s.DriftPolicy = ""
	s.DeletionProtection = nil
	return s
}

// Shared reports whether the cluster is in a VPC that another account owns.
func (s Spec) Shared() bool { return s.AWS != nil && s.AWS.SharedVPC != nil }

// WithoutRoles blanks every role and external ID, to tell whether a change touches nothing else.
func (s Spec) WithoutRoles() Spec {
	s = s.Clone()
	if s.Azure != nil {
		s.Azure.Tenant = ""
		s.Azure.ClientID = ""
	}
	if s.IBM != nil {
		s.IBM.TrustedProfileID = ""
	}
	if s.AWS != nil {
		s.AWS.RoleARN = ""
		s.AWS.ExternalID = ""
	}
	if s.Shared() {
		s.AWS.SharedVPC = &SharedVPC{}
	}
	s.PrivateLink.RoleARN = ""
	s.PrivateLink.ExternalID = ""
	if s.Hub != nil {
		s.Hub.RoleARN = ""
		s.Hub.ExternalID = ""
	}
	return s
}

// PrivateZoneName is the name of the private zone under the base domain, or "" without a base domain.
func (d DNS) PrivateZoneName() string {
	if d.BaseDomain == "" {
		return ""
	}
	return d.BaseDomainPrefix + "." + d.BaseDomain
}

// Clone returns a copy that shares nothing with s.
func (s Spec) Clone() Spec {
	var clone Spec
	if err := json.Unmarshal(encode(s), &clone); err != nil {
		panic(err) // A spec decodes its own encoding.
	}
	return clone
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // This package's types hold nothing that fails to encode.
	}
	return data
}
