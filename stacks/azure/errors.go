package azure

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

var errorCodes = cloud.ErrorCodes{
	Taken:     []string{"RoleAssignmentExists"},
	Throttled: []string{"TooManyRequests", "SubscriptionRequestsThrottled", "RetryableError"},
	Denied: []string{
		"AuthorizationFailed", "LinkedAuthorizationFailed", "InvalidAuthenticationToken", "InvalidAuthenticationTokenTenant",
		"ExpiredAuthenticationToken", "Forbidden", "RequestDisallowedByPolicy",
	},
	Transient: []string{
		"InternalServerError", "ServiceUnavailable", "GatewayTimeout", "AnotherOperationInProgress", "CanceledAndSupersededDueToAnotherOperation",
		"Conflict", "ReferencedResourceNotProvisioned", "PrincipalNotFound", "ConcurrentFederatedIdentityCredentialsWritesForSingleManagedIdentity",
	},
}

var codePatterns = []cloud.CodePattern{
	{Pattern: regexp.MustCompile(`cannot create already existing`), Code: status.ReasonAlreadyExists},
	{Pattern: regexp.MustCompile(`(?:Code="|ERROR CODE: )([A-Za-z]\w*)`)},
	// The check before a create quotes the response's body.
	{Pattern: regexp.MustCompile(`status code \d{3}, \{\s*(?:"error"\s*:\s*\{\s*)?"code"\s*:\s*"([A-Za-z]\w*)`)},
	{Pattern: regexp.MustCompile(`(?i)az login|building auth config|AADSTS\d+`), Code: status.CodeNoCredentials},
	{
		Pattern: regexp.MustCompile(`(AzureCLI|Client(Assertion|Secret|Certificate)|ManagedIdentity)Credential\b|OIDC (token|authentication)`),
		Code:    status.CodeNoCredentials,
	},
	{Pattern: httpStatus, Code: byStatus},
}

// retryAfter finds the wait that Azure asks for. The provider does not pass the header on, but the message repeats it.
var retryAfter = regexp.MustCompile(`(?i)(?:try again after|retry[- ]after):? '?(\d{1,4})\b`)

// httpStatus finds the status in each of the forms that azure-native gives an error.
var httpStatus = regexp.MustCompile(`(?:\bStatus(?:Code)?=|': status code |\bRESPONSE |HTTP status: )([45]\d\d)\b`)

// byStatus is a placeholder, which ReadError replaces with the name of the HTTP status.
// It is also the code that the provider makes up for a response that has none.
const byStatus = "Unknown"

func statusOf(text string) int {
	match := httpStatus.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	number, _ := strconv.Atoi(match[1]) // The pattern admits only digits.
	return number
}

// causeOf leaves out the failed read that azure-native reports ahead of the failed write that led to it.
func causeOf(text string) string {
	at := strings.LastIndex(text, ": Status=")
	if at < 0 || !strings.Contains(text[:at], "created but read failed") {
		return text
	}
	return text[at:]
}

// ReadError implements cloud.Provider.
func (Cloud) ReadError(text string) cloud.ProviderError {
	cause := causeOf(text)
	read := cloud.ProviderError{Code: cloud.FindCode(codePatterns, cause), HTTPStatus: statusOf(cause)}
	if read.Code == byStatus {
		read.Code = cmp.Or(strings.ReplaceAll(http.StatusText(read.HTTPStatus), " ", ""), byStatus)
	}
	if match := retryAfter.FindStringSubmatch(text); match != nil {
		read.RetryAfter, _ = time.ParseDuration(match[1] + "s") // The pattern admits only digits.
	}
	return read
}

// quotas has the quota for each error code.
var quotas = map[string]cloud.Quota{
	"VnetCountLimitReached": {Name: "virtual networks per region", Otherwise: cloud.BorrowNetwork},
	"ResourceGroupQuotaExceeded": {
		Name:      "resource groups per subscription",
		Otherwise: "or borrow a group with azure.resourceGroup",
	},
	"ResourceQuotaExceeded":       {Name: "resources of one type per resource group"},
	"RoleAssignmentLimitExceeded": {Name: "role assignments per subscription"},
}

// Quota implements cloud.Provider. Azure has a code for each type of resource, and several for public addresses,
// so Quota knows those codes by their endings.
func (Cloud) Quota(code, _ string) (cloud.Quota, bool) {
	if known, ok := quotas[code]; ok {
		return known, true
	}
	if strings.HasSuffix(code, "PublicIPCountLimitReached") {
		return cloud.Quota{
			Name:      "public IP addresses per region",
			Otherwise: "set network.egress: None, " + cloud.BorrowNetwork,
		}, true
	}
	return cloud.Quota{}, strings.HasSuffix(code, "CountLimitReached") || strings.HasSuffix(code, "QuotaExceeded")
}
