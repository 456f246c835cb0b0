package automation

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const (
	// pulseEvery is the longest silence on a feed with a watch, so that its reader soon notices a dead connection.
	pulseEvery  = 2 * time.Second
	maxSubjects = 8
)

// watch tells a feed's reader when some subjects have changed. Not every change is an event: a drift check that finds
// nothing is none.
type watch struct {
	subjects []store.Subject
	activity string
	pulsed   time.Time
}

// newWatch reads subjects that are written TOPIC or TOPIC/NAME.
func (s *Service) newWatch(ctx context.Context, caller Caller, texts []string) (*watch, error) {
	topics := []store.Topic{store.TopicFleet, store.TopicClusters, store.TopicPlans, store.TopicRollouts, store.TopicPools}
	if len(texts) > maxSubjects {
		return nil, lifecycle.Refuse(status.CodeBadRequest, "watch is given %d times; give it %d times at most", len(texts), maxSubjects)
	}
	w := &watch{}
	for _, text := range texts {
		topic, name, _ := strings.Cut(text, "/")
		subject := store.Subject{Topic: store.Topic(topic), Name: name}
		if !slices.Contains(topics, subject.Topic) || name != "" && (subject.Topic == store.TopicFleet || subject.Topic == store.TopicPools) {
			return nil, lifecycle.Refuse(status.CodeBadRequest,
				"watch is %.100q; give fleet, clusters, clusters/NAME, plans, plans/ID, rollouts, rollouts/ID or pools", text)
		}
		if caller.Selective() {
			subject.Name = "" // Otherwise the pulses would tell when a hidden cluster is worked on.
		}
		w.subjects = append(w.subjects, subject)
	}
	var err error
	w.activity, err = s.store.Activity(ctx, w.subjects)
	return w, err
}

// sendPulse sends a pulse if one is due.
func (w *watch) sendPulse(ctx context.Context, db *store.Store, send func([]status.FleetEvent) error) error {
	if len(w.subjects) == 0 {
		return nil
	}
	activity, err := db.Activity(ctx, w.subjects)
	changed := activity != w.activity
	if err != nil || !changed && time.Since(w.pulsed) < pulseEvery {
		return err
	}
	w.activity = activity
	w.pulsed = time.Now()
	return send([]status.FleetEvent{{Type: status.Pulse, Time: w.pulsed.UTC(), Changed: changed}})
}
