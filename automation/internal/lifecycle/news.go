package lifecycle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Known is what the fleet's events have told of a cluster. It is taken before a change, so that only what is new is told.
type Known struct {
	conditions status.Conditions
	drift      []string
}

// KnownOf notes how a record stands.
func KnownOf(record Record) Known {
	c, isCluster := record.(*Cluster)
	if !isCluster {
		return Known{}
	}
	known := Known{conditions: slices.Clone(c.Status.Conditions)}
	for _, drift := range c.Status.Drift {
		known.drift = append(known.drift, string(cloud.Encode(drift)))
	}
	return known
}

// News lists the events of a change that has been concluded. The store gives them their IDs and their time.
func (k Known) News(record Record) []status.FleetEvent {
	owner, isStack := record.(StackRecord)
	if !isStack {
		return nil
	}
	stack := owner.Owned()
	var news []status.FleetEvent
	c, isCluster := record.(*Cluster)
	if isCluster && stack.Outbox.Revised != nil {
		news = append(news, revisedEvent(c))
	}
	for _, op := range stack.Outbox.Ended {
		// berth's retries fail again and again, and that is no news.
		if op.State == status.Failed && (op.RequestedBy != Berth || isCluster && k.troubleChanged(c)) {
			news = append(news, status.FleetEvent{
				Type: status.ClusterFailed, Operation: op.ID, Reason: op.Error.Code, Message: fmt.Sprintf("%s failed: %s", op.Kind, op.Error.Message),
			})
		}
	}
	switch {
	case stack.Outbox.Removed:
		news = append(news, status.FleetEvent{Type: status.ClusterDeleted, Message: "berth no longer has the cluster"})
	case stack.Outbox.Leftovers != nil:
		news = append(news, status.FleetEvent{Type: status.ClusterOrphaned, Message: fmt.Sprintf(
			"the deletion left %d resources behind; berth orphans lists them", len(stack.Outbox.Leftovers.Orphans.Resources))})
	case isCluster:
		news = append(news, k.conditionNews(c)...)
	}
	for i := range news {
		news[i].Cluster = stack.Name
		news[i].Labels = stack.Labels
		news[i].Sandbox = stack.Sandbox
	}
	return news
}

func revisedEvent(c *Cluster) status.FleetEvent {
	revised := c.Outbox.Revised
	event := status.FleetEvent{Type: status.ClusterChanged, Rollout: revised.Rollout, Message: fmt.Sprintf("generation %d, by %s", c.Generation, revised.RequestedBy)}
	if revised.Message != "" {
		event.Message += ": " + revised.Message
	}
	return event
}

// changed reports whether a condition has another status or another reason than it had.
func (k Known) changed(now status.Condition) bool {
	was := k.conditions.Get(now.Type)
	return was.Status != now.Status || was.Reason != now.Reason
}

func (k Known) troubleChanged(c *Cluster) bool {
	return slices.ContainsFunc(c.Status.Conditions, func(now status.Condition) bool {
		return now.Type != status.Reconciling && now.Type != status.Stalled && k.changed(now)
	})
}

func (k Known) conditionNews(c *Cluster) (news []status.FleetEvent) {
	conditions := c.Status.Conditions
	if ready := conditions.Get(status.Ready); ready.Status == status.True && k.changed(ready) {
		news = append(news, status.FleetEvent{Type: status.ClusterReady, Message: fmt.Sprintf("generation %d is applied", c.Generation)})
	}
	if stalled := conditions.Get(status.Stalled); stalled.Status == status.True && k.changed(stalled) {
		news = append(news, status.FleetEvent{Type: status.ClusterStalled, Reason: stalled.Reason, Message: stalled.Message})
	}
	// A cluster that has drifted already may drift further, and in a graver way.
	if i := slices.IndexFunc(c.Status.Drift, func(d status.Drift) bool { return !slices.Contains(k.drift, string(cloud.Encode(d))) }); i >= 0 {
		drift := c.Status.Drift[i]
		message := drift.Message
		if message == "" {
			message = fmt.Sprintf("%s %s is %s", cloud.KindOf(drift.Type).Noun, drift.Name, drift.Kind)
		}
		if others := len(c.Status.Drift) - 1; others > 0 {
			message += fmt.Sprintf(", and %d more things differ from the spec", others)
		}
		news = append(news, status.FleetEvent{Type: status.ClusterDrifted, Reason: status.ReasonDriftDetected, Message: message})
	}
	return news
}

// NewsSince lists the events of a change to a rollout. old is nil for a new one.
func (r *Rollout) NewsSince(old *Rollout) []status.FleetEvent {
	event := status.FleetEvent{Rollout: r.ID, Labels: r.Labels, Sandbox: r.Sandbox}
	switch {
	case old == nil:
		event.Type = status.RolloutStarted
		event.Message = "started by " + r.RequestedBy
	case old.State == r.State:
		return nil
	case r.State == status.Running:
		event.Type = status.RolloutStarted
		event.Message = "resumed"
	case r.State == status.Paused:
		event.Type = status.RolloutPaused
		event.Message = r.Message
	case r.State == status.Failed:
		event.Type = status.RolloutFailed
		event.Message = fmt.Sprintf("%d of its %d clusters failed", r.Failed, r.Total)
	default:
		event.Type = status.RolloutEnded
		event.Message = fmt.Sprintf("%s: %d of %d succeeded, %d skipped, %d refused", r.State, r.Succeeded, r.Total, r.Skipped, r.Refused)
	}
	event.Message = strings.TrimSuffix(fmt.Sprintf("%s; it is %s: %s", event.Message, r.subject(), r.Note), ": ")
	return []status.FleetEvent{event}
}

func (r *Rollout) subject() string {
	if r.OfTags() {
		return "of the platform tags"
	}
	return "over " + r.Selector
}
