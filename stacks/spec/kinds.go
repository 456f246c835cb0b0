package spec

import (
	"maps"
	"regexp"

	"github.com/berth-infra/berth/components/plan/names"
)

// Proof is what shows that a resource found after a crash is the one that berth was creating.
type Proof int

// The proofs. A name alone is never one.
const (
	// ByTags: it carries the cluster's UID and its own logical name.
	ByTags Proof = iota + 1
	// ByComment: its comment holds the same.
	ByComment
	// ByParent: it cannot be marked, but exists only within a resource that the cluster owns.
	ByParent
	// ByValue: it cannot be marked and its parent may be borrowed, but it holds a value that is the cluster's alone.
	ByValue
)

// Phase is a resource's place in a teardown.
type Phase int

// The phases, in order.
const (
	// PhaseNames is Azure's private DNS.
	PhaseNames Phase = iota + 1
	PhaseEndpoints
	PhaseServices
	PhaseRest
	PhaseIdentity
	// PhaseGroup is an Azure resource group, which goes only once it is empty.
	PhaseGroup
)

// Kind is what berth knows of one type of resource.
type Kind struct {
	Noun  string
	Proof Proof
	Phase Phase
	// TagLimit is 0 for a kind that takes no tags.
	TagLimit int
	// Loss says what deleting or replacing one costs. It is empty if that is not destructive.
	Loss string
	// Fixed are the properties, as dotted paths, that cannot lose a value without the resource being replaced.
	Fixed []string
	// UniqueName is the one of Fixed that no two of a cluster's resources of this kind can share.
	UniqueName string
	// Contains is true if the cloud deletes what others have put in one along with it.
	Contains bool
	// Attachable is true if what others attach to one must be detached ahead of its deletion.
	Attachable bool
	// Gone are the error codes with which a delete says that this very resource no longer exists. Another
	// "not found" may be about something else, such as an address's former interface.
	Gone []string
	// Anchor is true if one that has vanished is made again only by a repair.
	Anchor bool
	// Chained is true if those within one parent must be written one at a time. A dependency of one on
	// another then gives only their order.
	Chained bool
	// Writers is set if an update replaces the whole resource. Otherwise the provider sends only what
	// differs, and every input that the program leaves out is others'.
	Writers *Writers
	// InboundRules is set if others' rules in such a resource let traffic in. It describes them, given its properties.
	InboundRules func(properties map[string]any) []string
	// Mend is set if a write can leave one in a failed state, which the provider's read does not mind.
	Mend Mend
}

// Mend is how a resource gets out of a failed state.
type Mend int

// The ways to mend.
const (
	ByRewriting Mend = iota + 1
	ByReplacing
)

var apiVersion = regexp.MustCompile(`/v\d{8}:`)

// TypeOf is the key in Kinds of a type token. On Azure a token may also name the version of the API.
func TypeOf(token string) string { return apiVersion.ReplaceAllString(token, ":") }

// Kinds is the table of resource kinds, by type token. A program may declare no other.
var Kinds = joined(awsKinds, azureKinds)

func joined(tables ...map[string]Kind) map[string]Kind {
	all := map[string]Kind{}
	for _, table := range tables {
		maps.Copy(all, table)
	}
	return all
}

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

// Parts maps a component's type token to its part.
var Parts = map[string]Part{
	names.TypeNetwork: PartNetwork, names.TypeZones: PartDNS, names.TypeService: PartService,
	names.TypeEndpoint: PartEndpoint, names.TypeTrust: PartIdentity, names.TypeHub: PartHub,
	names.TypeAzureNetwork: PartNetwork, names.TypeAzureZones: PartDNS, names.TypeAzureService: PartService,
	names.TypeAzureEndpoint: PartEndpoint, names.TypeAzureTrust: PartIdentity,
}

// PhaseOf is the phase of a resource. The network's S3 endpoint is no part of private connectivity,
// although its type is; with a Private Link service's subnet it is the other way round.
func PhaseOf(typ string, part Part) Phase {
	switch {
	case typ == TypeEndpoint && part == PartNetwork:
		return PhaseRest
	case typ == TypeAzureSubnet && part == PartService:
		return PhaseServices
	}
	return Kinds[typ].Phase
}
