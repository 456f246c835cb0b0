package cloud

import (
	"cmp"

	"github.com/berth-infra/berth/stacks/spec"
)

// Proof is what shows that a resource found after a crash is the one that berth was creating.
type Proof int

// The proofs. A name alone is never a proof.
const (
	// ByTags: the resource carries the cluster's UID and its own logical name.
	ByTags Proof = iota + 1
	// ByComment: the resource's comment holds the UID and the logical name.
	ByComment
	// ByParent: the resource cannot be marked, but exists only within a parent that the cluster owns.
	ByParent
	// ByValue: the create call cannot mark the resource and its parent may be borrowed, but it holds a value that is the
	// cluster's alone.
	ByValue
)

// Phase is a resource's place in a teardown.
type Phase int

// The phases, in order.
const (
	// PhaseNames is private DNS, on a cloud where its links hold up the network.
	PhaseNames Phase = iota + 1
	PhaseEndpoints
	PhaseServices
	PhaseRest
	PhaseIdentity
	// PhaseGroup is a resource group, which goes only once it is empty.
	PhaseGroup
)

// Function is what a kind of resource is for, where the shared code needs to know. Most kinds have none.
type Function int

// The functions.
const (
	Network Function = iota + 1
	Subnet
	NATGateway
	RouteTable
	Route
	// RouteAssociation ties a subnet to a route table.
	RouteAssociation
	// LinkService and LinkEndpoint are the two sides of a private link.
	LinkService
	LinkEndpoint
	// TargetGroup holds the targets of a load balancer.
	TargetGroup
	// WorkloadRole is a role or an identity that workloads assume.
	WorkloadRole
	// TokenProvider makes the cloud accept an issuer's tokens.
	TokenProvider
	// PodBinding gives a service account a role from within a Kubernetes cluster, which must exist first.
	PodBinding
	// HubEntry lets the cluster into its hub.
	HubEntry
	// Group holds the cluster's other resources.
	Group
)

// Kind is what berth knows of one type of resource.
type Kind struct {
	Noun string
	// Token is set if the program declares the kind under another type token than its key in the table.
	Token string
	Proof Proof
	Phase Phase
	// PhaseIn overrides Phase for the resources of some parts.
	PhaseIn  map[spec.Part]Phase
	Function Function
	// Hourly is true if a resource is billed for as long as it exists, unless it is planned as Free.
	Hourly bool
	// TagLimit is 0 for a kind that takes no tags.
	TagLimit int
	// PlainTagKeys is true if a resource also drops the tags whose keys hold unusual characters.
	PlainTagKeys bool
	// FoldsTagKeys is true if two keys that differ only in letter case are one tag.
	FoldsTagKeys bool
	// Inherited are the inputs that an adopted resource keeps as it has them. A kind that has Writers needs none.
	Inherited []string
	// Loss says what deleting or replacing a resource costs. It is empty if neither is destructive.
	Loss string
	// Fixed are the properties, as dotted paths, that cannot lose a value without the resource being replaced.
	Fixed []string
	// Unset has the value of each fixed property that a resource may leave out.
	Unset map[string]string
	// UniqueName is the fixed property whose value no two of a cluster's resources of this kind can share.
	UniqueName string
	// KeepsName is true if a resource's successor has the same name in the cloud, so that the resource must go first.
	KeepsName bool
	// GlobalName is true if that is so whenever the successor has the same UniqueName.
	GlobalName bool
	// BlockProperty and ZoneProperty are the fixed properties that hold a subnet's addresses and its zone.
	BlockProperty, ZoneProperty string
	// MovesBetweenSubnets is true if a resource can change its subnets, but cannot outlast one of them.
	MovesBetweenSubnets bool
	// Associates is true for a DNS zone whose properties list the networks that it serves, others' included.
	Associates bool
	// NameRemedy says what to do if someone else's resource has the name, where there is a better way than another name.
	NameRemedy string
	// Observe, if set, notes in a Resource what only this kind has, given the resource's inputs and outputs in the state.
	Observe func(resource *Resource, inputs, outputs map[string]any)
	// Claim, if set, returns the key under which another cluster would own the name of a resource, or "".
	Claim func(resource Resource) string
	// Alias, if set, returns a further handle by which a spec can borrow a resource, or "".
	Alias func(resource Resource) string
	// KnownBySuffix is true if the occupants of a subnet name a resource by only the end of its ID, after a slash.
	KnownBySuffix bool
	// Contains is true if deleting a resource also deletes what others have put in it.
	Contains bool
	// Attachable is true if what others attach to a resource must be detached before the resource is deleted.
	Attachable bool
	// Gone are the error codes with which a delete says that this very resource no longer exists. Another
	// "not found" may be about something else, such as an address's former interface.
	Gone []string
	// Anchor is true if a resource that has vanished is made again only by a repair.
	Anchor bool
	// Chained is true if the resources within one parent must be written one at a time. A dependency between two
	// such resources then gives only their order.
	Chained bool
	// Writers is set if an update replaces the whole resource. Otherwise the provider sends only what
	// differs, and every input that the program leaves out is others'.
	Writers *Writers
	// InboundRules is set if others' rules in a resource let traffic in. It describes the rules, given the properties.
	InboundRules func(properties map[string]any) []string
	// Mend is set if a write can leave a resource in a failed state, which the provider's read does not report.
	Mend Mend
}

// The remedies for a DNS zone and a DNS record whose names someone else holds.
const (
	ZoneNameRemedy   = "borrow it with spec.dns.localZoneId or privateZoneId, or give the zone another name"
	RecordNameRemedy = "give the service other records, or leave the link to the record's owner with spec.privateLink.managedBy: External"
)

// Mend is how a resource gets out of a failed state.
type Mend int

// The ways to mend.
const (
	ByRewriting Mend = iota + 1
	ByReplacing
)

// PhaseOf is a resource's place in a teardown.
func PhaseOf(typ string, part spec.Part) Phase {
	kind := KindOf(typ)
	return cmp.Or(kind.PhaseIn[part], kind.Phase)
}
