// Package cloud is the seam between berth and the clouds. It has the interface that each cloud implements, the
// registry of implementations, and the steps of validating and resolving a spec that all clouds share. It is pure,
// and names no cloud.
package cloud

import (
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Cloud is all that the shared code needs to know of one cloud. No method makes a call. The suite in package
// cloudtest holds each implementation to the contracts that are stated here.
type Cloud interface {
	// Traits are the same at every call.
	Traits() Traits
	Specs
	Resolver
	Provider
	Explainer
}

// Traits are the plain facts about a cloud.
type Traits struct {
	// Platform names the cloud's block in a spec.
	Platform string
	// Title is the cloud's name in a message.
	Title string
	// AccountNoun is what the cloud calls an account, at the start of a title.
	AccountNoun string
	// Starter is the file of a small cluster, for someone who has none yet.
	Starter string
	// BlockFields says what the block must hold, such as "its region and account".
	BlockFields string
	// Plugin is the name of the cloud's Pulumi provider, and PluginVersion the version that every stack asks for.
	Plugin, PluginVersion string
	// BuiltInPlugin is true if the provider is berth's own. The berth executable then serves it, and nothing is installed.
	BuiltInPlugin bool
	// Kinds has a row for each type of resource that the cloud's program may declare, by type token.
	Kinds map[string]Kind
	// Parts has the part of each of the program's components, by type token.
	Parts map[string]spec.Part
	// RegionalSubnets is true if a subnet spans its region, and so has no zone.
	RegionalSubnets bool
	// AddressPrefixes is true if a network's addresses belong to zones. See topology.Request.Prefixed.
	AddressPrefixes bool
	// InlineRanges is true if the ranges of a network are among its own properties. An up then takes a range off before it
	// deletes the subnets in that range.
	InlineRanges bool
	// PermissionsBoundaries is true if a role can have a permissions boundary.
	PermissionsBoundaries bool
	// AccountLimit is the list of a caller's grant that must hold a cluster's account.
	AccountLimit access.Limit
	// IdentityField is the field of the cloud's block that chooses whom berth acts as.
	IdentityField string
	// Presets are the values that identity.preset may have.
	Presets []string
	// HubDrivers are the drivers that work on the cloud. The first is the default.
	HubDrivers []HubDriver
	// PrincipalNoun is what an entry of privateLink.allowedPrincipals is called, on a cloud that has private links.
	PrincipalNoun string
	// SignInRemedy says how to give the server credentials.
	SignInRemedy string
	// Errors sorts the cloud's error codes by their meaning.
	Errors ErrorCodes
	// PlacedTags, if set, lists by logical name the tags that the program gives to single resources, and that follow
	// from the spec.
	PlacedTags func(r *spec.Resolved) map[string]map[string]string
	// Cuts, if set, lists the losses that only this cloud has, and that the table of kinds cannot express.
	Cuts func(existing []Resource, next *spec.Resolved) []Loss
	// Openings, if set, lists the ways into the network that no private link accounts for.
	Openings func(r *spec.Resolved) []Opening
	// Adoptions, if set, gives the logical name that each resource of spec.adopt has if r has a place for it. A cloud
	// without it adopts nothing, and must leave spec.adopt out of its OptionalFields.
	Adoptions func(s Spec, r *spec.Resolved) []Adoption
	// SystemTagPrefix begins the keys of the tags that the cloud sets itself, and that nobody can set or remove.
	SystemTagPrefix string
	// Exports make the files that other tools read, by the name of the format. Every cloud has FormatTFVars.
	Exports map[string]Export
}

// Opening says who can reach what in a network.
type Opening struct{ Who, What string }

// Specs gives a cloud's reading of a spec. A method that takes a Spec gets only specs that are on that cloud,
// unless it says otherwise. Every method must tolerate a spec that is not valid.
type Specs interface {
	// SetDefaults fills in the cloud's own defaults, before the shared ones. It is idempotent.
	SetDefaults(s *spec.Spec)
	// OptionalFields lists the fields that a spec of any cloud sets, that this cloud takes, and that another cloud
	// might not take. The paths begin with "spec.".
	OptionalFields(s spec.Spec) []string
	// Validate checks the cloud's own block, the network, the private links, DNS, identity and the hub.
	Validate(v *Validator)
	// Unworkable lists what the cloud would make, but HyperShift or Open Cluster Management could not use.
	Unworkable(s Spec) spec.Faults
	// CheckTags returns what keeps a set of tags off the resources of a cluster.
	CheckTags(s spec.Spec, set map[string]string) []tags.Fault
	// CheckFleetTags returns a fault for each of the fleet's tags that no cluster on the cloud could take.
	CheckFleetTags(fleet spec.PlatformTags) []tags.Fault
	// CheckUpdate returns what forbids changing a cluster's spec from old to next.
	CheckUpdate(old, next Spec) spec.Faults
	// Accesses lists the credentials that a spec names, whether or not it needs them now. ForCluster is always set.
	Accesses(s Spec) spec.Accesses
	// AmbientAccess is an access with the server's own credentials, for finding out whether the server has any.
	AmbientAccess(getenv func(string) string) spec.Access
	// HasLocalZone reports whether the cluster makes or borrows its local DNS zone.
	HasLocalZone(s Spec) bool
	// Roles lists every role that a spec wants in the cluster's account.
	Roles(s Spec) []spec.ResolvedRole
	// PresetKeys are the names of the roles that one of the cloud's presets makes.
	PresetKeys(preset string) []string
	// PresetRevision changes when a release changes what a spec's preset grants to it.
	PresetRevision(s Spec) string
	// Claims lists the names that a spec owns, apart from the name on its hub.
	Claims(s Spec) []Claim
	// Borrows lists the resources that a spec uses in place of making them.
	Borrows(s Spec) []Claim
	// ClaimKey is the key under which a cluster borrows the resource with an ID.
	ClaimKey(id string) string
	// References lists the cloud's accounts, identities and policies that a spec of any cloud names.
	References(s spec.Spec) []Reference
}

// Resolver makes the choices that a valid spec leaves open, and lists the resources that result.
type Resolver interface {
	// AssumedZones are the zones that Forecast counts on. previous may be nil.
	AssumedZones(s Spec, previous *spec.Resolved) []Zone
	// Place fills in what needs no fact from the cloud: the region, the account, identity and the hub.
	Place(r *spec.Resolved, s Spec, in Input)
	// CheckNetwork refuses a network that exists but cannot take the cluster. It comes before subnets are planned.
	CheckNetwork(s Spec, facts Facts) error
	// Complete fills in the rest once the subnets and the DNS zones are resolved, and refuses what is borrowed and
	// unfit. Its errors are of type *Failure.
	Complete(r *spec.Resolved, s Spec, in Input, facts Facts) error
	// Reinstating returns the input as if an unfinished replacement had not begun, where the cloud allows that.
	Reinstating(in Input) Input
	// Inventory lists the program's resources whose loss is destructive, each after the resources that it refers to.
	Inventory(r *spec.Resolved) []Planned
	// Fittings lists the rest of the program's resources, apart from the records of private links.
	Fittings(r *spec.Resolved) []Fitting
	// Borrowed lists what a cluster uses but does not own.
	Borrowed(r *spec.Resolved) []status.Resource
	// RecordName is a service's record as the cloud names it.
	RecordName(r *spec.Resolved, record string) string
	// Crowding names the fittings that must be deleted ahead of an up, because the cloud has no room for both them
	// and their successors, or because the provider would not see that they must move.
	Crowding(r *spec.Resolved, existing []Resource) []string
	// DefaultTags is the output defaultTags, or "" if the cloud has no use for it.
	DefaultTags(r *spec.Resolved) string
}

// Provider is what berth knows of the cloud's Pulumi provider.
type Provider interface {
	// TypeOf is the key in Traits.Kinds of one of the provider's type tokens. It returns any other token as it is.
	TypeOf(token string) string
	// AccessOf reads the inputs that a provider has in a stack's state.
	AccessOf(inputs map[string]any) spec.Access
	// SetRole edits a provider's inputs, so that the provider acts with the role or identity of an access.
	SetRole(inputs map[string]any, access spec.Access)
	// Environment holds the variables that the provider needs to act as the identity of berth's own calls.
	Environment(getenv func(string) string) map[string]string
	// Mentions are the texts by which another resource's inputs, as JSON, refer to a resource. Each follows a quote.
	Mentions(resource Resource) []string
	// Within reports whether id identifies a resource or a part of the resource.
	Within(id, resource string) bool
	// ReadError parses one of the provider's error messages. The result's Code is empty for any other message.
	ReadError(text string) ProviderError
	// Quota reports whether an error says that a quota is used up, and describes the quota.
	Quota(code, text string) (Quota, bool)
}

// Explainer words a cloud's identities for people and for Kubernetes.
type Explainer interface {
	// NameRole is how an effect of a preview names a role.
	NameRole(role spec.ResolvedRole) string
	// NameScope is how an effect of a preview names the scope of a role assignment.
	NameScope(r *spec.Resolved, scope string) string
	// Annotations tie a Kubernetes service account to a role.
	Annotations(role spec.RoleOutputs) map[string]string
}
