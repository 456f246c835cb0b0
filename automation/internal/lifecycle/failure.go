package lifecycle

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Severity says what berth does about a failure.
type Severity int

// The severities, mildest first.
const (
	// Transient failures are tried again within the same operation.
	Transient Severity = iota
	// Persistent failures end the operation, and berth tries again with a new one.
	Persistent
	// Stalling failures wait for a person.
	Stalling
)

var (
	stalling = []string{
		status.ReasonResourceMissing, status.ReasonUnresolvable, status.ReasonWrongAccount, status.ReasonAlreadyExists,
		status.ReasonDuplicateResources, status.ReasonDestructiveChange, status.ReasonUnknownStack, status.ReasonStateMissing,
		status.ReasonStateUnreadable, status.ReasonDatabaseBehind,
	}
)

// Classify gives a failure its condition reason and its severity.
func Classify(f cloud.Failure) (reason string, severity Severity) {
	codes := cloud.AllErrorCodes()
	switch {
	case slices.Contains(stalling, f.Code):
		return f.Code, Stalling
	case slices.Contains(codes.Taken, f.Code):
		return status.ReasonAlreadyExists, Stalling
	case f.Code == status.ReasonInterrupted:
		return f.Code, Transient
	case slices.Contains(codes.Throttled, f.Code):
		return status.ReasonThrottled, Transient
	case f.Code == status.CodeNoCredentials, slices.Contains(codes.Denied, f.Code):
		return status.ReasonAccessDenied, Persistent
	case f.Code == status.CodeUnreachable, codes.IsTransient(f):
		return status.ReasonCloudError, Transient
	case slices.Contains([]string{
		status.ReasonStackLocked, status.ReasonInUse, status.ReasonPendingAcceptance, status.CodeNotFound, status.CodeTimedOut,
		status.CodeProgramFailed, status.CodeEngineFailed, status.CodeEndpointDown, status.ReasonCancelled, status.ReasonQuotaExceeded,
	}, f.Code):
		return f.Code, Persistent
	}
	return classifyByStatus(f.HTTPStatus)
}

// classifyByStatus is for a code that berth does not know. On some clouds each service has codes of its own.
func classifyByStatus(httpStatus int) (reason string, severity Severity) {
	switch {
	case httpStatus == http.StatusUnauthorized, httpStatus == http.StatusForbidden:
		return status.ReasonAccessDenied, Persistent
	case httpStatus == http.StatusTooManyRequests:
		return status.ReasonThrottled, Transient
	case httpStatus == http.StatusRequestTimeout, httpStatus >= http.StatusInternalServerError:
		return status.ReasonCloudError, Transient
	}
	return status.ReasonCloudError, Persistent
}

func severityOf(f cloud.Failure) Severity {
	_, severity := Classify(f)
	return severity
}

// worstFirst orders failures so that the first one decides what happens next.
func worstFirst(failures []cloud.Failure) []cloud.Failure {
	return slices.SortedStableFunc(slices.Values(failures), func(a, b cloud.Failure) int {
		return cmp.Or(cmp.Compare(severityOf(b), severityOf(a)), strings.Compare(a.Resource, b.Resource))
	})
}
