package engine

import (
	"strings"
	"testing"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/aws"
)

func TestAzureErrorsGoByCodeAndElseByStatus(t *testing.T) {
	t.Parallel()
	const check = "cannot check existence of resource '/subscriptions/s/resourceGroups/g': status code "
	const raw = "PUT https://management.azure.com/x\n-----\nRESPONSE "
	for _, tc := range []struct {
		text, code, reason string
		severity           lifecycle.Severity
	}{
		{check + `403, {"error":{"code":"AuthorizationFailed","message":"no"}}`, "AuthorizationFailed", "AccessDenied", lifecycle.Persistent},
		{check + "429, {\r\n  \"error\": {\r\n    \"code\": \"TooManyRequests\"}}", "TooManyRequests", "Throttled", lifecycle.Transient},
		{check + "502, <html>Bad Gateway</html>", "BadGateway", "CloudError", lifecycle.Transient},
		{`Status=503 Message="the name already exists in another replica"`, "ServiceUnavailable", "CloudError", lifecycle.Transient},
		{`Status=401 Message="who?"`, "Unauthorized", "AccessDenied", lifecycle.Persistent},
		{`Status=400 Message="no"`, "BadRequest", "CloudError", lifecycle.Persistent},
		{`Status=429 Code="ResourceCollectionRequestsThrottled" Message="x"`, "ResourceCollectionRequestsThrottled", "Throttled", lifecycle.Transient},
		{`Status=403 Code="DenyAssignmentAuthorizationFailed" Message="x"`, "DenyAssignmentAuthorizationFailed", "AccessDenied", lifecycle.Persistent},
		{`Status=504 Code="ServerTimeout" Message="x"`, "ServerTimeout", "CloudError", lifecycle.Transient},
		{`Status=403 Code="RetryableError" Message="x"`, "RetryableError", "Throttled", lifecycle.Transient},
		{`Status=409 Code="ScopeLocked" Message="x"`, "ScopeLocked", "CloudError", lifecycle.Persistent},
		{`autorest/azure: Service returned an error. Status=500 Code="Unknown" Message="Unknown service error"`, "InternalServerError", "CloudError", lifecycle.Transient},
		{raw + "409: 409 Conflict\nERROR CODE: AnotherOperationInProgress", "AnotherOperationInProgress", "CloudError", lifecycle.Transient},
		{raw + "503: 503 Service Unavailable\nERROR CODE UNAVAILABLE", "ServiceUnavailable", "CloudError", lifecycle.Transient},
		{"unexpected response from Azure: '<html>', HTTP status: 502 Bad Gateway", "BadGateway", "CloudError", lifecycle.Transient},
		{`resource created but read failed Status=404 Code="ResourceNotFound" Message="x": Status=200 Code="RetryableError" Message="y"`, "RetryableError", "Throttled", lifecycle.Transient},
		{"ClientAssertionCredential authentication failed. " + raw + "400: 400 Bad Request", "NoCredentials", "AccessDenied", lifecycle.Persistent},
		{"failed to read OIDC token from /var/run/token: no such file", "NoCredentials", "AccessDenied", lifecycle.Persistent},
		{`azure-native:managedidentity:FederatedIdentityCredential::c: Status=503 Message="x"`, "ServiceUnavailable", "CloudError", lifecycle.Transient},
		{"operation timed out", "TimedOut", "TimedOut", lifecycle.Persistent},
	} {
		f := failureOf("", "", tc.text)
		if reason, severity := lifecycle.Classify(f); f.Code != tc.code || reason != tc.reason || severity != tc.severity {
			t.Errorf("%s\ngave %s, %s, %d; want %s, %s, %d", tc.text, f.Code, reason, severity, tc.code, tc.reason, tc.severity)
		}
	}
}

func TestAQuotaIsNamedWithTheWaysOut(t *testing.T) {
	t.Parallel()
	urn := "urn:pulumi:x::berth::" + names.TypeNetwork + "$" + aws.TypeSubnet + "::a"
	for text, words := range map[string][]string{
		"api error AddressLimitExceeded: x":                                          {"AddressLimitExceeded", "Elastic IP addresses per Region", "raise", "network.egress: Single", "network.id"},
		"api error VpcLimitExceeded: x":                                              {"VPCs per Region", "raise", "network.id"},
		"api error NatGatewayLimitExceeded: x":                                       {"NAT gateways per Availability Zone", "network.egress: Single"},
		"RequestID: 1, TooManyLoadBalancers: x":                                      {"Network Load Balancers per Region"},
		"RequestID: 1, LimitExceeded: Cannot exceed quota for RolesPerAccount: 1000": {"RolesPerAccount"},
		`Status=400 Code="StaticPublicIPCountLimitReached" Message="x"`:              {"public IP addresses", "network.egress: None"},
		`Status=400 Code="NsgCountLimitReached" Message="x"`:                         {"NsgCountLimitReached", "raise"},
	} {
		f := failureOf(urn, "create", text)
		if reason, severity := lifecycle.Classify(f); f.Code != "QuotaExceeded" || reason != "QuotaExceeded" || severity != lifecycle.Persistent {
			t.Errorf("%s gave %s, %s, %d", text, f.Code, reason, severity)
		}
		for _, word := range append(words, "could not create subnet a: ") {
			if !strings.Contains(f.Message, word) {
				t.Errorf("%q lacks %q", f.Message, word)
			}
		}
	}
	if reason, _ := lifecycle.Classify(failureOf(urn, "create", "api error RequestLimitExceeded: x")); reason != "Throttled" {
		t.Errorf("a limit on requests is %s", reason)
	}
}
