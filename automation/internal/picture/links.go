package picture

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

func (d drawing) services() []spec.ResolvedService {
	return latest(d.versions, func(r *spec.Resolved) []spec.ResolvedService { return r.Services }, func(s spec.ResolvedService) string { return s.Name })
}

func linkTitle(service spec.ResolvedService) string {
	return fmt.Sprintf("%s · port %d", service.Name, service.Port)
}

// links draws each private link in the order of its traffic, from the DNS name to the load balancer.
func (d drawing) links() (boxes []status.Box) {
	for _, service := range d.services() {
		r := d.versions[len(d.versions)-1]
		link := cloud.LinkName(service.Name)
		near := slices.Concat(d.records(service.Name), d.take(link.Endpoint(), look{parts: []string{link.Of("group")}}))

		var serviceFacts []status.Fact
		if own := d.find(link.Service()); own != nil && own.ServiceName != "" && own.ServiceName != own.ID {
			serviceFacts = append(serviceFacts, status.Fact{Text: own.ServiceName})
		}
		far := slices.Concat(
			d.take(link.Service(), look{facts: serviceFacts}),
			d.take(link.NATSubnet(), look{title: "NAT subnet", facts: d.blockOf(link.NATSubnet())}),
			d.take(link.LoadBalancer(), look{parts: []string{link.Of("targets", strconv.Itoa(service.Port))}}),
		)
		owner := d.accountTitle(r, spec.ForServices)
		if service.ServiceName != "" {
			owner = "Someone else's"
		}
		sides := slices.Concat(holding(status.ShapeAccount, d.accountTitle(r, spec.ForEndpoints), near), holding(status.ShapeAccount, owner, far))
		boxes = append(boxes, holding(status.ShapeLink, linkTitle(service), sides)...)
	}
	return boxes
}

func (d drawing) blockOf(subnet string) []status.Fact {
	if block := d.fixed(subnet); block != "" {
		return []status.Fact{{Text: block}}
	}
	return nil
}

func (d drawing) records(service string) (boxes []status.Box) {
	for _, r := range d.versions {
		for _, record := range r.Service(service).Records {
			name := names.Record(cloud.Of(r.Platform()).RecordName(r, record))
			// A cluster with services has a local zone, and that zone is first.
			boxes = append(boxes, d.take(name, look{facts: []status.Fact{{Text: record + "." + r.Zones[0].Name}}})...)
		}
	}
	return boxes
}
