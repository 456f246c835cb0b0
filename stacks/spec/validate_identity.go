package spec

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
)

// IAM's limits. Those that an account can raise are at their default, except for managed policies.
const (
	maxRoleName        = 64
	maxTrustPolicy     = 2048
	maxInlinePolicy    = 10240
	maxManagedPolicies = 20
	maxIssuerURL       = 255
	maxAudiences       = 100
	maxThumbprints     = 5
)

var (
	roleName         = regexp.MustCompile(`^[\w+=.@-]+$`) // IAM also takes a comma, but not in the ownership tag.
	policyResource   = regexp.MustCompile(`^policy/([\w+=,.@-]+/)*[\w+=,.@-]{1,128}$`)
	providerResource = regexp.MustCompile(`^oidc-provider/\S+$`)
	servicePrincipal = regexp.MustCompile(`^([a-z0-9-]+\.)+(amazonaws\.com(\.cn)?|amazonaws\.eu|aws\.internal)$`)
	audienceText     = regexp.MustCompile(`^[^\s*$]{1,255}$`)
	thumbprintText   = regexp.MustCompile(`^[0-9a-f]{40}$`)
	issuerPath       = regexp.MustCompile(`^(/[\w.~:@+=,-]+)*/?$`)
	actionName       = regexp.MustCompile(`^(\*|[A-Za-z0-9-]+:[\w*?-]+)$`)
	resourceName     = regexp.MustCompile(`^(\*|arn:([^:]+):[^:]+:[^:]*:[^:]*:.+)$`)
	statementID      = regexp.MustCompile(`^[A-Za-z0-9]*$`)
	conditionName    = regexp.MustCompile(`^(Null|(For(AllValues|AnyValue):)?(String(Not)?(Equals(IgnoreCase)?|Like)|` +
		`(Numeric|Date)((Not)?Equals|(Less|Greater)Than(Equals)?)|Bool|BinaryEquals|(Not)?IpAddress|Arn(Not)?(Equals|Like))(IfExists)?)$`)
)

func (v *validator) identity() {
	const path = "spec.identity"
	if v.Azure != nil {
		v.azureIdentity(path)
		return
	}
	id := v.Identity
	if id.ProviderARN != "" {
		v.provider(path + ".providerArn")
	}
	if id.IssuerURL != "" && !v.under(path+".providerArn") {
		v.issuer(path+".issuerUrl", id.IssuerURL)
	}
	v.each(path+".audiences", id.Audiences, maxAudiences, func(at, audience string) {
		v.match(at, audience, audienceText, "the exact aud of the cluster's tokens, with no space or wildcard")
	})
	v.thumbprints(path + ".thumbprints")
	if id.PermissionsBoundary != "" {
		v.managedPolicy(path+".permissionsBoundary", id.PermissionsBoundary)
	}

	taken := map[string]bool{}
	if id.Preset != "" && oneOf(v, path+".preset", id.Preset, PresetHyperShift) {
		longest, largest := 0, 0
		for _, operator := range (policy.HyperShift{}).Operators() {
			longest = max(longest, len(operator.Suffix))
			largest = max(largest, len(policy.Trust(v.tokens(), operator.ServiceAccounts, nil).JSON()))
		}
		if largest > maxTrustPolicy {
			v.add(path+".audiences", "make a trust policy of %d characters for the preset, and IAM takes %d; use fewer", largest, maxTrustPolicy)
		}
		if limit := maxRoleName - longest - 1; len(v.InfraID) > limit {
			v.add("spec.infraId", "has %d characters, but HyperShift's role names leave room for %d; set a shorter infraId", len(v.InfraID), limit)
		}
	}
	v.atMost(path+".roles", len(id.Roles), maxItems)
	for i, role := range id.Roles[:min(len(id.Roles), maxItems)] {
		v.identityRole(item(path+".roles", i), role, taken)
	}
}

func (v *validator) provider(path string) {
	parsed, ok := v.arn(path, v.Identity.ProviderARN, "iam", providerResource, "oidc-provider/oidc.example.com/prod-1")
	switch issuer := policy.Issuer(v.Identity.IssuerURL); {
	case !ok:
	case v.ownAccount != "" && parsed.AccountID != v.ownAccount:
		v.add(path, "is in account %s, but a role can trust only a provider of its own account; use one in %s", parsed.AccountID, v.ownAccount)
	case parsed.Resource != "oidc-provider/"+issuer:
		v.add(path, "is not the provider of issuer %s, so no token would match; correct one of them", issuer)
	}
}

func (v *validator) thumbprints(path string) {
	if len(v.Identity.Thumbprints) > 0 && v.Identity.ProviderARN != "" {
		v.add(path, "has no use with providerArn, since berth never changes a borrowed provider; remove it, and set them on the provider")
		return
	}
	v.each(path, v.Identity.Thumbprints, maxThumbprints, func(at, thumbprint string) {
		v.match(at, thumbprint, thumbprintText, "the SHA-1 of a certificate as 40 hexadecimal digits, with no colons")
	})
}

func (v *validator) issuer(path, text string) {
	parsed, err := url.Parse(text)
	switch {
	case err != nil || !strings.HasPrefix(text, "https://"):
		v.add(path, "%q must begin with https://; give the iss of the cluster's tokens", text)
	case len(text) > maxIssuerURL:
		v.add(path, "has %d characters; IAM takes %d, so use a shorter issuer", len(text), maxIssuerURL)
	case parsed.User != nil || strings.ContainsAny(text, "?#") || strings.Contains(parsed.Host, ":"):
		v.add(path, "IAM takes no user, port, query or fragment in an issuer; remove it")
	case !isDomain(parsed.Host) || !issuerPath.MatchString(parsed.EscapedPath()):
		v.add(path, "%q is not a plain URL with a lower-case host; give the exact iss of the cluster's tokens", text)
	case strings.Contains(text, "/.well-known/"):
		v.add(path, "is the discovery document, not the issuer; remove /.well-known/ and what follows")
	case strings.HasSuffix(text, "/"):
		v.add(path, "ends in a slash, which becomes part of the condition keys and keeps them from matching; remove it")
	}
}

func (v *validator) identityRole(path string, role Role, taken map[string]bool) {
	if v.presetKey(role.Name) != "" {
		v.addition(path, role, taken)
		v.each(path+".policyArns", role.PolicyARNs, maxManagedPolicies, v.managedPolicy)
		v.addedPolicy(path+".policy", role)
		return
	}
	switch full := v.InfraID + "-" + role.Name; {
	case !v.match(path+".name", role.Name, roleName, "letters, digits and _ + = . @ -"):
	case len(full) > maxRoleName:
		v.add(path+".name", "makes the role name %s of %d characters; shorten it by %d", full, len(full), len(full)-maxRoleName)
	case taken[strings.ToLower(role.Name)]:
		v.add(path+".name", "%q is taken by another role, and IAM ignores letter case; use another", role.Name)
	}
	taken[strings.ToLower(role.Name)] = true

	if len(role.ServiceAccounts)+len(role.Services) == 0 {
		v.add(path, "trusts nobody; give serviceAccounts or services")
	}
	v.each(path+".serviceAccounts", role.ServiceAccounts, maxItems, v.serviceAccount)
	v.each(path+".services", role.Services, maxItems, func(at, service string) {
		v.match(at, service, servicePrincipal, "a service principal such as eks.amazonaws.com")
	})
	v.each(path+".policyArns", role.PolicyARNs, maxManagedPolicies, v.managedPolicy)
	if size := len(policy.Trust(v.tokens(), role.ServiceAccounts, role.Services).JSON()); size > maxTrustPolicy {
		v.add(path+".serviceAccounts", "make a trust policy of %d characters, and IAM takes %d; split them over several roles", size, maxTrustPolicy)
	}
	v.inlinePolicy(path+".policy", role.Policy)
}

func (v *validator) serviceAccount(path, account string) {
	namespace, name, _ := strings.Cut(account, "/")
	if len(namespace) > 63 || !dnsLabel.MatchString(namespace) || !isDomain(name) {
		v.add(path, "%q is not one service account; write namespace/name in lower case, with no wildcard", account)
	}
}

func (v *validator) managedPolicy(path, text string) {
	parsed, ok := v.arn(path, text, "iam", policyResource, "policy/name")
	if ok && v.ownAccount != "" && parsed.AccountID != "aws" && parsed.AccountID != v.ownAccount {
		v.add(path, "is in account %s; use one of AWS's own policies or one in %s", parsed.AccountID, v.ownAccount)
	}
}

func (v *validator) inlinePolicy(path string, doc policy.Document) {
	if doc.Empty() {
		if doc.Version+doc.ID != "" {
			v.add(path+".Statement", "is required; give a statement, or remove the policy")
		}
		return
	}
	oneOf(v, path+".Version", doc.Version, policy.Version, "2008-10-17")
	text := doc.JSON()
	if len(text) > maxInlinePolicy {
		v.add(path, "has %d characters, and IAM takes %d; move some of it to a managed policy", len(text), maxInlinePolicy)
		return
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r > 0xff }) {
		v.add(path, "has a character beyond Latin-1, which IAM refuses; look for curly quotes or long dashes")
	}
	ids := map[string]bool{}
	for i, statement := range doc.Statement {
		at := item(path+".Statement", i)
		if v.once(ids, at+".Sid", statement.Sid) && !statementID.MatchString(statement.Sid) {
			v.add(at+".Sid", "%q is not valid; use letters and digits only", statement.Sid)
		}
		v.statement(at, statement)
	}
}

func (v *validator) statement(path string, s policy.Statement) {
	oneOf(v, path+".Effect", s.Effect, "Allow", "Deny")
	if s.Principal != nil {
		v.add(path+".Principal", "has no place in a role's own policy; remove it, and say who is trusted with serviceAccounts or services")
	}
	either := func(field string, plain, negated policy.Strings, check func(path, text string)) {
		if (len(plain) == 0) == (len(negated) == 0) {
			v.add(path+"."+field, "exactly one of %s and Not%[1]s is required; give one", field)
		}
		for i, text := range plain {
			check(item(path+"."+field, i), text)
		}
		for i, text := range negated {
			check(item(path+".Not"+field, i), text)
		}
	}
	either("Action", s.Action, s.NotAction, func(at, action string) { v.match(at, action, actionName, "an action such as s3:GetObject") })
	either("Resource", s.Resource, s.NotResource, func(at, resource string) {
		if !v.match(at, resource, resourceName, "an ARN or *") {
			return
		}
		partition := cmp.Or(resourceName.FindStringSubmatch(resource)[2], "*")
		if v.partition != "" && partition != v.partition && !strings.Contains(partition, "*") {
			v.add(at, "is in partition %s and can never match in %s; begin it with arn:%[2]s:", partition, v.partition)
		}
	})
	for _, operator := range slices.Sorted(maps.Keys(s.Condition)) {
		v.match(path+".Condition."+operator, operator, conditionName, "one of IAM's operators, such as StringEquals")
		for _, key := range slices.Sorted(maps.Keys(s.Condition[operator])) {
			if len(s.Condition[operator][key]) == 0 {
				v.add(path+".Condition."+operator+"."+key, "has no value to compare with; give one")
			}
		}
	}
}

// tokens describes the tokens of a defaulted spec's cluster.
func (s Spec) tokens() policy.Issued {
	return policy.Issued{ProviderARN: s.account().Provider(s.Identity.IssuerURL), IssuerURL: s.Identity.IssuerURL, Audiences: s.Identity.Audiences}
}
