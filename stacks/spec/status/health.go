package status

import (
	"slices"
	"time"
)

// Health sums up a cluster's conditions in one word.
type Health string

// The healths.
const (
	HealthStalled   Health = "stalled"
	HealthFailing   Health = "failing"
	HealthAttention Health = "attention"
	HealthChanging  Health = "changing"
	HealthPaused    Health = "paused"
	HealthReady     Health = "ready"
)

// Healths lists the healths, the gravest first.
func Healths() []Health {
	return []Health{HealthStalled, HealthFailing, HealthAttention, HealthChanging, HealthPaused, HealthReady}
}

// Rank is the health's place in Healths.
func (h Health) Rank() int { return slices.Index(Healths(), h) }

// Troubled reports whether a person should look at the cluster.
func (h Health) Troubled() bool { return h.Rank() <= HealthAttention.Rank() }

// Title is the health as a page shows it.
func (h Health) Title() string {
	return map[Health]string{
		HealthStalled: "Stalled", HealthFailing: "Failing", HealthAttention: "Needs a look",
		HealthChanging: "Changing", HealthPaused: "Paused", HealthReady: "Ready",
	}[h]
}

// Health is that of a cluster which has only this condition.
func (c Condition) Health() Health {
	switch {
	case c.Type == Stalled && c.Status == True:
		return HealthStalled
	case c.Type == DeletionBlocked && c.Status == True:
		return HealthFailing
	case c.Type == Stalled, c.Type == DeletionBlocked:
		return HealthReady
	case c.Type == Reconciling && c.Status == True, c.Reason == ReasonProgressing, c.Reason == ReasonDeleting:
		return HealthChanging
	case c.Reason == ReasonPaused:
		return HealthPaused
	case c.Type == Reconciling, c.Reason == ReasonNotChecked, c.Reason == ReasonManagedExternally, c.Reason == ReasonDenied:
		return HealthReady
	case c.Type == Drifted && c.Status == False, c.Type != Drifted && c.Status == True:
		return HealthReady
	case slices.Contains([]string{Drifted, HubRegistered, TagsPropagated, KubernetesSynced}, c.Type),
		c.Reason == ReasonAwaitingIssuer, c.Reason == ReasonAwaitingCluster:
		return HealthAttention // The ground itself works.
	}
	return HealthFailing
}

// Gravest returns the first of the conditions with the gravest health. A blocked deletion goes before other failures,
// since it is their cause.
func (c Conditions) Gravest() Condition {
	if len(c) == 0 {
		return Condition{}
	}
	gravest := slices.MinFunc(c, func(a, b Condition) int { return a.Health().Rank() - b.Health().Rank() })
	if blocked := c.Get(DeletionBlocked); blocked.Status == True && gravest.Health() == HealthFailing {
		return blocked
	}
	return gravest
}

// ClusterHealth is a cluster as the list of the fleet shows it.
type ClusterHealth struct {
	Name    string            `json:"name"`
	Labels  map[string]string `json:"labels,omitempty"`
	Cloud   string            `json:"cloud" doc:"The cloud's name, for people."`
	Region  string            `json:"region"`
	Account string            `json:"account"`
	Health  Health            `json:"health" enum:"stalled,failing,attention,changing,paused,ready"`
	Title   string            `json:"title" doc:"The health for people, such as Drifted or Deletion blocked."`
	Paused  bool              `json:"paused,omitempty" doc:"The spec is paused, whatever the health."`
	Cause   *Cause            `json:"cause,omitempty" doc:"Absent if the cluster is ready."`
	Since   time.Time         `json:"since"`
}

// Cause is the condition that gives a cluster its health.
type Cause struct {
	Condition string `json:"condition"`
	Reason    string `json:"reason"`
	Code      string `json:"code,omitempty" doc:"The cloud's own error code, if it is not the reason."`
	Message   string `json:"message"`
}

// HealthCount is how many clusters have one health.
type HealthCount struct {
	Health Health `json:"health" enum:"stalled,failing,attention,changing,paused,ready"`
	Title  string `json:"title"`
	Count  int    `json:"count"`
}

// Fleet is one page of the clusters, the gravest first.
type Fleet struct {
	Total      int             `json:"total" doc:"All clusters that match the label selectors."`
	Counts     []HealthCount   `json:"counts" doc:"Those that also match the search, for every health."`
	Unlisted   int             `json:"unlisted,omitempty" doc:"How many more clusters an earlier release wrote last. They are listed once they are migrated."`
	Items      []ClusterHealth `json:"items"`
	NextCursor *string         `json:"nextCursor" doc:"Null on the last page."`
}
