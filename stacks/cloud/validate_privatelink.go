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
	names := map[string]bool{}
	records := map[string]bool{}
	balancers := map[string]bool{}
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
