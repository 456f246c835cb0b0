package status

import "time"

// FleetEventType is what happened in the fleet.
type FleetEventType string

// The types of the fleet's events.
const (
	ClusterChanged  FleetEventType = "changed"
	ClusterReady    FleetEventType = "ready"
	ClusterDeleted  FleetEventType = "deleted"
	ClusterFailed   FleetEventType = "failed"
	ClusterStalled  FleetEventType = "stalled"
	ClusterDrifted  FleetEventType = "drifted"
	ClusterOrphaned FleetEventType = "orphaned"
	RolloutStarted  FleetEventType = "rollout-started"
	RolloutPaused   FleetEventType = "rollout-paused"
	RolloutFailed   FleetEventType = "rollout-failed"
	RolloutEnded    FleetEventType = "rollout-ended"
	// Pulse is not stored, and has no ID. Only a stream with a watch has pulses.
	Pulse FleetEventType = "pulse"
)

// FleetEvent is something that happened to a cluster or a rollout.
type FleetEvent struct {
	ID        int64             `json:"id" doc:"Rises in the order in which the events were committed."`
	Time      time.Time         `json:"time"`
	Type      FleetEventType    `json:"type" enum:"changed,ready,deleted,failed,stalled,drifted,orphaned,rollout-started,rollout-paused,rollout-failed,rollout-ended,pulse"`
	Cluster   string            `json:"cluster,omitempty"`
	Rollout   string            `json:"rollout,omitempty"`
	Labels    map[string]string `json:"labels,omitempty" doc:"The cluster's, or those that all of the rollout's clusters have."`
	Operation string            `json:"operation,omitempty"`
	Reason    string            `json:"reason,omitempty" doc:"The code of a failure."`
	Message   string            `json:"message"`
	Sandbox   bool              `json:"sandbox,omitempty"`
	Changed   bool              `json:"changed,omitempty" doc:"In a pulse: something watched has been written since the pulse before."`
}
