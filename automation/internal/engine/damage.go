package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/berth-infra/berth/automation/internal/engine/backend"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// unknownVersionError is the error of a state that may be whole, but that berth must not interpret.
type unknownVersionError struct{ version int }

func (e unknownVersionError) Error() string {
	return fmt.Sprintf("it has version %d, and this berth knows %d and %d",
		e.version, apitype.DeploymentSchemaVersionCurrent, apitype.DeploymentSchemaVersionLatest)
}

// checkStateVersion admits the two versions that Pulumi decodes as apitype.DeploymentV3.
func checkStateVersion(version int) error {
	switch version {
	case apitype.DeploymentSchemaVersionCurrent, apitype.DeploymentSchemaVersionLatest:
		return nil
	case 0:
		return errors.New("the file has no version")
	}
	return unknownVersionError{version}
}

// checkReferences finds the damage that leaves valid JSON. The CLI would refuse such a state too, but only
// after berth had taken its missing resources for deleted.
func (s *State) checkReferences() error {
	present := map[resource.URN]bool{"": true}
	for _, r := range s.deployment.Resources {
		if !r.URN.IsValid() {
			return fmt.Errorf("a resource has the URN %q", r.URN)
		}
		present[r.URN] = true
	}
	for _, op := range s.deployment.PendingOperations {
		if !op.Resource.URN.IsValid() {
			return fmt.Errorf("a pending operation has the URN %q", op.Resource.URN)
		}
	}
	for _, r := range s.deployment.Resources {
		for _, urn := range slices.Concat(r.Dependencies, []resource.URN{r.Parent}) {
			if !present[urn] {
				return fmt.Errorf("%s refers to %s, which the state lacks", r.URN.Name(), urn)
			}
		}
	}
	return nil
}

// damaged is the stall for a stack whose file cannot be used. Its message gives the way to restore the file.
func damaged(ctx context.Context, files backend.Files, stack, key string, cause error) *spec.Failure {
	failure := &spec.Failure{Code: status.ReasonStateUnreadable, Detail: cause.Error()}
	problem := fmt.Sprintf("the state of stack %s cannot be read (%v)", stack, cause)
	if _, unknown := errors.AsType[unknownVersionError](cause); unknown {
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
		return "", err
	}
	history = slices.DeleteFunc(history, func(key string) bool { return !strings.Contains(key, ".checkpoint.") })
	slices.Sort(history)
	var bestKey string
	var best *State
	// An edit keeps the time of the run before it. So of two copies with one time the later wins, and the backup comes last.
	for _, candidate := range append(history, key+backupSuffix) {
		data, err := files.Read(ctx, candidate)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return "", err
		}
		state, err := checkpoint{key: candidate, data: data}.parse()
		if err == nil && (best == nil || !state.deployment.Manifest.Time.Before(best.deployment.Manifest.Time)) {
			bestKey = candidate
			best = state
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
