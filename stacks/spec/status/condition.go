// Package status is the vocabulary in which berth reports on clusters and on its work: conditions,
// operations, events and their codes. It is plain data.
package status

import (
	"slices"
	"strings"
	"time"
)

// The types of condition.
const (
	Ready                        = "Ready"
	Reconciling                  = "Reconciling"
	Stalled                      = "Stalled"
	Drifted                      = "Drifted"
	NetworkReady                 = "NetworkReady"
	EndpointServiceAvailable     = "EndpointServiceAvailable"
	EndpointAvailable            = "EndpointAvailable"
	IdentityReady                = "IdentityReady"
	HubRegistered                = "HubRegistered"
	TagsPropagated               = "TagsPropagated"
	KubernetesSynced             = "KubernetesSynced"
	PrivateConnectivityCleanedUp = "PrivateConnectivityCleanedUp"
	DeletionBlocked              = "DeletionBlocked"
)

// Truth is a condition's status.
type Truth string

// The truths.
const (
	True    Truth = "True"
	False   Truth = "False"
	Unknown Truth = "Unknown"
)

// The reasons of conditions. Those that name a failure are also the codes of operations' errors.
const (
	ReasonReconciled        = "Reconciled"
	ReasonProgressing       = "Progressing"
	ReasonRetrying          = "Retrying"
	ReasonIdle              = "Idle"
	ReasonPaused            = "Paused"
	ReasonDeleting          = "Deleting"
	ReasonCancelled         = "Cancelled"
	ReasonNotStalled        = "NotStalled"
	ReasonInSync            = "InSync"
	ReasonDriftDetected     = "DriftDetected"
	ReasonNotChecked        = "NotChecked"
	ReasonAwaitingCluster   = "AwaitingCluster"
	ReasonAwaitingIssuer    = "AwaitingIssuer"
	ReasonPendingAcceptance = "PendingAcceptance"
	ReasonAccepted          = "Accepted"
	ReasonDenied            = "Denied"
	ReasonManagedExternally = "ManagedExternally"
	ReasonTagsLeftOff       = "TagsLeftOff"
	ReasonTagsInvalid       = "TagsInvalid"
	ReasonContextUnknown    = "ContextUnknown"
	ReasonAwaitingObject    = "AwaitingObject"
	ReasonSyncFailed        = "SyncFailed"
	ReasonCleanupComplete   = "CleanupComplete"
	ReasonCleanupTimedOut   = "CleanupTimedOut"
	ReasonDeleteTimedOut    = "DeleteTimedOut"

	// These failures may be transient, so berth tries again.
	ReasonAccessDenied  = "AccessDenied"
	ReasonThrottled     = "Throttled"
	ReasonCloudError    = "CloudError"
	ReasonInterrupted   = "Interrupted"
	ReasonStackLocked   = "StackLocked"
	ReasonInUse         = "InUse"
	ReasonQuotaExceeded = "QuotaExceeded"

	// These failures stall the cluster until a person acts.
	ReasonResourceMissing    = "ResourceMissing"
	ReasonUnresolvable       = "Unresolvable"
	ReasonWrongAccount       = "WrongAccount"
	ReasonAlreadyExists      = "AlreadyExists"
	ReasonDuplicateResources = "DuplicateResources"
	ReasonDestructiveChange  = "DestructiveChange"
	ReasonUnknownStack       = "UnknownStack"
	ReasonStateMissing       = "StateMissing"
	ReasonStateUnreadable    = "StateUnreadable"
	ReasonDatabaseBehind     = "DatabaseBehind"
)

// Error codes of berth's own that are not reasons.
const (
	CodeNotFound      = "NotFound"
	CodeNoCredentials = "NoCredentials"
	CodeUnreachable   = "Unreachable"
	CodeTimedOut      = "TimedOut"
	CodeProgramFailed = "ProgramFailed"
	CodeEndpointDown  = "EndpointDown"
	CodeEngineFailed  = "EngineFailed"
	// CodeBlocked marks an orphan that was never tried, because another orphan that remains depends on it.
	CodeBlocked = "Blocked"
)

// Condition is one aspect of a cluster's state, in Kubernetes' convention.
type Condition struct {
	Type               string    `json:"type"`
	Status             Truth     `json:"status" enum:"True,False,Unknown"`
	Reason             string    `json:"reason"`
	Message            string    `json:"message"`
	ObservedGeneration int64     `json:"observedGeneration"`
	LastTransitionTime time.Time `json:"lastTransitionTime"`
}

// Conditions holds at most one condition of each type.
type Conditions []Condition

// Get returns the condition of a type, or the zero value.
func (c Conditions) Get(typ string) Condition {
	if i := slices.IndexFunc(c, func(c Condition) bool { return c.Type == typ }); i >= 0 {
		return c[i]
	}
	return Condition{}
}

// Status is what berth has observed of a cluster.
type Status struct {
	ObservedGeneration int64      `json:"observedGeneration"`
	Conditions         Conditions `json:"conditions"`
	Drift              []Drift    `json:"drift,omitzero"`
}

// Explain returns a condition's message, followed by the first addition in the drift. Additions are spelled out because
// they may let others in.
func (s Status) Explain(c Condition) string {
	i := slices.IndexFunc(s.Drift, func(d Drift) bool { return d.Kind == DriftAdded })
	if i < 0 || strings.Contains(c.Message, s.Drift[i].Message) {
		return c.Message
	}
	return c.Message + "; added: " + s.Drift[i].Message
}

// The kinds of drift.
const (
	DriftChanged = "changed"
	DriftMissing = "missing"
	// DriftAdded is something that berth did not declare: an attachment that widens access, or a stray with the
	// cluster's mark.
	DriftAdded = "added"
)

// The paths of an addition's one property: it lets someone in, or it gives its resource a permission or a route.
const (
	PathTrusts  = "trusts"
	PathPermits = "permits"
)

// Drift is a resource that is not as the spec wants it.
type Drift struct {
	Type       string     `json:"type"`
	Name       string     `json:"name"`
	ID         string     `json:"id"`
	Kind       string     `json:"kind" enum:"changed,missing,added"`
	Properties []Property `json:"properties,omitempty"`
	Message    string     `json:"message,omitempty" doc:"What was added, or is wrong with something borrowed, in plain words."`
}

// OnlyTags reports whether tags differ, and nothing else does.
func (d Drift) OnlyTags() bool {
	return len(d.Properties) > 0 && !slices.ContainsFunc(d.Properties, func(p Property) bool { return !p.IsTag() })
}

// Property is one value that differs. A side that lacks the value has null.
type Property struct {
	Path string `json:"path"`
	Want any    `json:"want"`
	Got  any    `json:"got"`
	// Unknown is true in a preview if the wanted value shows only once the change is made.
	Unknown bool `json:"unknown,omitempty"`
}

// IsTag reports whether the property is the tags, or one of them.
func (p Property) IsTag() bool { return p.Path == "tags" || strings.HasPrefix(p.Path, "tags.") }

// Resource is something in the cloud that a cluster made or borrows.
type Resource struct {
	Type     string `json:"type"`
	Name     string `json:"name"`
	ID       string `json:"id"`
	ARN      string `json:"arn,omitempty"`
	Owned    bool   `json:"owned"`
	Borrowed bool   `json:"borrowed"`
}

// Orphans are what a deleted cluster left behind.
type Orphans struct {
	Cluster     string     `json:"cluster"`
	UID         string     `json:"uid"`
	Since       time.Time  `json:"since"`
	NextAttempt *time.Time `json:"nextAttempt,omitempty"`
	Roles       []string   `json:"roles,omitempty" doc:"The roles that berth assumes to remove them."`
	Resources   []Orphan   `json:"resources"`
	Cloud       string     `json:"cloud,omitempty" doc:"The cloud's name, for people."`
	Region      string     `json:"region,omitempty"`
	Account     string     `json:"account,omitempty" doc:"The cluster's account or subscription."`
	Operation   string     `json:"operation,omitempty" doc:"The deletion or the retry that failed last."`
	Allowed     []Verb     `json:"allowed,omitempty" doc:"What the caller may ask for now."`
}

// Orphan is a resource that could not be deleted, with the code of the error that prevented it.
type Orphan struct {
	Type    string `json:"type"`
	Name    string `json:"name"`
	ID      string `json:"id"`
	Code    string `json:"code"`
	Message string `json:"message,omitempty" doc:"Why it is still there."`
}
