package cloud

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/berth-infra/berth/stacks/spec"
)

// ErrorCodes sorts a cloud's error codes by what they mean. A code that is in no list goes by its HTTP status.
type ErrorCodes struct {
	// Taken codes say that someone else's resource has a name that berth needs.
	Taken     []string
	Throttled []string
	Denied    []string
	// Transient codes clear without anyone's action. So does any code that ends in one of TransientSuffixes.
	Transient, TransientSuffixes []string
	// Propagating codes are transient only in the hub's account, where a role that was just made may be unknown for a
	// while.
	Propagating []string
}

// IsTransient reports whether a failure clears without anyone's action.
func (codes ErrorCodes) IsTransient(failure Failure) bool {
	if failure.Part == spec.PartHub && slices.Contains(codes.Propagating, failure.Code) {
		return true
	}
	endsIn := func(suffix string) bool { return strings.HasSuffix(failure.Code, suffix) }
	return slices.Contains(codes.Transient, failure.Code) || slices.ContainsFunc(codes.TransientSuffixes, endsIn)
}

// AllErrorCodes joins the codes of every cloud. A stored failure has its code, but not its cloud.
func AllErrorCodes() ErrorCodes {
	var all ErrorCodes
	for _, c := range registered {
		codes := c.Traits().Errors
		all.Taken = append(all.Taken, codes.Taken...)
		all.Throttled = append(all.Throttled, codes.Throttled...)
		all.Denied = append(all.Denied, codes.Denied...)
		all.Transient = append(all.Transient, codes.Transient...)
		all.TransientSuffixes = append(all.TransientSuffixes, codes.TransientSuffixes...)
		all.Propagating = append(all.Propagating, codes.Propagating...)
	}
	return all
}

// ProviderError is what a provider's message says of a refusal by the cloud.
type ProviderError struct {
	// Code is the cloud's own error code, or one of berth's.
	Code       string
	HTTPStatus int
	// RetryAfter is how long the cloud asked its caller to wait.
	RetryAfter time.Duration
}

// CodePattern finds an error's code in a message.
type CodePattern struct {
	Pattern *regexp.Regexp
	// Code is the code of every match. If Code is empty, the pattern's last group holds the code.
	Code string
}

// FindCode returns the code of the first pattern that matches, or "".
func FindCode(patterns []CodePattern, text string) string {
	for _, candidate := range patterns {
		if match := candidate.Pattern.FindStringSubmatch(text); match != nil {
			return cmp.Or(candidate.Code, match[len(match)-1])
		}
	}
	return ""
}
