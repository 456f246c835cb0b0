package spec

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/plan/tags"
)

const (
	maxNameLength = 40
	maxLabels     = 64
	// maxItems bounds every list that the cloud does not bound more tightly. A VPC takes 200 subnets.
	maxItems = 200
)

var (
	dnsLabel       = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`)
	labelKey       = regexp.MustCompile(`^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$`)
	labelValue     = regexp.MustCompile(`^([A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?)?$`)
	regionName     = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-\d+$`)
	accountID      = regexp.MustCompile(`^\d{12}$`)
	roleResource   = regexp.MustCompile(`^role/([!-)+-~]+/)?[\w+=,.@-]{1,64}$`)
	externalIDText = regexp.MustCompile(`^[\w+=,.@:/-]{2,}$`)
)

// validator checks a defaulted spec.
type validator struct {
	Spec
	Faults
	// partition and ownAccount are empty while the fields they come from are at fault, and are then not compared.
	partition, ownAccount string
	provisioned           bool
}

// Validate returns everything wrong with a cluster that can be known without asking the cloud.
func Validate(c Cluster) Faults { return validate(Document{Cluster: c}) }

func validate(c Document) Faults {
	if c.Spec.AWS != nil && c.Spec.Azure != nil {
		return validateBoth(c)
	}
	v := &validator{Spec: c.Spec.Defaulted(c.Name), provisioned: c.Provisioned}
	if v.name("name", c.Name); v.under("name") {
		// Defaults that derive from a faulty name would repeat the fault.
		v.Spec = c.Spec.Defaulted("cluster")
	}
	v.name("spec.infraId", v.InfraID)
	v.labels(c.Labels)
	v.otherCloud()
	if v.Azure != nil {
		v.azure()
	} else {
		v.aws()
	}
	v.network()
	oneOf(v, "spec.endpointAccess", v.EndpointAccess, Public, PublicAndPrivate, Private)
	v.privateLink()
	v.dns()
	v.sharedVPC()
	v.identity()
	v.hub()
	v.Faults = append(v.Faults, v.checkTags(v.Tags)...)
	v.kubernetes()
	oneOf(v, "spec.driftPolicy", v.DriftPolicy, DriftReport, DriftRepair)
	if !v.under("name") {
		v.unworkable(c.Name, c.Accepted)
	}
	return v.Faults
}

// validateBoth checks each cloud's own block, and the rest as the cloud's that fewer of its fields are foreign to.
func validateBoth(c Document) Faults {
	meant, other, block := c, c, "spec.azure"
	meant.Spec.Azure, other.Spec.AWS = nil, nil
	foreign := func(c Document) int {
		v := &validator{Spec: c.Spec}
		v.otherCloud()
		return len(v.Faults)
	}
	if foreign(other) < foreign(meant) {
		meant, other, block = other, meant, "spec.aws"
	}
	return slices.Concat(
		Faults{{Field: "spec.azure", Message: "cannot stand with aws, since a cluster is on one cloud; remove one of them"}},
		slices.DeleteFunc(validate(other), func(f Fault) bool { return !within(f.Field, block) }), validate(meant))
}

// checkTags reports what keeps a set of tags from this cluster's resources.
func (s Spec) checkTags(set map[string]string) Faults {
	found := tags.CheckAWS(set)
	if s.Azure != nil {
		found = tags.CheckAzure(set)
	} else if s.LoadBalancerController {
		found = append(found, tags.CheckController(set)...)
	}
	var faults Faults
	for _, fault := range found {
		faults.add(strings.TrimSuffix("spec.tags."+fault.Key, "."), "%s", fault.Message)
	}
	return faults
}

func (v *validator) name(path, name string) {
	switch {
	case name == "":
		v.add(path, "is required; give a name such as prod-1")
	case len(name) > maxNameLength:
		v.add(path, "has %d characters; shorten it to %d", len(name), maxNameLength)
	case !dnsLabel.MatchString(name):
		v.add(path, "%q is not a DNS label; use lower-case letters, digits and inner hyphens", name)
	}
}

func (v *validator) labels(labels map[string]string) {
	v.atMost("labels", len(labels), maxLabels)
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if !labelKey.MatchString(key) || !labelValue.MatchString(labels[key]) {
			v.add("labels."+key, "is not a Kubernetes label; use up to 63 letters, digits and inner - _ . in the key and in the value")
		}
	}
}

func (v *validator) aws() {
	if v.AWS == nil {
		v.add("spec.aws", "is required; give its region and account, or give spec.azure")
		v.AWS = &AWS{}
		return
	}
	if v.match("spec.aws.region", v.AWS.Region, regionName, "a region such as us-east-1") {
		v.partition = policy.Partition(v.AWS.Region)
	}
	if v.match("spec.aws.account", v.AWS.Account, accountID, "all 12 digits of an account ID, with leading zeros and no hyphens") {
		v.ownAccount = v.AWS.Account
	}
	v.role("spec.aws.roleArn", v.AWS.RoleARN, v.ownAccount)
	v.externalID("spec.aws.externalId", v.AWS.ExternalID, v.AWS.RoleARN)
}

// role checks an optional role's ARN, in a given account unless that is empty.
func (v *validator) role(path, text, account string) {
	if text == "" {
		return
	}
	parsed, ok := v.arn(path, text, "iam", roleResource, "role/name")
	if ok && account != "" && parsed.AccountID != account {
		v.add(path, "is in account %s; name a role in account %s", parsed.AccountID, account)
	}
}

func (v *validator) externalID(path, id, role string) {
	switch {
	case id == "":
	case role == "":
		v.add(path, "has no role to go with; give the role's ARN beside it, or remove it")
	case len(id) > 1224 || !externalIDText.MatchString(id):
		v.add(path, "is not an external ID that AWS takes; use 2 to 1224 letters, digits and + = , . @ : / - _")
	}
}

// arn parses an ARN of one service, in the cluster's partition. example is the resource part of a good one.
func (v *validator) arn(path, text, service string, resource *regexp.Regexp, example string) (arn.ARN, bool) {
	parsed, err := arn.Parse(text)
	regional := service != "iam"
	owned := accountID.MatchString(parsed.AccountID) || parsed.AccountID == "aws" && strings.HasPrefix(example, "policy/")
	switch {
	case err != nil, parsed.Service != service, !owned, !resource.MatchString(parsed.Resource),
		regional && !regionName.MatchString(parsed.Region), !regional && parsed.Region != "":
		good := arn.ARN{Partition: policy.Partition(v.AWS.Region), Service: service, AccountID: "123456789012", Resource: example}
		if regional {
			good.Region = v.AWS.Region
		}
		v.add(path, "%q is not the ARN that belongs here; write it like %s", text, good)
	case v.partition != "" && parsed.Partition != v.partition:
		v.add(path, "is in partition %s, but %s is in %s; begin it with arn:%[3]s:", parsed.Partition, v.AWS.Region, v.partition)
	default:
		return parsed, true
	}
	return parsed, false
}

func (v *validator) match(path, text string, pattern *regexp.Regexp, want string) bool {
	switch {
	case text == "":
		v.add(path, "is required; give %s", want)
	case !pattern.MatchString(text):
		v.add(path, "%q is not valid; give %s", text, want)
	default:
		return true
	}
	return false
}

func (v *validator) atMost(path string, count, limit int) {
	if count > limit {
		v.add(path, "has %d entries but may have %d; remove %d", count, limit, count-limit)
	}
}

// each checks the size of a list and that no item repeats, then each item.
func (v *validator) each(path string, items []string, limit int, check func(path, item string)) {
	v.atMost(path, len(items), limit)
	seen := map[string]bool{}
	for i, text := range items[:min(len(items), limit)] {
		if v.once(seen, item(path, i), text) {
			check(item(path, i), text)
		}
	}
}

func (v *validator) once(seen map[string]bool, path, key string) bool {
	if seen[key] {
		v.add(path, "%q is given twice; keep one", key)
		return false
	}
	seen[key] = key != ""
	return true
}

func oneOf[T ~string](v *validator, path string, value T, allowed ...T) bool {
	if !slices.Contains(allowed, value) {
		v.add(path, "%q is not known; use one of %v", value, allowed)
		return false
	}
	return true
}
