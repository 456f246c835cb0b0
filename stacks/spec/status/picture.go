package status

import "time"

// Picture is the cloud under a cluster as berth last saw it, in terms that are the same for every cloud.
type Picture struct {
	Cluster      ClusterHealth     `json:"cluster"`
	ETag         string            `json:"etag" doc:"That of the cluster, for If-Match."`
	SeenAt       *time.Time        `json:"seenAt,omitempty" doc:"When berth last read all of it."`
	Caveats      []string          `json:"caveats,omitempty" doc:"Why the cloud may be otherwise by now."`
	Ground       []Box             `json:"ground" doc:"The network, the private links and DNS."`
	Access       []Box             `json:"access" doc:"Who is let in, and to what."`
	Registration []Fact            `json:"registration,omitempty" doc:"All that an acceptance by the hub vouches for."`
	Unapplied    []Difference      `json:"unapplied,omitempty" doc:"What the spec asks beyond the last change that finished. A repair carries it out."`
	Healths      map[string]Health `json:"healths" doc:"What each condition means for the cluster's health, by its type."`
	Allowed      []Verb            `json:"allowed,omitempty" doc:"What the caller may ask for now."`
}

// Shape says what a box stands for.
type Shape string

// The shapes. A box of the first five holds other boxes.
const (
	ShapeSection Shape = "section"
	ShapeAccount Shape = "account"
	ShapeNetwork Shape = "network"
	ShapeZone    Shape = "zone"
	// ShapeLink holds the accounts on the two sides of a private link. Their boxes are in the order of the traffic.
	ShapeLink Shape = "link"

	ShapePublic   Shape = "public"
	ShapePrivate  Shape = "private"
	ShapeGateway  Shape = "gateway"
	ShapeEndpoint Shape = "endpoint"
	ShapeOther    Shape = "other"
)

// Mark says how the cloud departs from what was applied. It is empty for what is intact.
type Mark string

// The marks.
const (
	MarkMissing Mark = DriftMissing
	MarkChanged Mark = DriftChanged
	MarkAdded   Mark = DriftAdded
	// MarkPending belongs to a change that has not finished.
	MarkPending Mark = "pending"
	// MarkUnchecked is for something borrowed that the last drift check may not have reached.
	MarkUnchecked Mark = "unchecked"
)

// Box is a resource, or a place that holds resources.
type Box struct {
	Shape    Shape   `json:"shape" enum:"section,account,network,zone,link,public,private,gateway,endpoint,other"`
	Title    string  `json:"title"`
	Name     string  `json:"name,omitempty" doc:"The resource's logical name."`
	ID       string  `json:"id,omitempty"`
	Borrowed bool    `json:"borrowed,omitempty"`
	Mark     Mark    `json:"mark,omitempty" enum:"missing,changed,added,pending,unchecked"`
	Facts    []Fact  `json:"facts,omitempty"`
	Drift    []Drift `json:"drift,omitempty" doc:"The entries of the cluster's drift that are about this resource."`
	Parts    []Box   `json:"parts,omitempty" doc:"The resources that only serve this one, such as routes and policies."`
	Boxes    []Box   `json:"boxes,omitempty"`
}

// Fact is one thing that holds of a box, unless it is marked.
type Fact struct {
	Label string `json:"label,omitempty"`
	Text  string `json:"text"`
	Mark  Mark   `json:"mark,omitempty" enum:"missing,changed,added,pending,unchecked"`
}

// Verb is a request that a caller can make about a cluster, an operation, orphans, a revision, a plan or a rollout.
type Verb string

// The verbs.
const (
	VerbRefresh  Verb = "refresh"
	VerbRepair   Verb = "repair"
	VerbPause    Verb = "pause"
	VerbResume   Verb = "resume"
	VerbAccept   Verb = "accept"
	VerbDeny     Verb = "deny"
	VerbCancel   Verb = "cancel"
	VerbRetry    Verb = "retry"
	VerbAbandon  Verb = "abandon"
	VerbRollback Verb = "rollback"
	VerbApply    Verb = "apply"
	VerbAbort    Verb = "abort"
)
