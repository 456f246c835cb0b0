package cloud

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/berth-infra/berth/stacks/internal/fieldpath"
	"github.com/berth-infra/berth/stacks/spec"
)

// MaxItems bounds every list that the cloud does not bound more tightly. A VPC takes 200 subnets.
const MaxItems = 200

// Validator collects the faults of one spec. A cloud's Validate calls the shared checks with that cloud's rules.
type Validator struct {
	Spec
	spec.Faults
	History
	// Account is the cluster's account. It is empty while the field that gives it is at fault, and is then not compared.
	Account string
}

// Match checks a required text. want describes a valid text.
func (v *Validator) Match(path, text string, pattern *regexp.Regexp, want string) bool {
	switch {
	case text == "":
		v.Add(path, "is required; give %s", want)
	case !pattern.MatchString(text):
		v.Add(path, "%q is not valid; give %s", text, want)
	default:
		return true
	}
	return false
}

// AtMost checks the length of a list.
func (v *Validator) AtMost(path string, count, limit int) {
	if count > limit {
		v.Add(path, "has %d entries but may have %d; remove %d", count, limit, count-limit)
	}
}

// Each checks the size of a list and that no item repeats, then each item.
func (v *Validator) Each(path string, items []string, limit int, check func(path, item string)) {
	v.AtMost(path, len(items), limit)
	seen := map[string]bool{}
	for i, text := range items[:min(len(items), limit)] {
		if v.Once(seen, fieldpath.Item(path, i), text) {
			check(fieldpath.Item(path, i), text)
		}
	}
}

// Once checks that a key has not been seen before, and notes it. An empty key may repeat.
func (v *Validator) Once(seen map[string]bool, path, key string) bool {
	if seen[key] {
		v.Add(path, "%q is given twice; keep one", key)
		return false
	}
	seen[key] = key != ""
	return true
}

// OneOf checks that a value is among those allowed.
func OneOf[T ~string](v *Validator, path string, value T, allowed ...T) bool {
	if !slices.Contains(allowed, value) {
		v.Add(path, "%q is not known; use one of %v", value, allowed)
		return false
	}
	return true
}

// Prefix checks an IPv4 range, and returns the zero value if it is at fault.
func (v *Validator) Prefix(path, text string) netip.Prefix {
	block, err := netip.ParsePrefix(text)
	switch {
	case err != nil || !block.Addr().Is4():
		v.Add(path, "%q is not an IPv4 range; write it like %s", text, DefaultCIDR)
	case block != block.Masked():
		v.Add(path, "%s does not begin on its own boundary; write %s", text, block.Masked())
	default:
		return block
	}
	return netip.Prefix{}
}

// ServiceAccount checks the name of one Kubernetes service account.
func (v *Validator) ServiceAccount(path, account string) {
	namespace, name, _ := strings.Cut(account, "/")
	if !isDNSLabel(namespace) || !IsDomain(name) {
		v.Add(path, "%q is not one service account; write namespace/name in lower case, with no wildcard", account)
	}
}

var audienceForm = regexp.MustCompile(`^[^\s*$]{1,255}$`)

// Audience checks one audience of the cluster's tokens.
func (v *Validator) Audience(path, audience string) {
	v.Match(path, audience, audienceForm, "the exact aud of the cluster's tokens, with no space or wildcard")
}

func isDNSLabel(name string) bool { return len(validation.IsDNS1123Label(name)) == 0 }

// IsDomain reports whether a name is a domain name in lower case.
func IsDomain(name string) bool {
	if len(name) > validation.DNS1123SubdomainMaxLength {
		return false
	}
	for label := range strings.SplitSeq(name, ".") {
		if !isDNSLabel(label) {
			return false
		}
	}
	return true
}
