// Package api holds the bodies of berth's HTTP API.
package api

import (
	"encoding/json"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// The bodies that other packages define.
type (
	// Cluster is a cluster as the server returns it.
	Cluster = spec.StoredCluster
	// Outputs are the outputs of a cluster's stack.
	Outputs = spec.Outputs
	// Operation is one piece of work on a cluster.
	Operation = status.Operation
	// Event is one line of an operation's progress.
	Event = status.Event
	// Resource is something that a cluster made or borrows.
	Resource = status.Resource
	// PlatformTags go under the tags of every cluster.
	PlatformTags = spec.PlatformTags
	// Rollout takes a patch, or a change of the platform tags, to many clusters.
	Rollout = status.Rollout
	// Member is one cluster's part in a rollout.
	Member = status.Member
	// DryRun is what a change of the platform tags would do.
	DryRun = status.DryRun
	// Trust is whom a cluster's roles and private links let in.
	Trust = status.Trust
	// Caller is whoever sent a request, with their role and limits.
	Caller = access.Caller
	// TokenRequest asks for a named token.
	TokenRequest = access.TokenRequest
	// Token is a named token.
	Token = access.Token
	// Record is a request that changed something.
	Record = access.Record
	// PlanRequest asks for a plan.
	PlanRequest = spec.PlanRequest
	// File is one of that request's files.
	File = spec.File
	// Plan is a stored change to one or many clusters.
	Plan = status.Plan
	// FleetChange is what a plan or a rollout would do to its clusters.
	FleetChange = status.FleetChange
	// RolloutRequest asks for a rollout of a patch.
	RolloutRequest = spec.RolloutRequest
	// Revision is a cluster's spec and labels as one request left them.
	Revision = spec.Revision
	// FleetEvent is something that happened to a cluster or a rollout.
	FleetEvent = status.FleetEvent
	// ClusterTrust is one cluster's part in the trust of the fleet.
	ClusterTrust = status.ClusterTrust
	// Fleet is a page of the clusters by health, with their counts.
	Fleet = status.Fleet
	// ClusterHealth is one cluster in that page.
	ClusterHealth = status.ClusterHealth
	// Picture is the cloud under a cluster as berth last saw it.
	Picture = status.Picture
	// PlanSummary is a plan as a list shows it.
	PlanSummary = status.PlanSummary
	// Orphans are what a deleted cluster left behind.
	Orphans = status.Orphans
	// PoolRequest sets the ranges of an address pool.
	PoolRequest = status.PoolRequest
	// Pool is an address pool, with what is taken of it and what is free.
	Pool = status.Pool
	// Place is an account to import from or to scan.
	Place = spec.Place
	// ImportRequest asks for the cluster that describes an existing network.
	ImportRequest = spec.ImportRequest
	// Import is that cluster, with what it cannot express.
	Import = spec.Import
	// Unowned is a resource that bears a cluster's mark and belongs to no live cluster.
	Unowned = spec.Unowned
)

// List is one page of any list.
type List[T any] struct {
	Items      []T    `json:"items"`
	NextCursor string `json:"nextCursor" nullable:"true" doc:"Null on the last page."`
}

// MarshalJSON writes an empty cursor as null.
func (l List[T]) MarshalJSON() ([]byte, error) {
	page := struct {
		Items      []T     `json:"items"`
		NextCursor *string `json:"nextCursor"`
	}{Items: l.Items}
	if l.NextCursor != "" {
		page.NextCursor = &l.NextCursor
	}
	return json.Marshal(page)
}

// Problem is the body of every error, by RFC 9457.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Code is stable. Package status has a constant for each.
	Code   string       `json:"code"`
	Errors []spec.Fault `json:"errors,omitempty"`
}

func (p *Problem) Error() string { return p.Code + ": " + p.Detail }
