package cloud

import (
	"strings"

	"github.com/berth-infra/berth/stacks/internal/fieldpath"
	"github.com/berth-infra/berth/stacks/spec"
)

const (
	maxServices = 20
	// MaxPrincipals bounds privateLink.allowedPrincipals.
	MaxPrincipals = 50
)

// CheckPrivateLink checks spec.endpointAccess and spec.privateLink. serviceSide checks the cloud's own fields of
// spec.privateLink, and source checks what one service leads to.
func (v *Validator) CheckPrivateLink(serviceSide func(path string), source func(path string, service spec.Service)) {
	const path = "spec.privateLink"
	link := v.PrivateLink
	OneOf(v, "spec.endpointAccess", v.EndpointAccess, spec.Public, spec.PublicAndPrivate, spec.Private)
	OneOf(v, path+".managedBy", link.ManagedBy, spec.ManagedByBerth, spec.ManagedExternally)
	serviceSide(path)
	v.AtMost(path+".services", len(link.Services), maxServices)
	names, records, balancers := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for i, service := range link.Services[:min(len(link.Services), maxServices)] {
		at := fieldpath.Item(path+".services", i)
		if v.Once(names, at+".name", service.Name) {
			v.checkName(at+".name", service.Name)
		}
		if service.Port < 1 || service.Port > 65535 {
			v.Add(at+".port", "must be from 1 to 65535; give the port that the service listens on")
		}
		v.Each(at+".records", service.Records, MaxItems, func(at, record string) {
			if v.Once(records, at, record) && record != "*" && !IsDomain(strings.TrimPrefix(record, "*.")) {
				v.Add(at, "%q is not a record's name; give one within the local zone, such as api or *.apps", record)
			}
		})
		v.Once(balancers, at+".loadBalancer", service.LoadBalancer)
		if service.LoadBalancer != "" && service.ServiceName != "" {
			v.Add(at+".serviceName", "cannot stand with loadBalancer; either publish a load balancer or connect to someone else's service")
		} else {
			source(at, service)
		}
	}
}

// CheckDNS checks the names in spec.dns. zones checks what the cloud asks of them, and the IDs of borrowed zones.
func (v *Validator) CheckDNS(zones func(path string)) {
	const path = "spec.dns"
	d := v.DNS
	domain := func(field, name, example string) {
		if name != "" && !IsDomain(name) {
			v.Add(path+field, "%q is not a domain name; write it like %s", name, example)
		}
	}
	domain(".localZone", d.LocalZone, "prod-1.hypershift.local")
	domain(".baseDomain", d.BaseDomain, "clusters.internal")
	domain(".baseDomainPrefix", d.BaseDomainPrefix, "prod-1")
	zones(path)
	switch {
	case d.BaseDomain == "" && d.BaseDomainPrefix != "":
		v.Add(path+".baseDomainPrefix", "has no effect without baseDomain; give that too, or remove it")
	case d.BaseDomainPrefix == "none":
		v.Add(path+".baseDomainPrefix", "without a prefix the private zone would be %s and hide the public zone's records; give a prefix", d.BaseDomain)
	case d.BaseDomain != "" && Hides(d.LocalZone, d.BaseDomain):
		v.Add(path+".localZone", "a private zone %s would hide the public records of %s; use a name beneath it or apart from it", d.LocalZone, d.BaseDomain)
	case d.BaseDomain != "" && d.LocalZone == d.PrivateZoneName():
		v.Add(path+".localZone", "is also the name of the private zone, and a network takes one zone of a name; change one of them")
	case len(d.PrivateZoneName()) > 253:
		v.Add(path+".baseDomain", "makes a zone name of %d characters; shorten it to 253", len(d.PrivateZoneName()))
	}
}
