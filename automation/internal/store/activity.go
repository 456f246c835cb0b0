package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Topic is a sort of record whose changes can be watched.
type Topic string

// The topics.
const (
	// TopicFleet changes only with what the list of the fleet shows.
	TopicFleet Topic = "fleet"
	// TopicClusters changes with every write to a cluster, its operations, its previews or its orphans.
	TopicClusters Topic = "clusters"
	TopicPlans    Topic = "plans"
	TopicRollouts Topic = "rollouts"
	TopicPools    Topic = "pools"
)

// Subject is one cluster, plan or rollout of a topic, or with no name the whole topic.
type Subject struct {
	Topic Topic
	Name  string
}

// touch counts a write. Each subject has a row of its own, so that writes to different subjects do not wait for each other.
// The rows are written last and in order, after every other lock has been taken.
func (t *Tx) touch(topic Topic, name string) {
	t.touched = append(t.touched, Subject{Topic: topic, Name: name})
}

func (t *Tx) saveActivity(ctx context.Context) error {
	slices.SortFunc(t.touched, func(a, b Subject) int { return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Name, b.Name)) })
	for _, subject := range slices.Compact(t.touched) {
		err := t.exec(ctx, `INSERT INTO activity VALUES ($1, $2, 1) ON CONFLICT (topic, name) DO UPDATE SET writes = activity.writes + 1`,
			string(subject.Topic), subject.Name)
		if err != nil {
			return err
		}
	}
	return nil
}

// Activity is a text that differs after any server has committed a write to one of some subjects.
func (s *Store) Activity(ctx context.Context, subjects []Subject) (string, error) {
	var counts []string
	for _, subject := range subjects {
		query := `SELECT count(*) || '/' || coalesce(sum(writes), 0) FROM activity WHERE topic = $1`
		args := []any{string(subject.Topic)}
		if subject.Name != "" {
			query += ` AND name = $2`
			args = append(args, subject.Name)
		}
		count, err := column(ctx, s.reads, query, args...)
		if err != nil {
			return "", fmt.Errorf("counting the writes to %s: %w", subject.Topic, err)
		}
		counts = append(counts, count...)
	}
	return strings.Join(counts, " "), nil
}

// pruneActivity forgets the subjects that are gone.
func (s *Store) pruneActivity(ctx context.Context) error {
	return s.deleteInBatches(ctx, `DELETE FROM activity WHERE (topic, name) IN (SELECT topic, name FROM activity a
		WHERE topic IN ($1, $2) AND NOT EXISTS (SELECT 1 FROM operations WHERE cluster = a.name)
		OR topic = $3 AND NOT EXISTS (SELECT 1 FROM plans WHERE id = a.name) LIMIT 1000) RETURNING name`,
		string(TopicFleet), string(TopicClusters), string(TopicPlans))
}
