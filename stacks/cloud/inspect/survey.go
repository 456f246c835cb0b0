package inspect

import (
	"context"
	"slices"

	"github.com/berth-infra/berth/stacks/cloud"
)

// Surveyor finds what no provider reads: what bears a cluster's mark, and what is attached to the cluster's
// resources. Every list is complete: it follows pages, waits when it is throttled, and fails when it is denied.
// A host that no longer exists has no attachments. For a kind that can have none, no call is made.
type Surveyor interface {
	// Marked lists the resources that bear a cluster's ownership mark, unless they are deleted or being deleted.
	Marked(ctx context.Context, mark Mark) ([]Marked, error)
	// Grants lists the attachments that give access through a resource, berth's own included: a role's
	// policies, an identity's credentials and assignments, a route table's routes to the internet, a
	// service's live connections. Each can be passed to Detach. It leaves out what a managed
	// Kubernetes service grants to its own identity in order to work.
	Grants(ctx context.Context, host cloud.Resource) ([]Attachment, error)
	// Dependents lists what is in a resource or relies on it, berth's own included: a zone's records, a
	// network's subnets. It leaves out what the cloud makes with the host, and what Occupants lists.
	Dependents(ctx context.Context, host cloud.Resource) ([]Attachment, error)
	// Detach removes one of a resource's Grants. An attachment that is gone already is no error.
	Detach(ctx context.Context, host cloud.Resource, grant Attachment) error
}

// Mark identifies a cluster's resources.
type Mark struct {
	UID string
	// InfraID begins the names of most of the cluster's resources, which narrows a search where the cloud cannot filter
	// by tag.
	InfraID string
	// Names holds the names and ARNs that the spec gives to resources, and that do not begin with InfraID.
	Names []string
	// Exhaustive has the search read every resource, whatever its name. With no UID it finds every cluster's mark.
	Exhaustive bool
	// Types are the kinds to search, as type tokens. If Types is empty, every kind is searched.
	Types []string
}

// Marked is a resource with a cluster's mark.
type Marked struct {
	// Type is a key in the table of kinds, and Name is the logical name in the mark.
	Type, Name string
	// ID is the ID that the state has for the resource, and by which the provider imports it.
	ID string
	// UID is that of the cluster in the mark.
	UID string
}

// Attachment is something attached to a resource, or put in it.
type Attachment struct {
	// Type is a Pulumi type token, also for a kind that berth never declares.
	Type string
	// ID is, for a kind that berth declares, the ID that Candidates gives it. For a zone's association with
	// a VPC it is the VPC's, for a connection the endpoint's, and for an instance profile the ARN.
	ID string
	// Noun and Label name the attachment in a message, such as "managed policy" and the policy's ARN.
	Noun, Label string
	// Trusts is true for a grant that lets someone act as the host. Other grants give the host a permission.
	Trusts bool
	// Consumer is set for a connection to a service. It is the account or subscription of the endpoint.
	Consumer string
	// Contained is true for a dependent that the cloud deletes with its host. Any other makes that delete fail,
	// or stops working.
	Contained bool
	// Rule is true for a dependent that only governs traffic, and so has no use once the whole network is gone.
	Rule bool
}

// Covers reports whether a kind is to be searched.
func (m Mark) Covers(typ string) bool { return len(m.Types) == 0 || slices.Contains(m.Types, typ) }

// Matches reports whether the UID in a resource's mark is one that is sought.
func (m Mark) Matches(uid string) bool {
	return uid != "" && (uid == m.UID || m.Exhaustive && m.UID == "")
}

// Copied reports whether a mark names a network or a resource group, but is on a resource of another kind. Policy
// engines and Terraform modules copy the tags of networks and groups to others' resources, which must not pass for
// strays.
func Copied(typ, name string) bool {
	switch name {
	case cloud.NetworkName.VPC():
		return cloud.KindOf(typ).Function != cloud.Network
	case cloud.NetworkName.Group():
		return cloud.KindOf(typ).Function != cloud.Group
	}
	return false
}
