package aws

import (
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/internal/fieldpath"
	"github.com/berth-infra/berth/stacks/spec"
)

var (
	regionName     = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)+-\d+$`)
	accountID      = regexp.MustCompile(`^\d{12}$`)
	roleResource   = regexp.MustCompile(`^role/([!-)+-~]+/)?[\w+=,.@-]{1,64}$`)
	externalIDText = regexp.MustCompile(`^[\w+=,.@:/-]{2,}$`)
)

// validator checks a spec for AWS.
type validator struct {
	*cloud.Validator
	// partition is empty while the region is at fault, and is then not compared.
	partition string
}

func newValidator(v *cloud.Validator) validator {
	if !regionName.MatchString(v.AWS.Region) {
		return validator{Validator: v}
	}
	return validator{Validator: v, partition: policy.Partition(v.AWS.Region)}
}

func (v validator) cluster() cluster { return cluster{v.Spec} }

// Validate implements cloud.Specs.
func (Cloud) Validate(shared *cloud.Validator) {
	v := newValidator(shared)
	v.block()
	v.adopt()
	v.network()
	v.vpc()
	v.CheckPrivateLink(v.serviceSide, v.serviceSource)
	v.CheckDNS(v.zones)
	v.sharedVPC()
	v.identity()
	v.CheckHub()
}

// OptionalFields implements cloud.Specs.
func (Cloud) OptionalFields(s spec.Spec) []string {
	var fields []string
	note := func(field string, given bool) {
		if given {
			fields = append(fields, "spec."+field)
		}
	}
	note("network.zones", len(s.Network.Zones) > 0)
	note("network.secondaryCidrs", len(s.Network.SecondaryCIDRs) > 0)
	note("network.podSubnets", !s.Network.PodSubnets.IsZero())
	note("network.publicSubnets", s.Network.PublicSubnets != "")
	note("network.endpoints", len(s.Network.Endpoints) > 0)
	note("network.transitGateway", s.Network.TransitGateway != nil)
	note("network.flowLogs", s.Network.FlowLogs != nil)
	note("network.subnetTags", !s.Network.SubnetTags.IsZero())
	note("network.clusterName", s.Network.ClusterName != "")
	note("privateLink.roleArn", s.PrivateLink.RoleARN != "")
	note("privateLink.externalId", s.PrivateLink.ExternalID != "")
	note("privateLink.allowedCidrs", len(s.PrivateLink.AllowedCIDRs) > 0)
	note("identity.providerArn", s.Identity.ProviderARN != "")
	note("identity.thumbprints", len(s.Identity.Thumbprints) > 0)
	note("identity.permissionsBoundary", s.Identity.PermissionsBoundary != "")
	note("identity.path", s.Identity.Path != "")
	note("loadBalancerController", s.LoadBalancerController)
	adoptedFields(s, note)
	for i, role := range s.Identity.Roles {
		at := fieldpath.Item("identity.roles", i)
		note(at+".services", len(role.Services) > 0)
		note(at+".podIdentity", role.PodIdentity)
		note(at+".instanceProfile", role.InstanceProfile)
		note(at+".policyArns", len(role.PolicyARNs) > 0)
		note(at+".policy", !role.Policy.Empty())
	}
	return fields
}

// CheckTags implements cloud.Specs.
func (Cloud) CheckTags(s spec.Spec, set map[string]string) []tags.Fault {
	if s.LoadBalancerController {
		return append(tags.CheckAWS(set), tags.CheckController(set)...)
	}
	return tags.CheckAWS(set)
}

// CheckFleetTags implements cloud.Specs.
func (Cloud) CheckFleetTags(fleet spec.PlatformTags) []tags.Fault {
	return tags.CheckAWS(fleet.On(spec.PlatformAWS))
}

func (v validator) block() {
	v.Match("spec.aws.region", v.AWS.Region, regionName, "a region such as us-east-1")
	if v.Match("spec.aws.account", v.AWS.Account, accountID, "all 12 digits of an account ID, with leading zeros and no hyphens") {
		v.Account = v.AWS.Account
	}
	v.role("spec.aws.roleArn", v.AWS.RoleARN, v.Account)
	v.externalID("spec.aws.externalId", v.AWS.ExternalID, v.AWS.RoleARN)
}

// role checks an optional role's ARN, and that the role is in an account. An empty account is not compared.
func (v validator) role(path, text, account string) {
	if text == "" {
		return
	}
	parsed, ok := v.arn(path, text, "iam", roleResource, "role/name")
	if ok && account != "" && parsed.AccountID != account {
		v.Add(path, "is in account %s; name a role in account %s", parsed.AccountID, account)
	}
}

func (v validator) externalID(path, id, role string) {
	switch {
	case id == "":
	case role == "":
		v.Add(path, "has no role to go with; give the role's ARN beside it, or remove it")
	case len(id) > 1224 || !externalIDText.MatchString(id):
		v.Add(path, "is not an external ID that AWS takes; use 2 to 1224 letters, digits and + = , . @ : / - _")
	}
}

// arn parses an ARN of one service, in the cluster's partition. example is the resource part of a valid ARN.
func (v validator) arn(path, text, service string, resource *regexp.Regexp, example string) (arn.ARN, bool) {
	parsed, err := arn.Parse(text)
	regional := service != "iam"
	validRegion := parsed.Region == ""
	if regional {
		validRegion = regionName.MatchString(parsed.Region)
	}
	managedByAWS := parsed.AccountID == "aws" && strings.HasPrefix(example, "policy/")
	validAccount := accountID.MatchString(parsed.AccountID) || managedByAWS
	switch {
	case err != nil, parsed.Service != service, !validRegion, !validAccount, !resource.MatchString(parsed.Resource):
		good := arn.ARN{Partition: policy.Partition(v.AWS.Region), Service: service, AccountID: "123456789012", Resource: example}
		if regional {
			good.Region = v.AWS.Region
		}
		v.Add(path, "%q is not the ARN that belongs here; write it like %s", text, good)
	case v.partition != "" && parsed.Partition != v.partition:
		v.Add(path, "is in partition %s, but %s is in %s; begin it with arn:%[3]s:", parsed.Partition, v.AWS.Region, v.partition)
	default:
		return parsed, true
	}
	return parsed, false
}
