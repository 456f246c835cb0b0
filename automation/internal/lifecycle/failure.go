package lifecycle

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/spec"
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
	taken     = []string{"ConflictingDomainExists", "RoleAssignmentExists"}
	throttled = []string{
		"Throttling", "ThrottlingException", "ThrottledException", "RequestLimitExceeded", "RequestThrottled", "RequestThrottledException",
		"TooManyRequestsException", "TooManyRequests", "PriorRequestNotComplete", "SlowDown",
		"SubscriptionRequestsThrottled", "RetryableError",
	}
	denied = []string{
		"AccessDenied", "AccessDeniedException", "UnauthorizedOperation", "AuthFailure", "InvalidClientTokenId", "ExpiredToken",
		"ExpiredTokenException", "SignatureDoesNotMatch", "OptInRequired", status.CodeNoCredentials,
		"AuthorizationFailed", "LinkedAuthorizationFailed", "InvalidAuthenticationToken", "InvalidAuthenticationTokenTenant", "ExpiredAuthenticationToken",
		"Forbidden", "RequestDisallowedByPolicy",
	}
	transient = []string{
		"InternalError", "InternalFailure", "InternalServerError", "ServerException", "ServiceFailure", "ServiceUnavailable", "Unavailable",
		"RequestTimeout", "RequestExpired", "DependencyViolation", "ConcurrentModification", "IncorrectState", "ResourceInUse",
		"ExistingVpcEndpointConnections", status.CodeUnreachable,
		"AnotherOperationInProgress", "CanceledAndSupersededDueToAnotherOperation", "Conflict", "ReferencedResourceNotProvisioned", "PrincipalNotFound",
		"ConcurrentFederatedIdentityCredentialsWritesForSingleManagedIdentity", "GatewayTimeout",
	}
	// A role that was just made may be unknown to the hub's account, and to EKS, for some seconds.
	propagating = []string{"MalformedPolicyDocument", "InvalidParameterException"}
)

// Classify gives a failure its condition reason and its severity.
func Classify(f spec.Failure) (reason string, severity Severity) {
	switch {
	case slices.Contains(stalling, f.Code):
		return f.Code, Stalling
	case slices.Contains(taken, f.Code):
		return status.ReasonAlreadyExists, Stalling
	case f.Code == status.ReasonInterrupted:
		return f.Code, Transient
	case slices.Contains(throttled, f.Code):
		return status.ReasonThrottled, Transient
	case slices.Contains(denied, f.Code):
		return status.ReasonAccessDenied, Persistent
	case slices.Contains(transient, f.Code), f.Part == spec.PartHub && slices.Contains(propagating, f.Code), strings.HasSuffix(f.Code, ".NotFound"):
		return status.ReasonCloudError, Transient
	case slices.Contains([]string{
		status.ReasonStackLocked, status.ReasonInUse, status.ReasonPendingAcceptance, status.CodeNotFound, status.CodeTimedOut,
		status.CodeProgramFailed, status.CodeEngineFailed, status.CodeEndpointDown, status.ReasonCancelled, status.ReasonQuotaExceeded,
	}, f.Code):
		return f.Code, Persistent
	}
	return classifyByStatus(f.HTTPStatus)
}

// classifyByStatus is for a code that berth does not know. Each of Azure's services has codes of its own.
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

func severityOf(f spec.Failure) Severity {
	_, severity := Classify(f)
	return severity
}

// worstFirst orders failures so that the first one decides what happens next.
func worstFirst(failures []spec.Failure) []spec.Failure {
	return slices.SortedStableFunc(slices.Values(failures), func(a, b spec.Failure) int {
		return cmp.Or(cmp.Compare(severityOf(b), severityOf(a)), strings.Compare(a.Resource, b.Resource))
	})
}
