package spec

import (
	"time"

	"github.com/berth-infra/berth/stacks/spec/status"
)

// PlanRequest asks what it would take to make the fleet as some files say.
type PlanRequest struct {
	Files    []File `json:"files"`
	Prune    bool   `json:"prune,omitempty" doc:"Also delete the clusters that match the selector and are in none of the files."`
	Selector string `json:"selector,omitempty" doc:"A Kubernetes label selector. It is required with prune, and refused without."`
}

// File holds one or several clusters, in JSON or YAML.
type File struct {
	Name string `json:"name" doc:"What messages call the file."`
	Text string `json:"text"`
}

// RolloutRequest asks for one change to many clusters, in waves.
type RolloutRequest struct {
	Selector string       `json:"selector" doc:"A Kubernetes label selector."`
	Patch    status.Patch `json:"patch" doc:"A JSON merge patch of a cluster, in which lists are merged by name."`
	Strategy Strategy     `json:"strategy,omitzero"`
}

// Revision is a cluster's spec and labels as one request left them.
type Revision struct {
	Generation  int64               `json:"generation" doc:"A change of the labels alone keeps the generation."`
	Spec        Spec                `json:"spec"`
	Labels      map[string]string   `json:"labels"`
	RequestedBy string              `json:"requestedBy"`
	Message     string              `json:"message"`
	CreatedAt   time.Time           `json:"createdAt"`
	UID         string              `json:"uid" doc:"It tells apart the clusters that have had the name."`
	Plan        string              `json:"plan,omitempty" doc:"The plan that made the change."`
	Rollout     string              `json:"rollout,omitempty" doc:"The rollout that made the change."`
	Differences []status.Difference `json:"differences,omitempty" doc:"How it differs from the revision before it."`
	Allowed     []status.Verb       `json:"allowed,omitempty" doc:"What the caller may ask for now."`
}
