package engine

import (
	"cmp"
	"fmt"
	"regexp"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// codePatterns find a sign of one of berth's own codes in a message that no cloud makes sense of. The first match wins.
var codePatterns = []cloud.CodePattern{
	{Pattern: regexp.MustCompile(`timeout while waiting for|operation timed out`), Code: status.CodeTimedOut},
	{Pattern: regexp.MustCompile(`request send failed|TLS handshake timeout|dial tcp.*(i/o timeout|no such host)`), Code: status.CodeUnreachable},
	{Pattern: regexp.MustCompile(`error reading from server|connection (refused|reset|error)|transport is closing|exited prematurely|Plugin did not respond|` +
		`could not read plugin|grpc: the client connection is closing|failed to load checkpoint: EOF|no space left on device|file too large`), Code: status.ReasonInterrupted},
	{Pattern: regexp.MustCompile(`already exists`), Code: status.ReasonAlreadyExists},
	{Pattern: regexp.MustCompile(`inline source runtime error|an unhandled error occurred|the program did not end`), Code: status.CodeProgramFailed},
}

// readError asks each cloud in turn, since not every error of a run names its resource.
func readError(text string) cloud.ProviderError {
	for _, c := range cloud.All() {
		if read := c.ReadError(text); read.Code != "" {
			return read
		}
	}
	return cloud.ProviderError{Code: cmp.Or(cloud.FindCode(codePatterns, text), status.CodeEngineFailed)}
}

// quotaOf reports whether an error is about a quota, and which.
func quotaOf(code, text string) (cloud.Quota, bool) {
	for _, c := range cloud.All() {
		if quota, exceeded := c.Quota(code, text); exceeded {
			return quota, true
		}
	}
	return cloud.Quota{}, false
}

// failureOf classifies one error of a run. op is the step that failed, if one had begun.
func failureOf(urn, op, text string) cloud.Failure {
	read := readError(text)
	f := cloud.Failure{Code: read.Code, HTTPStatus: read.HTTPStatus, RetryAfter: read.RetryAfter, Detail: text}
	why := f.Code
	if quota, exceeded := quotaOf(f.Code, text); exceeded {
		why = f.Code + ": " + quota.String()
		f.Code = status.ReasonQuotaExceeded
	}
	f.Message = "the run failed: " + why
	failed := resource.URN(urn)
	if !failed.IsValid() {
		return f
	}
	if kind, ok := cloud.LookupKind(state.TypeOf(failed)); ok {
		f.Part = state.PartOf(failed)
		f.Resource = failed.Name()
		f.Message = fmt.Sprintf("could not %s %s %s: %s", cmp.Or(op, "read"), kind.Noun, f.Resource, why)
	}
	return f
}
