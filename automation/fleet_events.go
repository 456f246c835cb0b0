package automation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth-infra/berth/automation/internal/authz"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// EventQuery chooses among the fleet's events.
type EventQuery struct {
	// After is the ID of the last event that the reader has, or 0.
	After     int64
	Since     time.Time
	Selectors []string
	// Follow waits for more once the reader has every event.
	Follow bool
	// Watch names the subjects of the feed's pulses, as TOPIC or TOPIC/NAME. With any, a feed that is given no start
	// begins after the newest event.
	Watch []string
}

// EventFeed passes on events until ctx ends. It calls send at least every second, if need be with no events.
type EventFeed func(ctx context.Context, send func([]status.FleetEvent) error) error

// FleetEvents opens a feed of the events that the caller may see. It refuses to resume where events would be missed.
func (s *Service) FleetEvents(ctx context.Context, caller Caller, query EventQuery) (EventFeed, error) {
	if err := Viewers.Admit(caller); err != nil {
		return nil, err
	}
	requirements, err := parseSelectors(query.Selectors)
	if err != nil {
		return nil, err
	}
	oldest, newest, err := s.store.EventRange(ctx)
	if err != nil {
		return nil, err
	}
	if query.After > newest || query.After > 0 && query.After < oldest-1 {
		return nil, lifecycle.Refuse(status.CodeEventsExpired,
			"the events after %d have expired, or the database was restored; read the clusters again, and start without an ID", query.After)
	}
	watched, err := s.newWatch(ctx, caller, query.Watch)
	if err != nil {
		return nil, err
	}
	if len(query.Watch) > 0 && query.After == 0 && query.Since.IsZero() {
		query.After = newest
	}
	wanted := labels.NewSelector().Add(append(authz.Visible(caller.Grant), requirements...)...)
	return func(ctx context.Context, send func([]status.FleetEvent) error) error {
		return s.store.Until(ctx, "", func() (bool, error) {
			if err := s.sendEvents(ctx, &query, wanted, send); err != nil {
				return false, err
			}
			return !query.Follow, watched.sendPulse(ctx, s.store, send)
		})
	}, nil
}

// sendEvents sends all that there is now, and moves the query past it.
func (s *Service) sendEvents(ctx context.Context, query *EventQuery, wanted labels.Selector, send func([]status.FleetEvent) error) error {
	const batch = 500
	for {
		events, err := s.store.FleetEvents(ctx, query.After, query.Since, batch)
		if err != nil {
			return fmt.Errorf("reading the fleet's events: %w", err)
		}
		count := len(events)
		if count > 0 {
			query.After = events[count-1].ID
		}
		err = send(slices.DeleteFunc(events, func(event status.FleetEvent) bool { return !wanted.Matches(labels.Set(event.Labels)) }))
		if err != nil || count < batch {
			return err
		}
	}
}
