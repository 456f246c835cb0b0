package spec

import (
	"regexp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/policy"
)

const (
	maxServices     = 20
	maxPrincipals   = 50
	maxHostedZoneID = 32
	// maxAllowedCIDRs leaves room in a security group's 60 rules for the network's own ranges.
	maxAllowedCIDRs = 50
)

var (
	principalResource    = regexp.MustCompile(`^(root|(role|user)/([!-)+-~]+/)?[\w+=,.@-]{1,64})$`)
	loadBalancerName     = regexp.MustCompile(`^[A-Za-z0-9]([-A-Za-z0-9]{0,30}[A-Za-z0-9])?$`)
	loadBalancerResource = regexp.MustCompile(`^loadbalancer/net/[-A-Za-z0-9]{1,32}/[0-9a-z]+$`)
	endpointServiceName  = regexp.MustCompile(`^(cn\.)?com\.amazonaws\.vpce\.([a-z0-9-]+)\.vpce-svc-[0-9a-z]+$`)
	hostedZoneID         = regexp.MustCompile(`^[A-Za-z0-9]{1,32}$`)
)

func (v *validator) privateLink() {
	const path = "spec.privateLink"
	link := v.PrivateLink
	oneOf(v, path+".managedBy", link.ManagedBy, ManagedByBerth, ManagedExternally)
	source := v.serviceSource
	if v.Azure != nil {
		source = v.azureSource
		v.azureServiceSide(path)
	} else {
		v.role(path+".roleArn", link.RoleARN, "")
		v.externalID(path+".externalId", link.ExternalID, link.RoleARN)
		v.each(path+".allowedPrincipals", link.AllowedPrincipals, maxPrincipals, v.principal)
		v.each(path+".allowedCidrs", link.AllowedCIDRs, maxAllowedCIDRs, func(at, text string) { v.prefix(at, text) })
	}

	v.atMost(path+".services", len(link.Services), maxServices)
	names, records, balancers := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for i, service := range link.Services[:min(len(link.Services), maxServices)] {
		at := item(path+".services", i)
		if v.once(names, at+".name", service.Name) {
			v.name(at+".name", service.Name)
		}
		if service.Port < 1 || service.Port > 65535 {
			v.add(at+".port", "must be from 1 to 65535; give the port that the service listens on")
		}
		v.each(at+".records", service.Records, maxItems, func(at, record string) {
			if v.once(records, at, record) && record != "*" && !isDomain(strings.TrimPrefix(record, "*.")) {
				v.add(at, "%q is not a record's name; give one within the local zone, such as api or *.apps", record)
			}
		})
		v.once(balancers, at+".loadBalancer", service.LoadBalancer)
		if service.LoadBalancer != "" && service.ServiceName != "" {
			v.add(at+".serviceName", "cannot stand with loadBalancer; either publish a load balancer or connect to someone else's service")
		} else {
			source(at, service)
		}
	}
}

func (v *validator) principal(path, text string) {
	if strings.Contains(text, "*") {
		v.add(path, "a wildcard would open the service to any AWS account; name each account as arn:aws:iam::ACCOUNT:root, or a role")
		return
	}
	if _, ok := v.arn(path, text, "iam", principalResource, "root"); ok && policy.WithoutPath(text) != text {
		v.add(path, "AWS never matches a principal that has a path; write %s", policy.WithoutPath(text))
	}
}

func (v *validator) serviceSource(path string, service Service) {
	account := v.Accesses().For(ForServices).Account
	known := v.ownAccount != "" && !v.under("spec.privateLink.roleArn")
	switch {
	case service.ServiceName != "":
		match := endpointServiceName.FindStringSubmatch(service.ServiceName)
		if match == nil || v.partition != "" && match[2] != v.AWS.Region {
			v.add(path+".serviceName", "%q is not an endpoint service of this region; write it like com.amazonaws.vpce.%s.vpce-svc-0a1b2c3d",
				service.ServiceName, v.AWS.Region)
		}
	case strings.HasPrefix(service.LoadBalancer, "arn:"):
		parsed, ok := v.arn(path+".loadBalancer", service.LoadBalancer, "elasticloadbalancing", loadBalancerResource, "loadbalancer/net/name/0a1b2c3d")
		if ok && known && (parsed.AccountID != account || parsed.Region != v.AWS.Region) {
			v.add(path+".loadBalancer", "must be in the service side's account %s and in %s; correct it, or set privateLink.roleArn", account, v.AWS.Region)
		}
	case service.LoadBalancer != "":
		v.match(path+".loadBalancer", service.LoadBalancer, loadBalancerName, "a network load balancer's name or ARN")
	case known && account != v.ownAccount && len(v.Services()) > 0:
		v.add(path+".loadBalancer", "is required, since berth makes load balancers only in the cluster's account and the service side is in %s; name one there", account)
	}
}

func (v *validator) dns() {
	const path = "spec.dns"
	d := v.DNS
	domain := func(field, name, example string) {
		if name != "" && !isDomain(name) {
			v.add(path+field, "%q is not a domain name; write it like %s", name, example)
		}
	}
	domain(".localZone", d.LocalZone, "prod-1.hypershift.local")
	domain(".baseDomain", d.BaseDomain, "clusters.internal")
	domain(".baseDomainPrefix", d.BaseDomainPrefix, "prod-1")
	if v.Azure != nil {
		v.azureZones(path)
	}
	for _, zone := range [][2]string{{".localZoneId", d.LocalZoneID}, {".privateZoneId", d.PrivateZoneID}, {".publicZoneId", d.PublicZoneID}} {
		if zone[1] != "" && v.Azure == nil {
			v.match(path+zone[0], zone[1], hostedZoneID, "a hosted zone's ID such as Z0123456789ABC")
		}
	}
	switch {
	case d.BaseDomain == "" && d.BaseDomainPrefix != "":
		v.add(path+".baseDomainPrefix", "has no effect without baseDomain; give that too, or remove it")
	case d.BaseDomainPrefix == "none":
		v.add(path+".baseDomainPrefix", "without a prefix the private zone would be %s and hide the public zone's records; give a prefix", d.BaseDomain)
	case d.BaseDomain != "" && hides(d.LocalZone, d.BaseDomain):
		v.add(path+".localZone", "a private zone %s would hide the public records of %s; use a name beneath it or apart from it", d.LocalZone, d.BaseDomain)
	case d.BaseDomain != "" && d.LocalZone == d.privateZone():
		v.add(path+".localZone", "is also the name of the private zone, and a network takes one zone of a name; change one of them")
	case len(d.privateZone()) > 253:
		v.add(path+".baseDomain", "makes a zone name of %d characters; shorten it to 253", len(d.privateZone()))
	}
}

func (d DNS) privateZone() string {
	if d.BaseDomain == "" {
		return ""
	}
	return d.BaseDomainPrefix + "." + d.BaseDomain
}

// hides reports whether a private zone would answer for all of a public one.
func hides(private, public string) bool {
	return private == public || strings.HasSuffix(public, "."+private)
}

func isDomain(name string) bool {
	return len(name) <= 253 && !slices.ContainsFunc(strings.Split(name, "."), func(label string) bool {
		return len(label) > 63 || !dnsLabel.MatchString(label)
	})
}
