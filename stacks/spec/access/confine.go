package access

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/spec"
)

// inline is the entry of Policies that allows inline policies. They can grant whatever a managed one can.
const inline = "inline"

// Reaches reports whether the caller may act on a cluster that is in this account or subscription.
func (g Grant) Reaches(s spec.Spec) bool {
	if s.Azure != nil {
		return g.allowsPlace(g.Subscriptions, s.Azure.Subscription)
	}
	return s.AWS == nil || g.allowsPlace(g.Accounts, s.AWS.Account)
}

func (g Grant) placed() bool { return g.Accounts != nil || g.Subscriptions != nil }

func (g Grant) allowsPlace(list []string, id string) bool { return !g.placed() || holdsFold(list, id) }

func holdsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, text) })
}

// Oversteps lists everything in a valid cluster that the caller may not name.
func (g Grant) Oversteps(cluster spec.Cluster) spec.Faults {
	c := confinement{Grant: g}
	for _, key := range slices.Sorted(maps.Keys(g.Labels)) {
		if value, ok := cluster.Labels[key]; !ok || value != g.Labels[key] {
			c.refuse("labels."+key, "must be %q for this token; set it", g.Labels[key])
		}
	}
	s := cluster.Spec
	c.places(s)
	c.contexts(s)
	defaulted := s.Defaulted(cluster.Name) // A borrowed provider names an issuer too.
	c.issuer(defaulted.Identity.IssuerURL)
	c.thumbprints(defaulted.Identity.Thumbprints)
	c.policies(s)
	c.boundary(defaulted)
	return c.faults
}

type confinement struct {
	Grant
	faults spec.Faults
}

func (c *confinement) refuse(field, format string, args ...any) {
	c.faults = append(c.faults, spec.Fault{Field: field, Message: fmt.Sprintf(format, args...)})
}

func (c *confinement) outside(field, noun, value string, allowed []string) {
	remedy := "it may name none"
	if len(allowed) > 0 {
		remedy = "use one of " + strings.Join(allowed, ", ")
	}
	c.refuse(field, "names the %s %s, which this token may not; %s", noun, value, remedy)
}

var (
	accountInARN     = regexp.MustCompile(`arn:[^:]*:[^:]*:[^:]*:([^:]+):`)
	subscriptionInID = regexp.MustCompile(`(?i)/subscriptions/([^/]+)`)
)

// places looks at every text in the spec rather than at known fields, so that a new field is confined from the start.
func (c *confinement) places(s spec.Spec) {
	if s.Azure != nil && c.ClientIDs != nil && !holdsFold(c.ClientIDs, s.Azure.ClientID) {
		c.outside("spec.azure.clientId", "identity", fmt.Sprintf("%q", s.Azure.ClientID), c.ClientIDs)
	}
	if !c.placed() {
		return
	}
	s = s.Clone()
	s.Tags = nil
	data, _ := json.Marshal(s) // A spec always encodes, and decodes again.
	var tree any
	_ = json.Unmarshal(data, &tree)
	walk("spec", tree, func(path, text string) {
		var accounts, subscriptions []string
		switch {
		case strings.HasSuffix(path, ".externalId"):
		case accountForm.MatchString(text):
			accounts = []string{text}
		case strings.HasSuffix(path, ".subscription") || s.Azure != nil && strings.Contains(path, ".allowedPrincipals["):
			subscriptions = []string{text}
		case strings.HasSuffix(path, ".scope") && !strings.HasPrefix(strings.ToLower(text), "/subscriptions/"):
			subscriptions = []string{text} // It is above every subscription.
		}
		for _, match := range accountInARN.FindAllStringSubmatch(text, -1) {
			// In a policy a wildcard grants no more than the Resource * does. Elsewhere validation refuses it.
			if match[1] != "aws" && match[1] != "*" {
				accounts = append(accounts, match[1])
			}
		}
		for _, match := range subscriptionInID.FindAllStringSubmatch(text, -1) {
			subscriptions = append(subscriptions, match[1])
		}
		c.within(path, "account", accounts, c.Accounts)
		c.within(path, "subscription", subscriptions, c.Subscriptions)
	})
}

func (c *confinement) within(path, noun string, named, allowed []string) {
	for _, id := range named {
		if !holdsFold(allowed, id) {
			c.outside(path, noun, id, allowed)
		}
	}
}

func walk(path string, value any, visit func(path, text string)) {
	switch value := value.(type) {
	case string:
		visit(path, value)
	case []any:
		for i, element := range value {
			walk(fmt.Sprintf("%s[%d]", path, i), element, visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			walk(path+"."+key, value[key], visit)
		}
	}
}

func (c *confinement) contexts(s spec.Spec) {
	check := func(field, context string) {
		if context != "" && c.Contexts != nil && !slices.Contains(c.Contexts, context) {
			c.outside(field, "context", context, c.Contexts)
		}
	}
	if k := s.Kubernetes.Management; k != nil {
		check("spec.kubernetes.management.context", k.Context)
	}
	if k := s.Kubernetes.Workload; k != nil {
		check("spec.kubernetes.workload.context", k.Context)
	}
	if s.Hub != nil {
		check("spec.hub.context", s.Hub.Context)
	}
}

func (c *confinement) issuer(url string) {
	if url == "" || c.Issuers == nil {
		return
	}
	// A server may resolve dots and escapes, and so lead from beneath the prefix to somewhere else.
	plain := !strings.Contains(url, "/..") && !strings.ContainsAny(url, `%\`)
	if !slices.ContainsFunc(c.Issuers, func(allowed string) bool {
		prefix, beneath := strings.CutSuffix(allowed, "*")
		return strings.TrimSuffix(allowed, "/") == strings.TrimSuffix(url, "/") || beneath && plain && strings.HasPrefix(url, prefix)
	}) {
		c.outside("spec.identity.issuerUrl", "issuer", url, slices.DeleteFunc(slices.Clone(c.Issuers), thumbprintForm.MatchString))
	}
}

// thumbprints are limited with the issuers, since a thumbprint lets its certificate authority speak for the issuer.
func (c *confinement) thumbprints(named []string) {
	if c.Issuers == nil {
		return
	}
	allowed := slices.DeleteFunc(slices.Clone(c.Issuers), issuerForm.MatchString)
	for i, thumbprint := range named {
		if thumbprint != policy.PlaceholderThumbprint && !holdsFold(allowed, thumbprint) {
			c.outside(fmt.Sprintf("spec.identity.thumbprints[%d]", i), "thumbprint", thumbprint, allowed)
		}
	}
}

func (c *confinement) policies(s spec.Spec) {
	check := func(field, name string) {
		if c.Policies != nil && !holdsFold(c.Policies, name) {
			c.outside(field, "policy", name, c.Policies)
		}
	}
	if s.Identity.Preset != "" {
		check("spec.identity.preset", s.Identity.Preset)
	}
	for i, role := range s.Identity.Roles {
		path := fmt.Sprintf("spec.identity.roles[%d]", i)
		for j, arn := range role.PolicyARNs {
			check(fmt.Sprintf("%s.policyArns[%d]", path, j), arn)
		}
		for j, assignment := range role.Assignments {
			check(fmt.Sprintf("%s.assignments[%d].roleDefinitionId", path, j), arm.ID(assignment.RoleDefinitionID).Name())
		}
		if !role.Policy.Empty() {
			check(path+".policy", inline)
		}
	}
}

func (c *confinement) boundary(s spec.Spec) {
	switch {
	case c.PermissionsBoundary == "" || !s.HasIdentity():
	case s.Azure == nil && s.Identity.PermissionsBoundary != c.PermissionsBoundary:
		c.refuse("spec.identity.permissionsBoundary", "must be %s for this token; set it", c.PermissionsBoundary)
	case s.Azure != nil && c.Policies == nil:
		c.refuse("spec.identity", "cannot have the boundary that this token must set, since Azure has none; use a token that lists its policies")
	}
}
