package engine

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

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
	{regexp.MustCompile(`cannot create already existing`), status.ReasonAlreadyExists},
	{regexp.MustCompile(`(?:Code="|ERROR CODE: )([A-Za-z]\w*)`), ""},
	{regexp.MustCompile(`account ID not allowed`), status.ReasonWrongAccount},
	{regexp.MustCompile(`(?i)no valid credential sources|az login|building auth config|AADSTS\d+`), status.CodeNoCredentials},
	{regexp.MustCompile(`timeout while waiting for`), status.CodeTimedOut},
	{regexp.MustCompile(`request send failed|dial tcp.*(i/o timeout|no such host)`), status.CodeUnreachable},
	{regexp.MustCompile(`error reading from server|connection (refused|reset|error)|transport is closing|exited prematurely|Plugin did not respond|` +
		`could not read plugin|grpc: the client connection is closing|failed to load checkpoint: EOF|no space left on device|file too large`), status.ReasonInterrupted},
	{regexp.MustCompile(`already exists`), status.ReasonAlreadyExists},
	{regexp.MustCompile(`inline source runtime error|an unhandled error occurred|the program did not end`), status.CodeProgramFailed},
}

// retryAfter finds the wait that Azure asks for. The provider does not pass the header on, but the message repeats it.
var retryAfter = regexp.MustCompile(`(?i)(?:try again after|retry[- ]after):? '?(\d{1,4})\b`)

func codeOf(text string) string {
	for _, candidate := range codePatterns {
		if match := candidate.pattern.FindStringSubmatch(text); match != nil {
			return cmp.Or(candidate.code, match[len(match)-1])
		}
	}
	return status.CodeEngineFailed
}

// failureOf classifies one error of a run. op is the step that failed, if one had begun.
func failureOf(urn, op, text string) spec.Failure {
	f := spec.Failure{Code: codeOf(text), Detail: text}
	if match := retryAfter.FindStringSubmatch(text); match != nil {
		f.RetryAfter, _ = time.ParseDuration(match[1] + "s") // The pattern admits only digits.
	}
	f.Message = "the run failed: " + f.Code
	if !resource.URN(urn).IsValid() {
		return f
	}
	if kind, ok := spec.Kinds[resource.URN(urn).Type().String()]; ok {
		f.Part, f.Resource = partOf(resource.URN(urn)), resource.URN(urn).Name()
		f.Message = fmt.Sprintf("could not %s %s %s: %s", cmp.Or(op, "read"), kind.Noun, f.Resource, f.Code)
	}
	return f
}

// partOf goes by the outermost component in a URN's type.
func partOf(urn resource.URN) spec.Part {
	component, _, _ := strings.Cut(urn.QualifiedType().String(), "$")
	return spec.Parts[component]
}
