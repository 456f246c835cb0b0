package status

import "time"

// Kind is what an operation does.
type Kind string

// The kinds of operation.
const (
	Up      Kind = "up"
	Refresh Kind = "refresh"
	Repair  Kind = "repair"
	Destroy Kind = "destroy"
	Preview Kind = "preview"
)

// State is how far an operation has come.
type State string

// The states of an operation.
const (
	Queued     State = "queued"
	Running    State = "running"
	Succeeded  State = "succeeded"
	Failed     State = "failed"
	Cancelled  State = "cancelled"
	Superseded State = "superseded"
)

// Live reports whether an operation in this state has yet to end.
func (s State) Live() bool { return s == Queued || s == Running }

// Operation is one piece of work on a cluster. It outlives the cluster.
type Operation struct {
	ID           string     `json:"id"`
	Cluster      string     `json:"cluster"`
	Kind         Kind       `json:"kind" enum:"up,refresh,repair,preview,destroy"`
	Generation   int64      `json:"generation"`
	RequestedBy  string     `json:"requestedBy"`
	Attempt      int        `json:"attempt"`
	State        State      `json:"state" enum:"queued,running,succeeded,failed,cancelled,superseded"`
	SupersededBy string     `json:"supersededBy,omitempty"`
	CancelledBy  string     `json:"cancelledBy,omitempty" doc:"Set from the request to cancel. The steps in flight still finish, and may complete the operation."`
	Summary      Summary    `json:"summary"`
	Steps        []Step     `json:"steps"`
	Effects      []Effect   `json:"effects,omitzero" doc:"What a preview's steps mean."`
	Drift        []Drift    `json:"drift,omitempty" doc:"What a refresh found."`
	Conditions   Conditions `json:"conditions,omitempty"`
	Error        *Error     `json:"error,omitempty"`
	Left         []Resource `json:"left,omitempty" doc:"What a destroy left in place: borrowed things, or with retain everything."`
	Sandbox      bool       `json:"sandbox,omitempty" doc:"It ran on the sandbox, not on a cloud."`
	CreatedAt    time.Time  `json:"createdAt"`
	StartedAt    *time.Time `json:"startedAt,omitempty"`
	FinishedAt   *time.Time `json:"finishedAt,omitempty"`
	Allowed      []Verb     `json:"allowed,omitempty" doc:"What the caller may ask for now. Lists leave it out."`
}

// Summary counts an operation's cloud resources by what happened to them.
type Summary struct {
	Adopt   int `json:"adopt,omitempty"`
	Create  int `json:"create"`
	Update  int `json:"update"`
	Replace int `json:"replace"`
	Delete  int `json:"delete"`
	Same    int `json:"same"`
}

// The changes that a step can make.
const (
	OpAdopt   = "adopt"
	OpCreate  = "create"
	OpUpdate  = "update"
	OpReplace = "replace"
	OpDelete  = "delete"
)

// Step is a change to one cloud resource.
type Step struct {
	Op   string `json:"op" enum:"create,update,replace,delete,adopt"`
	Type string `json:"type"`
	Name string `json:"name"`
	ID   string `json:"id,omitempty"`
	// Properties are set by a preview only.
	Properties []Property `json:"properties,omitempty"`
}

// The kinds of effect, the gravest first.
const (
	EffectLinkCut       = "link-cut"
	EffectSubnetRemoved = "subnet-removed"
	EffectLoss          = "loss"
	EffectAdopted       = "adopted"
	EffectAccessGained  = "access-gained"
	EffectAccessLost    = "access-lost"
	EffectRestored      = "restored"
	EffectAdded         = "added"
	EffectOverlap       = "overlap"
	EffectRange         = "range"
	EffectCost          = "cost"
)

// Effect is something that a change would mean, in plain words.
type Effect struct {
	Kind    string `json:"kind" enum:"link-cut,subnet-removed,loss,adopted,access-gained,access-lost,restored,added,overlap,range,cost"`
	Message string `json:"message"`
}

// Error is why an operation failed.
type Error struct {
	Code     string `json:"code"`
	Message  string `json:"message"`
	Resource string `json:"resource,omitempty"`
}

// EventType is what an event tells of.
type EventType string

// The types of event. A stream ends with EventFinished.
const (
	EventStarted     EventType = "started"
	EventStepStarted EventType = "step-started"
	EventStepDone    EventType = "step-done"
	EventStepFailed  EventType = "step-failed"
	EventInfo        EventType = "info"
	EventWarning     EventType = "warning"
	EventError       EventType = "error"
	EventFinished    EventType = "finished"
)

// Event is one line of an operation's progress.
type Event struct {
	ID      int64     `json:"id"`
	Time    time.Time `json:"time"`
	Type    EventType `json:"type" enum:"started,step-started,step-done,step-failed,info,warning,error,finished"`
	Message string    `json:"message,omitempty"`
	Step    *Step     `json:"step,omitempty"`
	State   State     `json:"state,omitempty" doc:"How the operation ended, on the final event."`
}
