package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/internal/engine/backend"
	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// damaged returns the failure for a stack whose file cannot be used. Its message gives the way to restore the file.
func damaged(ctx context.Context, files backend.Files, stack, key string, cause error) *cloud.Failure {
	failure := &cloud.Failure{Code: status.ReasonStateUnreadable, Detail: cause.Error()}
	problem := fmt.Sprintf("the state of stack %s cannot be read (%v)", stack, cause)
	if _, unknown := errors.AsType[state.UnknownVersionError](cause); unknown {
		problem += "; use the berth or Pulumi release that wrote it, or go back to a copy"
	}
	good, err := newestGoodCopy(ctx, files, stack, key)
	switch {
	case err != nil:
		failure.Message = fmt.Sprintf("%s. Restore %s from its history or a backup, then apply the spec again", problem, files.Locate(key))
		failure.Detail += "\nlooking for a good copy: " + err.Error()
	case good == "":
		failure.Message = fmt.Sprintf("%s, and it has no good copy. Restore %s from a backup, then apply the spec again; "+
			"or remove it, and give the resources up with delete --retain or orphans abandon", problem, files.Locate(key))
	default:
		failure.Message = fmt.Sprintf("%s. To restore its newest good copy, %s, then apply the spec again", problem, files.CopyAdvice(good, key))
	}
	return failure
}

// newestGoodCopy returns the key of the backup or of a copy in the history, or "" if none is whole.
func newestGoodCopy(ctx context.Context, files backend.Files, stack, key string) (string, error) {
	history, err := files.List(ctx, historyDir(stack))
	if err != nil {
		return "", fmt.Errorf("listing the history: %w", err)
	}
	history = slices.DeleteFunc(history, func(key string) bool { return !strings.Contains(key, ".checkpoint.") })
	slices.Sort(history)
	var bestKey string
	var best *state.State
	// An edit keeps the time of the run before it. So of two copies with one time the later wins, and the backup comes last.
	for _, candidate := range append(history, key+backupSuffix) {
		data, err := files.Read(ctx, candidate)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return "", fmt.Errorf("reading %s: %w", files.Locate(candidate), err)
		}
		parsed, err := state.ParseCheckpoint(data)
		if err == nil && (best == nil || !parsed.Written().Before(best.Written())) {
			bestKey = candidate
			best = parsed
		}
	}
	return bestKey, nil
}

// refusedState finds the CLI's complaints about a state that berth itself could read.
var refusedState = regexp.MustCompile(`snapshot integrity failure; refusing to use it.*|(?:uses features that are not supported|needs support for the following features).*`)

// explain replaces the failure of a run that the CLI refused because of the state or its passphrase.
func (s *Session) explain(result Result) Result {
	for i, f := range result.Failures {
		if f.Resource != "" {
			continue
		}
		if strings.Contains(f.Detail, "incorrect passphrase") {
			result.Failures[i].Message = fmt.Sprintf("stack %s was made with another passphrase than the one in %s; restore that file, and restart the server",
				s.stack, s.engine.PassphraseFile)
		}
		if complaint := refusedState.FindString(f.Detail); complaint != "" {
			result.Failures[i].Code = status.ReasonStateUnreadable
			result.Failures[i].Message = fmt.Sprintf("Pulumi refuses the state of stack %s (%s). Restore a copy from .pulumi/%s in the state backend, "+
				"or use the release that wrote the state; then apply the spec again", s.stack, complaint, historyDir(s.stack))
		}
	}
	return result
}
