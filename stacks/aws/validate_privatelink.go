package aws

import (
	"regexp"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

const (
	// maxAllowedCIDRs leaves room in a security group's 60 rules for the network's own ranges.
	maxAllowedCIDRs = 50
)

var (
	principalResource    = regexp.MustCompile(`^(root|(role|user)/([!-)+-~]+/)?[\w+=,.@-]{1,64})$`)
	loadBalancerName     = regexp.MustCompile(`^[A-Za-z0-9]([-A-Za-z0-9]{0,30}[A-Za-z0-9])?$`)
	loadBalancerResource = regexp.MustCompile(`^loadbalancer/net/[-A-Za-z0-9]{1,32}/[0-9a-z]+$`)
	endpointServiceName  = regexp.MustCompile(`^(cn\.)?com\.amazonaws\.vpce\.([a-z0-9-]+)\.vpce-svc-[0-9a-z]+$`)
)

func (v validator) serviceSide(path string) {
	link := v.PrivateLink
	v.role(path+".roleArn", link.RoleARN, "")
	v.externalID(path+".externalId", link.ExternalID, link.RoleARN)
	v.Each(path+".allowedPrincipals", link.AllowedPrincipals, cloud.MaxPrincipals, v.principal)
	v.Each(path+".allowedCidrs", link.AllowedCIDRs, maxAllowedCIDRs, func(at, text string) { v.Prefix(at, text) })
}

func (v validator) principal(path, text string) {
	if strings.Contains(text, "*") {
		v.Add(path, "a wildcard would open the service to any AWS account; name each account as arn:aws:iam::ACCOUNT:root, or a role")
		return
	}
	if _, ok := v.arn(path, text, "iam", principalResource, "root"); ok && policy.WithoutPath(text) != text {
		v.Add(path, "AWS never matches a principal that has a path; write %s", policy.WithoutPath(text))
	}
}

func (v validator) serviceSource(path string, service spec.Service) {
	account := v.Accesses().For(spec.ForServices).Account
	known := v.Account != "" && !v.Under("spec.privateLink.roleArn")
	switch {
	case service.ServiceName != "":
		match := endpointServiceName.FindStringSubmatch(service.ServiceName)
		if match == nil || (v.partition != "" && match[2] != v.AWS.Region) {
			v.Add(path+".serviceName",
				"%q is not an endpoint service of this region; write it like com.amazonaws.vpce.%s.vpce-svc-0a1b2c3d",
				service.ServiceName, v.AWS.Region)
		}
	case strings.HasPrefix(service.LoadBalancer, "arn:"):
		parsed, ok := v.arn(path+".loadBalancer", service.LoadBalancer, "elasticloadbalancing",
			loadBalancerResource, "loadbalancer/net/name/0a1b2c3d")
		if ok && known && (parsed.AccountID != account || parsed.Region != v.AWS.Region) {
			v.Add(path+".loadBalancer", "must be in the service side's account %s and in %s; correct it, or set privateLink.roleArn",
				account, v.AWS.Region)
		}
	case service.LoadBalancer != "":
		v.Match(path+".loadBalancer", service.LoadBalancer, loadBalancerName, "a network load balancer's name or ARN")
	case known && account != v.Account && len(v.Services()) > 0:
		v.Add(path+".loadBalancer",
			"is required, since berth makes load balancers only in the cluster's account and the service side is in %s; name one there",
			account)
	}
}
