package spec

import "regexp"

// Place is an account to look into, with the way into it. The fields mean what those of a cloud's block do.
type Place struct {
	Account    string `json:"account,omitempty" doc:"On AWS and IBM Cloud."`
	Region     string `json:"region,omitempty" doc:"With account."`
	RoleARN    string `json:"roleArn,omitempty"`
	ExternalID string `json:"externalId,omitempty"`

	Subscription string `json:"subscription,omitempty" doc:"On Azure, in place of account."`
	Environment  string `json:"environment,omitempty" enum:"public,usgovernment,china"`
	Tenant       string `json:"tenant,omitempty"`
	ClientID     string `json:"clientId,omitempty"`

	TrustedProfileID string `json:"trustedProfileId,omitempty"`
}

var ibmAccount = regexp.MustCompile(`^[0-9a-f]{32}$`)

// Spec is a spec that has only the blocks for which the place sets some field. A valid place sets those of one.
func (p Place) Spec() Spec {
	var s Spec
	onIBM := ibmAccount.MatchString(p.Account) || p.TrustedProfileID != ""
	if onIBM {
		s.IBM = &IBM{Account: p.Account, Region: p.Region, TrustedProfileID: p.TrustedProfileID}
	}
	if p.RoleARN+p.ExternalID != "" || !onIBM && p.Account+p.Region != "" {
		s.AWS = &AWS{Account: p.Account, Region: p.Region, RoleARN: p.RoleARN, ExternalID: p.ExternalID}
	}
	if p.Subscription+p.Environment+p.Tenant+p.ClientID != "" {
		s.Azure = &Azure{Subscription: p.Subscription, Environment: p.Environment, Tenant: p.Tenant, ClientID: p.ClientID}
	}
	return s
}

// ImportRequest asks for the cluster that describes an existing network.
type ImportRequest struct {
	Name string `json:"name" doc:"The name of the cluster to describe."`
	Place
	Network  string   `json:"network" doc:"The ID of a VPC or a VNet."`
	InfraID  string   `json:"infraId,omitempty"`
	Roles    []string `json:"roles,omitempty" doc:"On AWS, IAM roles, each by its name, its ARN or instance-profile/NAME. Their OIDC provider comes with them."`
	DNSZones []string `json:"dnsZones,omitempty" doc:"On AWS, the IDs of hosted zones. A public zone is borrowed."`
	From     string   `json:"from,omitempty" doc:"The UID in the network's mark. It is needed if this server has never known that cluster."`
}

// Import is a cluster that adopts what a survey found, with what it cannot express.
type Import struct {
	Cluster Cluster  `json:"cluster"`
	Left    []Left   `json:"left" doc:"What stays others'."`
	Notes   []string `json:"notes,omitempty" doc:"What to know before applying the cluster."`
}

// Left is something that an import found and did not take.
type Left struct {
	Type    string `json:"type"`
	ID      string `json:"id"`
	Message string `json:"message"`
}

// Unowned is a resource that bears a cluster's mark, and is in no live cluster's stack.
type Unowned struct {
	Type    string     `json:"type"`
	ID      string     `json:"id"`
	Cluster string     `json:"cluster" doc:"The name of the cluster in the mark, or its UID if the name is not known."`
	UID     string     `json:"uid"`
	Name    string     `json:"name" doc:"The logical name in the mark."`
	Why     WhyUnowned `json:"why" enum:"retained,abandoned,orphaned,duplicated,lost,unknown"`
}

// WhyUnowned says what became of the cluster in a mark.
type WhyUnowned string

// The reasons.
const (
	// Retained clusters were deleted with retain, and Abandoned ones left orphans that someone gave up.
	Retained  WhyUnowned = "retained"
	Abandoned WhyUnowned = "abandoned"
	// Orphaned clusters were deleted, and berth is still trying to remove what they left.
	Orphaned WhyUnowned = "orphaned"
	// Duplicated marks are those of a live cluster, on a resource that its stack lacks.
	Duplicated WhyUnowned = "duplicated"
	// Lost clusters have a stack in the state backend, and no record in the database.
	Lost WhyUnowned = "lost"
	// Unknown clusters have neither. They may be another server's.
	Unknown WhyUnowned = "unknown"
)
