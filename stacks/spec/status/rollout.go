package status

import "time"

// The states that only a rollout, or a cluster within one, can have.
const (
	Paused  State = "paused"
	Aborted State = "aborted"

	Pending State = "pending"
	// Refused is a cluster for which the change is invalid, or a loss. Skipped is one that is paused, stalled or gone.
	Refused State = "refused"
	Skipped State = "skipped"
)

// Patch is a JSON merge patch of a cluster. Its shape is a cluster's, with nulls.
type Patch map[string]any

// Rollout takes a patch, or else a change of the fleet's tags, to the clusters that it changes.
type Rollout struct {
	ID           string            `json:"id"`
	State        State             `json:"state" enum:"running,paused,succeeded,failed,aborted,superseded"`
	Message      string            `json:"message,omitempty" doc:"Why it is paused."`
	SupersededBy string            `json:"supersededBy,omitempty"`
	RequestedBy  string            `json:"requestedBy"`
	Selector     string            `json:"selector,omitempty" doc:"The clusters that get the patch."`
	Patch        Patch             `json:"patch,omitempty" doc:"Absent in a rollout of the platform tags."`
	Enlisting    bool              `json:"enlisting,omitempty" doc:"berth is still finding its clusters, so the counts will grow."`
	Tags         map[string]string `json:"tags" doc:"The platform tags of clusters on AWS."`
	AzureTags    map[string]string `json:"azureTags,omitempty" doc:"Those of clusters on Azure."`
	IBMTags      map[string]string `json:"ibmTags,omitempty" doc:"Those of clusters on IBM Cloud."`
	Wave         int               `json:"wave"`
	Counts
	Sandbox     bool        `json:"sandbox,omitempty"`
	CreatedAt   time.Time   `json:"createdAt"`
	FinishedAt  *time.Time  `json:"finishedAt,omitempty"`
	TagsByCloud []CloudTags `json:"tagsByCloud,omitempty" doc:"The platform tags again, under each cloud's name. Only reads have it."`
	Allowed     []Verb      `json:"allowed,omitempty" doc:"What the caller may ask for now. Only reads have it."`
}

// CloudTags are all the platform tags that the clusters on one cloud get.
type CloudTags struct {
	Cloud string            `json:"cloud"`
	Tags  map[string]string `json:"tags"`
}

// Counts says how many of a rollout's clusters are in each state.
type Counts struct {
	Total     int `json:"total" doc:"All but the refused ones."`
	Pending   int `json:"pending"`
	Running   int `json:"running"`
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	Skipped   int `json:"skipped"`
	Refused   int `json:"refused"`
}

// Member is one cluster's part in a rollout.
type Member struct {
	Cluster    string `json:"cluster"`
	State      State  `json:"state" enum:"pending,running,succeeded,failed,skipped,refused"`
	Wave       int    `json:"wave,omitempty"`
	Operation  string `json:"operation,omitempty"`
	Generation int64  `json:"generation,omitempty" doc:"The one that the patch gave the cluster."`
	Message    string `json:"message,omitempty"`
}

// DryRun is what a change of the fleet's tags would do.
type DryRun struct {
	Changed []string `json:"changed"`
	Refused []Member `json:"refused"`
}
