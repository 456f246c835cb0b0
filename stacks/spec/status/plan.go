package status

import "time"

// The states that only a plan can have. A plan of which a preview has failed is Failed.
const (
	Planning State = "planning"
	Planned  State = "planned"
	// Checking plans have been asked to apply, and their previews are running again.
	Checking State = "checking"
	Applying State = "applying"
	// Applied plans have stored all their changes. Each cluster's operation says how its change goes.
	Applied State = "applied"
	Stale   State = "stale"
)

// PlanAction is what a plan or a rollout does to a cluster.
type PlanAction string

// The actions. Only a rollout's dry run has the last two.
const (
	ActionNone   PlanAction = "none"
	ActionCreate PlanAction = "create"
	ActionUpdate PlanAction = "update"
	ActionDelete PlanAction = "delete"
	ActionRefuse PlanAction = "refuse"
	ActionSkip   PlanAction = "skip"
)

// Plan is a stored change to one or many clusters, which can be applied once.
type Plan struct {
	ID          string `json:"id"`
	State       State  `json:"state" enum:"planning,planned,failed,checking,applying,applied,stale"`
	Reason      string `json:"reason,omitempty" doc:"Why it is stale, or has failed."`
	RequestedBy string `json:"requestedBy"`
	AppliedBy   string `json:"appliedBy,omitempty"`
	Message     string `json:"message,omitempty" doc:"What its requester said of it."`
	Selector    string `json:"selector,omitempty" doc:"The plan deletes the clusters that match this and are in none of its files."`
	FleetChange
	Unhealthy []string  `json:"unhealthy,omitempty" doc:"The unchanged clusters that were not ready, or had drifted. The plan leaves them so."`
	Sandbox   bool      `json:"sandbox,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	Allowed   []Verb    `json:"allowed,omitempty" doc:"What the caller may ask for now."`
}

// PlanSummary is a plan as a list shows it.
type PlanSummary struct {
	ID          string    `json:"id"`
	State       State     `json:"state" enum:"planning,planned,failed,checking,applying,applied,stale"`
	Changes     int       `json:"changes" doc:"How many clusters it creates, updates or deletes."`
	RequestedBy string    `json:"requestedBy"`
	AppliedBy   string    `json:"appliedBy,omitempty"`
	Message     string    `json:"message,omitempty"`
	CreatedAt   time.Time `json:"createdAt"`
}

// Busy reports whether berth is working on the plan.
func (p Plan) Busy() bool { return p.State == Planning || p.State == Checking || p.State == Applying }

// FleetChange is what would happen to many clusters.
type FleetChange struct {
	Effects   []FleetEffect   `json:"effects" doc:"What it means, with losses and access first."`
	Groups    []Group         `json:"groups" doc:"The clusters to which the like happens."`
	Clusters  []ClusterChange `json:"clusters" doc:"Each cluster that is not unchanged, by name."`
	Unchanged int             `json:"unchanged"`
}

// ClusterChange is what would happen to one cluster.
type ClusterChange struct {
	Cluster     string       `json:"cluster"`
	Action      PlanAction   `json:"action" enum:"create,update,delete,refuse,skip"`
	File        string       `json:"file,omitempty"`
	Message     string       `json:"message,omitempty" doc:"Why it is refused or skipped, or why its preview has failed."`
	Differences []Difference `json:"differences,omitempty" doc:"How an update changes the spec and the labels."`
	Effects     []Effect     `json:"effects,omitempty"`
	Steps       []Step       `json:"steps,omitempty"`
	Preview     string       `json:"preview,omitempty" doc:"The operation that found the steps."`
	Operation   string       `json:"operation,omitempty" doc:"The operation that applying the plan has started, if any."`
	Outcome     State        `json:"outcome,omitempty" doc:"The state of that operation, until it expires."`
}

// Group is some clusters to which the like happens. If there are several, NAME stands for each one's name.
type Group struct {
	Action      PlanAction   `json:"action" enum:"create,update,delete,refuse,skip"`
	Clusters    []string     `json:"clusters"`
	Message     string       `json:"message,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
	Steps       []Step       `json:"steps,omitempty" doc:"Those of each cluster, without IDs and values."`
}

// FleetEffect is an effect on some clusters. If there are several, NAME stands for each one's name.
type FleetEffect struct {
	Effect
	Clusters []string `json:"clusters"`
}

// Difference is one field in which two clusters differ.
type Difference struct {
	Path string `json:"path" doc:"Such as spec.identity.roles[backups].policyArns. An entry of a list goes by its name."`
	From any    `json:"from,omitempty" doc:"Absent if the field is added."`
	To   any    `json:"to,omitempty" doc:"Absent if the field is removed."`
}
