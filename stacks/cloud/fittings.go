package cloud

import (
	"slices"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/stacks/spec"
)

// Fitting is a resource that serves others, such as a route or a policy. Its loss alone needs no consent.
type Fitting struct {
	Name string
	// Hosts are the logical names of the resources whose replacement replaces it too.
	Hosts []string
}

// LostFittings lists the rest of what running next would delete or replace, beside its losses.
func LostFittings(existing []Resource, next *spec.Resolved, losses []Loss) []Loss {
	hosts := map[string][]string{}
	for _, fitting := range Fittings(next) {
		hosts[fitting.Name] = fitting.Hosts
	}
	var lost []Loss
	for _, s := range existing {
		if s.Replaced || KindOf(s.Type).Loss != "" || !next.Declares(s.Part) {
			continue
		}
		switch its, planned := hosts[s.Name]; {
		case !planned:
			lost = append(lost, Loss{Resource: s, Fate: Deleted})
		case slices.ContainsFunc(losses, func(l Loss) bool { return l.Goes() && slices.Contains(its, l.Name) }):
			lost = append(lost, Loss{Resource: s, Fate: Replaced})
		}
	}
	return lost
}

// Fittings lists the program's resources that are not in its Inventory. A test holds the two to the program.
func Fittings(r *spec.Resolved) []Fitting {
	c := Of(r.Platform())
	var list FittingList
	for _, service := range r.Services {
		link := LinkName(service.Name)
		for _, record := range service.Records {
			list.Add(names.Record(c.RecordName(r, record)), DNSName.Zone(LocalZone), link.Endpoint())
		}
	}
	return append(list, c.Fittings(r)...)
}

// FittingList collects what a cloud's Fittings returns.
type FittingList []Fitting

// Add lists a fitting with its hosts.
func (f *FittingList) Add(name string, hosts ...string) {
	*f = append(*f, Fitting{Name: name, Hosts: hosts})
}
