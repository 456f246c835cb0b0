package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/berth-infra/berth/automation/internal/engine/backend"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
)

// ledgerKey is the file that holds a copy of the decisions on tokens and hubs. It is in the state backend, where
// a restore of the database does not reach it, and in a directory that Pulumi does not look at.
const ledgerKey = "berth/decisions.json"

// ReadLedger returns the ledger's decisions. The backend has no ledger until the first decision is made.
func (e *Engine) ReadLedger(ctx context.Context) (decisions []lifecycle.Decision, err error) {
	err = e.withFiles(ctx, func(ctx context.Context, files backend.Files) error {
		data, err := files.Read(ctx, ledgerKey)
		if errors.Is(err, fs.ErrNotExist) {
			// A read from a bucket that does not exist finds no file either. A listing tells the two apart.
			_, err := files.List(ctx, "berth")
			return err
		}
		if err != nil {
			return err
		}
		if err := json.Unmarshal(data, &decisions); err != nil {
			return fmt.Errorf("%s is damaged (%w); restore it, or remove it if the database is not from a backup", files.Locate(ledgerKey), err)
		}
		return nil
	})
	return decisions, err
}

// WriteLedger replaces the ledger. ctx must end before the caller's lease on the ledger does.
func (e *Engine) WriteLedger(ctx context.Context, decisions []lifecycle.Decision) error {
	data, err := json.Marshal(decisions)
	if err != nil {
		return fmt.Errorf("encoding the ledger: %w", err)
	}
	return e.withFiles(ctx, func(ctx context.Context, files backend.Files) error { return files.Write(ctx, ledgerKey, data) })
}
