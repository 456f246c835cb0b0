package engine

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/berth-infra/berth/automation/internal/engine/state"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// codePatterns find the cloud's code in a provider's message, or a sign of one of berth's own. The first match wins.
var codePatterns = []struct {
	pattern *regexp.Regexp
	code    string
}{
	{regexp.MustCompile(`api error ([A-Za-z][\w.]*):`), ""},
	{regexp.MustCompile(`RequestID: [^,\s]*, ([A-Z][\w.]*):`), ""},
	// A NAT gateway that fails has a failure code in place of an API error.
	{regexp.MustCompile(`unexpected state .* last error: ([A-Z][\w.]*): `), ""},
	{regexp.MustCompile(`cannot create already existing`), status.ReasonAlreadyExists},
	{regexp.MustCompile(`(?:Code="|ERROR CODE: )([A-Za-z]\w*)`), ""},
	// The check before a create on Azure quotes the response's body.
	{regexp.MustCompile(`status code \d{3}, \{\s*(?:"error"\s*:\s*\{\s*)?"code"\s*:\s*"([A-Za-z]\w*)`), ""},
	{regexp.MustCompile(`account ID not allowed`), status.ReasonWrongAccount},
	{regexp.MustCompile(`(?i)no valid credential sources|az login|building auth config|AADSTS\d+`), status.CodeNoCredentials},
	{regexp.MustCompile(`(AzureCLI|Client(Assertion|Secret|Certificate)|ManagedIdentity)Credential\b|OIDC (token|authentication)`), status.CodeNoCredentials},
	{httpStatus, byStatus},
	{regexp.MustCompile(`timeout while waiting for|operation timed out`), status.CodeTimedOut},
	{regexp.MustCompile(`request send failed|TLS handshake timeout|dial tcp.*(i/o timeout|no such host)`), status.CodeUnreachable},
	{regexp.MustCompile(`error reading from server|connection (refused|reset|error)|transport is closing|exited prematurely|Plugin did not respond|` +
		`could not read plugin|grpc: the client connection is closing|failed to load checkpoint: EOF|no space left on device|file too large`), status.ReasonInterrupted},
	{regexp.MustCompile(`already exists`), status.ReasonAlreadyExists},
	{regexp.MustCompile(`inline source runtime error|an unhandled error occurred|the program did not end`), status.CodeProgramFailed},
}

// retryAfter finds the wait that Azure asks for. The provider does not pass the header on, but the message repeats it.
var retryAfter = regexp.MustCompile(`(?i)(?:try again after|retry[- ]after):? '?(\d{1,4})\b`)

// httpStatus finds the status in each of the forms that azure-native gives an error.
var httpStatus = regexp.MustCompile(`(?:\bStatus(?:Code)?=|': status code |\bRESPONSE |HTTP status: )([45]\d\d)\b`)

// byStatus stands for the name of the HTTP status. It is also the code that the provider makes up for a
// response that has none.
const byStatus = "Unknown"

func statusOf(text string) int {
	match := httpStatus.FindStringSubmatch(text)
	if match == nil {
		return 0
	}
	number, _ := strconv.Atoi(match[1]) // The pattern admits only digits.
	return number
}

func codeOf(text string) string {
	for _, candidate := range codePatterns {
		match := candidate.pattern.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		code := cmp.Or(candidate.code, match[len(match)-1])
		if code == byStatus {
			return cmp.Or(strings.ReplaceAll(http.StatusText(statusOf(text)), " ", ""), code)
		}
		return code
	}
	return status.CodeEngineFailed
}

// causeOf leaves out the failed read that azure-native reports ahead of the failed write that led to it.
func causeOf(text string) string {
	at := strings.LastIndex(text, ": Status=")
	if at < 0 || !strings.Contains(text[:at], "created but read failed") {
		return text
	}
	return text[at:]
}

// failureOf classifies one error of a run. op is the step that failed, if one had begun.
func failureOf(urn, op, text string) spec.Failure {
	cause := causeOf(text)
	f := spec.Failure{Code: codeOf(cause), HTTPStatus: statusOf(cause), Detail: text}
	if match := retryAfter.FindStringSubmatch(text); match != nil {
		f.RetryAfter, _ = time.ParseDuration(match[1] + "s") // The pattern admits only digits.
	}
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
	if kind, ok := spec.Kinds[state.TypeOf(failed)]; ok {
		f.Part = state.PartOf(failed)
		f.Resource = failed.Name()
		f.Message = fmt.Sprintf("could not %s %s %s: %s", cmp.Or(op, "read"), kind.Noun, f.Resource, why)
	}
	return f
}
