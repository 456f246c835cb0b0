package aws

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/internal/fieldpath"
	"github.com/berth-infra/berth/stacks/spec"
)

var (
	actionName    = regexp.MustCompile(`^(\*|[A-Za-z0-9-]+:[\w*?-]+)$`)
	resourceName  = regexp.MustCompile(`^(\*|arn:([^:]+):[^:]+:[^:]*:[^:]*:.+)$`)
	statementID   = regexp.MustCompile(`^[A-Za-z0-9]*$`)
	conditionName = regexp.MustCompile(`^(Null|(For(AllValues|AnyValue):)?(String(Not)?(Equals(IgnoreCase)?|Like)|` +
		`(Numeric|Date)((Not)?Equals|(Less|Greater)Than(Equals)?)|Bool|BinaryEquals|(Not)?IpAddress|Arn(Not)?(Equals|Like))(IfExists)?)$`)
)

func (v validator) inlinePolicy(path string, doc policy.Document) {
	if doc.Empty() {
		if doc.Version+doc.ID != "" {
			v.Add(path+".Statement", "is required; give a statement, or remove the policy")
		}
		return
	}
	cloud.OneOf(v.Validator, path+".Version", doc.Version, policy.Version, "2008-10-17")
	text := doc.JSON()
	if len(text) > maxInlinePolicy {
		v.Add(path, "has %d characters, and IAM takes %d; move some of it to a managed policy", len(text), maxInlinePolicy)
		return
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r > 0xff }) {
		v.Add(path, "has a character beyond Latin-1, which IAM refuses; look for curly quotes or long dashes")
	}
	ids := map[string]bool{}
	for i, statement := range doc.Statement {
		at := fieldpath.Item(path+".Statement", i)
		if v.Once(ids, at+".Sid", statement.Sid) && !statementID.MatchString(statement.Sid) {
			v.Add(at+".Sid", "%q is not valid; use letters and digits only", statement.Sid)
		}
		v.statement(at, statement)
	}
}

func (v validator) statement(path string, statement policy.Statement) {
	cloud.OneOf(v.Validator, path+".Effect", statement.Effect, "Allow", "Deny")
	if statement.Principal != nil {
		v.Add(path+".Principal", "has no place in a role's own policy; remove it, and say who is trusted with serviceAccounts or services")
	}
	either := func(field string, plain, negated policy.Strings, check func(path, text string)) {
		if (len(plain) == 0) == (len(negated) == 0) {
			v.Add(path+"."+field, "exactly one of %s and Not%[1]s is required; give one", field)
		}
		for i, text := range plain {
			check(fieldpath.Item(path+"."+field, i), text)
		}
		for i, text := range negated {
			check(fieldpath.Item(path+".Not"+field, i), text)
		}
	}
	either("Action", statement.Action, statement.NotAction, func(at, action string) {
		v.Match(at, action, actionName, "an action such as s3:GetObject")
	})
	either("Resource", statement.Resource, statement.NotResource, func(at, resource string) {
		if !v.Match(at, resource, resourceName, "an ARN or *") {
			return
		}
		partition := cmp.Or(resourceName.FindStringSubmatch(resource)[2], "*")
		if v.partition != "" && partition != v.partition && !strings.Contains(partition, "*") {
			v.Add(at, "is in partition %s and can never match in %s; begin it with arn:%[2]s:", partition, v.partition)
		}
	})
	for _, operator := range slices.Sorted(maps.Keys(statement.Condition)) {
		v.Match(path+".Condition."+operator, operator, conditionName, "one of IAM's operators, such as StringEquals")
		for _, key := range slices.Sorted(maps.Keys(statement.Condition[operator])) {
			if len(statement.Condition[operator][key]) == 0 {
				v.Add(path+".Condition."+operator+"."+key, "has no value to compare with; give one")
			}
		}
	}
}

// addedPolicy checks that statements can join the inline policy of a role of the preset.
func (v validator) addedPolicy(path string, role spec.Role) {
	v.inlinePolicy(path, role.Policy)
	if role.Policy.Empty() || v.Under(path) {
		return
	}
	if role.Policy.Version != policy.Version {
		v.Add(path+".Version", "must be %s, since the statements join the preset's policy; remove it", policy.Version)
	}
	// The private zones have no IDs yet, so this allows for the longest IDs.
	preset := v.cluster().hyperShift()
	preset.LocalZoneID = strings.Repeat("Z", maxHostedZoneID)
	preset.PrivateZoneID = preset.LocalZoneID
	own := preset.Worker()
	for _, operator := range preset.Operators() {
		if operator.Suffix == role.Name {
			own = operator.Policy
		}
	}
	if size := len(own.With(role.Policy).JSON()); size > maxInlinePolicy {
		v.Add(path, "has %d characters with the preset's own statements, and IAM takes %d; move some of it to a managed policy",
			size, maxInlinePolicy)
	}
}
