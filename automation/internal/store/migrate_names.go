package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/pressly/goose/v3"
)

// abridgeMessages is migration 8. Up to schema version 4, a stored message could name other clusters, and the server
// hid those names from confined callers as it answered. Now a stored message names none, and a failure or an
// operation keeps its full text beside it. SQL that both databases run has no regular expressions, hence Go.
func abridgeMessages() *goose.Migration {
	return goose.NewGoMigration(8, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
		for _, table := range []struct{ name, first, second string }{
			{"clusters", "name", "name"}, {"operations", "id", "id"}, {"events", "operation", "id"}, {"members", "rollout", "cluster"},
		} {
			if err := abridgeTable(ctx, tx, table.name, table.first, table.second); err != nil {
				return fmt.Errorf("taking other clusters' names out of the stored %s: %w", table.name, err)
			}
		}
		return nil
	}}, nil)
}

// otherClusters matches the two phrases in which those messages name other clusters.
var otherClusters = regexp.MustCompile(`(belongs to|borrowed by) cluster [a-z0-9-]+( and [a-z0-9-]+)*`)

// messageHolders are the keys that lead to messages. Nothing that a user wrote, such as a tag, is beneath them.
var messageHolders = []string{
	"status", "conditions", "failures", "failure", "error", "live", "proposal", "teardown", "platform", "deferred", "sync", "driftCheck",
}

// abridgeTable rewrites the documents of a table whose rows are identified by two columns, which may be the same.
func abridgeTable(ctx context.Context, tx *sql.Tx, table, first, second string) error {
	type row struct {
		first, second any
		doc           string
	}
	rows, err := tx.QueryContext(ctx, fmt.Sprintf(
		`SELECT %s, %s, doc FROM %s WHERE doc LIKE '%%belongs to cluster %%' OR doc LIKE '%%borrowed by cluster %%'`, first, second, table))
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // Err reports what went wrong.
	var found []row
	for rows.Next() {
		var r row
		if err := rows.Scan(&r.first, &r.second, &r.doc); err != nil {
			return err
		}
		found = append(found, r)
	}
	if err := rows.Err(); err != nil {
		return err
	}
	update := fmt.Sprintf(`UPDATE %s SET doc = $1 WHERE %s = $2 AND %s = $3`, table, first, second) //nolint:gosec // As above.
	for _, r := range found {
		if _, err := tx.ExecContext(ctx, update, string(abridgeJSON(json.RawMessage(r.doc), "")), r.first, r.second); err != nil {
			return err
		}
	}
	return nil
}

// abridgeJSON rewrites the messages in a value that stands under a key. It works on raw JSON, and not on today's
// types, so that every field survives whatever becomes of those.
func abridgeJSON(value json.RawMessage, key string) json.RawMessage {
	var list []json.RawMessage
	var object map[string]json.RawMessage
	switch {
	case !otherClusters.Match(value):
		return value
	case json.Unmarshal(value, &list) == nil:
		for i := range list {
			list[i] = abridgeJSON(list[i], key)
		}
		return json.RawMessage(encode(list))
	case json.Unmarshal(value, &object) != nil:
		return value
	}
	// An operation keeps the full text of its error, and a failure its own.
	var failure struct{ Message json.RawMessage }
	if json.Unmarshal(object["error"], &failure) != nil && (key == "failures" || key == "failure") {
		failure.Message = object["message"]
	}
	if object["unabridged"] == nil && otherClusters.Match(failure.Message) {
		object["unabridged"] = failure.Message
	}
	for name, field := range object {
		switch {
		case name == "message" || name == "detail":
			object[name] = otherClusters.ReplaceAll(field, []byte("$1 another cluster"))
		case slices.Contains(messageHolders, name):
			object[name] = abridgeJSON(field, name)
		}
	}
	return json.RawMessage(encode(object))
}
