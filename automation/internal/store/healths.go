package store

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// looseComparison matches the ways in which people write KEY=VALUE and KEY!=VALUE.
var looseComparison = regexp.MustCompile(`\s*(!?)==?\s*`)

// SearchWords splits a text as both the index and a search do. No word holds a NUL, which PostgreSQL refuses.
func SearchWords(text string) []string {
	text = looseComparison.ReplaceAllString(text, "${1}=")
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) || r == ',' })
}

// searchText has a space on either side of each word, so that a pattern can ask for a whole one.
func searchText(texts []string) string {
	return " " + strings.Join(SearchWords(strings.Join(texts, " ")), " ") + " "
}

// searchable returns every word that the list shows of a cluster, and its labels and conditions as KEY=VALUE.
func searchable(c *lifecycle.Cluster, health status.ClusterHealth) (words, pairs string) {
	var labelled []string
	for key, value := range health.Labels {
		labelled = append(labelled, key+"="+value)
	}
	slices.Sort(labelled)
	shown := slices.Concat([]string{health.Name, health.Cloud, "·", health.Region, health.Account, health.Title, health.Health.Title()}, labelled)
	if health.Paused {
		shown = append(shown, status.HealthPaused.Title())
	}
	if cause := health.Cause; cause != nil {
		shown = append(shown, cause.Reason, "("+cause.Code+")", cause.Message)
	}
	whole := slices.Clone(shown)
	for _, condition := range c.Status.Conditions {
		whole = append(whole, condition.Type+"="+string(condition.Status))
	}
	return searchText(shown), searchText(whole)
}

// saveHealth keeps a cluster's row in the list of the fleet. A nil record and a tombstone have none.
func (t *Tx) saveHealth(ctx context.Context, name string, record lifecycle.Record) error {
	statement := `DELETE FROM healths WHERE cluster = $1 RETURNING cluster`
	args := []any{name}
	if c, ok := record.(*lifecycle.Cluster); ok {
		health := c.Health()
		words, pairs := searchable(c, health)
		statement = `INSERT INTO healths VALUES ($1, $2, $3, $4, $5) ON CONFLICT (cluster) DO UPDATE
			SET severity = excluded.severity, words = excluded.words, pairs = excluded.pairs, doc = excluded.doc
			WHERE healths.doc <> excluded.doc OR healths.pairs <> excluded.pairs RETURNING cluster`
		args = append(args, health.Health.Rank(), words, pairs, encode(health))
	}
	written, err := column(ctx, t.sql, statement, args...)
	if err != nil {
		return fmt.Errorf("indexing the health: %w", err)
	}
	if len(written) > 0 {
		t.touch(TopicFleet, name)
	}
	return nil
}

// unlisted is the condition on the table clusters, under the alias c, for a cluster that has no health.
const unlisted = onlyClusters + ` AND NOT EXISTS (SELECT 1 FROM healths WHERE cluster = c.name)`

// IndexHealths gives a health to the clusters that have been migrated, and not written since.
func (s *Store) IndexHealths(ctx context.Context) error {
	names, err := column(ctx, s.reads, `SELECT name FROM clusters c WHERE `+unlisted+` AND version = $1 ORDER BY name`, recordVersion)
	if err != nil {
		return err
	}
	var failed error
	for batch := range slices.Chunk(names, BatchSize) {
		failed = errors.Join(failed, s.Batch(ctx, func(t *Tx) error { return t.indexHealths(ctx, batch) }))
	}
	return failed
}

func (t *Tx) indexHealths(ctx context.Context, names []string) error {
	for _, name := range names {
		if err := t.lock(ctx, "cluster "+name); err != nil {
			return err
		}
		c, err := t.Cluster(ctx, name)
		if err == nil && c.Exists() {
			err = t.saveHealth(ctx, name, c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// HealthSelection chooses a page of the fleet, in the order of health and then of name.
type HealthSelection struct {
	Requirements labels.Requirements
	// Words must all be found. One with = must be found whole, and one with != must not be.
	Words []string
	// Health is empty for any.
	Health status.Health
	// The page begins after the cluster with AfterHealth and AfterName. Both are empty for the first page.
	AfterHealth status.Health
	AfterName   string
	Limit       int
}

var likeEscapes = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// searchCondition is the SQL for one word of a search.
func searchCondition(word string, args *arguments) string {
	word = likeEscapes.Replace(word)
	switch {
	case strings.Contains(word, "!="):
		return `pairs NOT LIKE ` + args.add("% "+strings.Replace(word, "!=", "=", 1)+" %") + ` ESCAPE '\'`
	case strings.HasSuffix(word, "="):
		return `pairs LIKE ` + args.add("% "+word+"%") + ` ESCAPE '\'` // The value is yet to be typed.
	case strings.Contains(word, "="):
		return `pairs LIKE ` + args.add("% "+word+" %") + ` ESCAPE '\'`
	}
	return `words LIKE ` + args.add("%"+word+"%") + ` ESCAPE '\'`
}

// labelled is the SQL for the rows whose column holds the name of a cluster that meets some requirements.
func labelled(requirements labels.Requirements, column string, args *arguments) (string, error) {
	tests, err := labelTests(requirements)
	where := []string{`TRUE`}
	for _, test := range tests {
		where = append(where, test.passed(column, args))
	}
	return strings.Join(where, " AND "), err
}

// where is the SQL for the labels and the words.
func (sel HealthSelection) where(args *arguments) (string, error) {
	where, err := labelled(sel.Requirements, "h.cluster", args)
	for _, word := range sel.Words {
		where += " AND " + searchCondition(word, args)
	}
	return where, err
}

// Healths returns a page of the fleet.
func (s *Store) Healths(ctx context.Context, sel HealthSelection) ([]status.ClusterHealth, error) {
	var args arguments
	where, err := sel.where(&args)
	if err != nil {
		return nil, err
	}
	if sel.Health != "" {
		where += ` AND severity = ` + args.add(sel.Health.Rank())
	}
	query := fmt.Sprintf(`SELECT doc FROM healths h WHERE %s AND (severity, cluster) > (%s, %s) ORDER BY severity, cluster LIMIT %s`,
		where, args.add(sel.AfterHealth.Rank()), args.add(sel.AfterName), args.add(sel.Limit))
	return documents[status.ClusterHealth](ctx, s.reads, query, args...)
}

// CountHealths counts the clusters that match a selection's labels and words, for each health.
func (s *Store) CountHealths(ctx context.Context, sel HealthSelection) ([]status.HealthCount, error) {
	var args arguments
	where, err := sel.where(&args)
	if err != nil {
		return nil, err
	}
	found, err := documents[[2]int](ctx, s.reads, `SELECT '[' || severity || ',' || count(*) || ']' FROM healths h WHERE `+where+` GROUP BY severity`, args...)
	var counts []status.HealthCount
	for rank, health := range status.Healths() {
		count := status.HealthCount{Health: health, Title: health.Title()}
		if i := slices.IndexFunc(found, func(pair [2]int) bool { return pair[0] == rank }); i >= 0 {
			count.Count = found[i][1]
		}
		counts = append(counts, count)
	}
	return counts, err
}

// CountClusters counts the clusters that meet some requirements, and those of them that have no health yet.
func (s *Store) CountClusters(ctx context.Context, requirements labels.Requirements) (total, withoutHealth int, err error) {
	var args arguments
	where, err := labelled(requirements, "c.name", &args)
	if err != nil {
		return 0, 0, err
	}
	err = s.reads.QueryRowContext(ctx, `SELECT count(*), count(*) - count(h.cluster) FROM clusters c LEFT JOIN healths h ON h.cluster = c.name
		WHERE `+onlyClusters+` AND `+where, args...).Scan(&total, &withoutHealth)
	return total, withoutHealth, err
}
