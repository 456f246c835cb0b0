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
	// Taken says that someone else's resource has a name that berth needs.
	Taken     []string
	Throttled []string
	Denied    []string
	// Transient is a trouble that passes by itself. So is any code that ends in one of TransientSuffixes.
	Transient, TransientSuffixes []string
	// Propagating is transient only in the hub's account, where a role that was just made may be unknown for a while.
	Propagating []string
}

// IsTransient reports whether a failure is one that passes by itself.
func (codes ErrorCodes) IsTransient(f Failure) bool {
	endsIn := func(suffix string) bool { return strings.HasSuffix(f.Code, suffix) }
	return slices.Contains(codes.Transient, f.Code) || slices.ContainsFunc(codes.TransientSuffixes, endsIn) ||
		f.Part == spec.PartHub && slices.Contains(codes.Propagating, f.Code)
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
	// Code is the cloud's own, or one of berth's.
	Code       string
	HTTPStatus int
	// RetryAfter is how long the cloud asked to be left alone.
	RetryAfter time.Duration
}

// CodePattern finds an error's code in a message.
type CodePattern struct {
	Pattern *regexp.Regexp
	// Code is what a match stands for. If it is empty, the pattern's last group holds the code.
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

// Quota is a limit on how many resources an account may have.
type Quota struct {
	// Name is empty if the error does not tell which quota it is.
	Name string
	// Otherwise are the ways to need less of it.
	Otherwise string
}

// BorrowNetwork is the way around any quota on networks and their gateways.
const BorrowNetwork = "or borrow a network with network.id"

func (q Quota) String() string {
	text := "a quota is used up; raise it"
	if q.Name != "" {
		text = "the quota on " + q.Name + " is used up; raise it"
	}
	if q.Otherwise == "" {
		return text + ", or delete what is no longer needed"
	}
	return text + ", " + q.Otherwise
}
