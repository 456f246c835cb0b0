package topology_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-infra/berth/components/plan/topology"
)

type (
	request = topology.Request
	entries = []topology.Entry
)

var region = []string{"a", "b", "c", "d"}

func plan(r request) (topology.Layout, error) {
	r.InfraID, r.Available = "x", region
	if r.Ranges == nil {
		r.Ranges = []string{"10.0.0.0/16"}
	}
	return topology.Plan(r)
}

func describe(l topology.Layout) []string {
	var lines []string
	for _, s := range l.Subnets {
		line := s.Key + " " + s.CIDR
		for i, set := range []bool{s.ControlPlane, s.Worker, s.Mark} {
			if set {
				line += []string{" control", " worker", " mark"}[i]
			}
		}
		lines = append(lines, line)
	}
	return append(lines, "nat "+strings.Join(l.NATZones, ","))
}

func others(id, name, zone, block string) topology.Existing {
	return topology.Existing{Entry: topology.Entry{ID: id, Name: name, Zone: zone, CIDR: block}}
}

var theirs = []topology.Existing{
	others("s1", "one", "a", "10.0.0.0/24"), others("s2", "twin", "b", "10.0.16.0/24"), others("s3", "twin", "b", "10.0.17.0/24"),
	{Entry: topology.Entry{ID: "s4", Zone: "c", CIDR: "10.0.18.0/24"}, Marked: true},
}

// A change to these layouts replaces subnets in stacks that exist.
func TestLayoutsArePinned(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		request request
		want    []string
	}{
		"when nothing is given, it should share three zones between the planes": {request{Permitted: []string{"-local"}}, []string{
			"private-a 10.0.0.0/20 control worker", "private-b 10.0.16.0/20 control worker", "private-c 10.0.32.0/20 control worker",
			"public-a 10.0.252.0/22", "public-b 10.0.248.0/22", "public-c 10.0.244.0/22", "nat a,b,c",
		}},
		"when the range is small, it should scale down": {request{Ranges: []string{"10.0.0.0/24"}, Zones: []string{"b", "a"}, Egress: topology.Single}, []string{
			"private-a 10.0.0.0/28 control worker", "private-b 10.0.0.16/28 control worker", "public-a 10.0.0.240/28", "public-b 10.0.0.224/28", "nat a",
		}},
		"when one plane is given, it should give the other its own and share the gateway": {
			request{Zones: []string{"a"}, Workers: entries{{Name: "w1", Zone: "a", CIDR: "10.0.0.0/24"}, {Name: "w2", Zone: "a"}}},
			[]string{"private-a 10.0.16.0/20 control", "public-a 10.0.252.0/22", "subnet-w1 10.0.0.0/24 worker", "subnet-w2 10.0.32.0/20 worker", "nat a"},
		},
		"when both planes name one subnet, it should make it once": {
			request{Egress: topology.None, ControlPlane: entries{{Name: "n", Zone: "d"}}, Workers: entries{{Name: "n"}}},
			[]string{"public-d 10.0.252.0/22", "subnet-n 10.0.0.0/20 control worker", "nat "},
		},
		"when only the workers' entry has the zone, it should do the same": {
			request{Egress: topology.None, ControlPlane: entries{{Name: "n"}}, Workers: entries{{Name: "n", Zone: "d"}}},
			[]string{"public-d 10.0.252.0/22", "subnet-n 10.0.0.0/20 control worker", "nat "},
		},
		"when subnets are borrowed, it should make nothing and mark only the unmarked": {
			request{NetworkID: "v", Existing: theirs, ControlPlane: entries{{Name: "one"}}, Workers: entries{{ID: "s4"}}},
			[]string{"borrowed-s1 10.0.0.0/24 control mark", "borrowed-s4 10.0.18.0/24 worker", "nat "},
		},
		"when the network is borrowed, it should keep clear of what is there": {
			request{NetworkID: "v", Existing: theirs, Zones: []string{"a"}, Egress: topology.None},
			[]string{"private-a 10.0.32.0/20 control worker", "nat "},
		},
		"when a namesake of a borrowed subnet appears, it should keep the first": {
			request{
				NetworkID: "v", Existing: theirs, ControlPlane: entries{{Name: "twin"}}, Workers: entries{{Name: "twin"}},
				Previous: &topology.Layout{Subnets: []topology.Subnet{{Key: "borrowed-s3", ID: "s3"}}},
			},
			[]string{"borrowed-s3 10.0.17.0/24 control worker mark", "nat "},
		},
		"when its own subnet is named by ID, it should go on owning it": {
			request{
				Existing:     []topology.Existing{{Key: "private-a", Entry: topology.Entry{ID: "own", Name: "x-private-a", Zone: "a", CIDR: "10.0.64.0/20"}}},
				ControlPlane: entries{{ID: "own"}}, Zones: []string{"a"},
			},
			[]string{"private-a 10.0.64.0/20 control worker", "public-a 10.0.252.0/22", "nat a"},
		},
		"when zones are no longer named, it should take the defaults that were found then": {
			request{Egress: topology.None, Previous: &topology.Layout{Zones: []string{"a"}, DefaultZones: []string{"d"}}},
			[]string{"private-d 10.0.0.0/20 control worker", "public-d 10.0.252.0/22", "nat "},
		},
		"when only a departing subnet's block is left, it should take that": {
			request{
				NetworkID: "v", Ranges: []string{"10.0.0.0/28"}, Zones: []string{"b"}, Egress: topology.None, Displace: true,
				Existing: []topology.Existing{{Key: "private-a", Entry: topology.Entry{Zone: "a", CIDR: "10.0.0.0/28"}}},
			},
			[]string{"private-b 10.0.0.0/28 control worker", "nat "},
		},
		"when zones were chosen before, it should keep them and the single gateway": {
			request{Egress: topology.Single, Previous: &topology.Layout{Zones: []string{"c", "d"}, NATZones: []string{"d"}}},
			[]string{"private-c 10.0.0.0/20 control worker", "private-d 10.0.16.0/20 control worker", "public-c 10.0.252.0/22", "public-d 10.0.248.0/22", "nat d"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			layout, err := plan(tc.request)
			if diff := cmp.Diff(tc.want, describe(layout)); err != nil || diff != "" {
				t.Errorf("error %v\n%s", err, diff)
			}
		})
	}
}

func TestPlanBlamesTheField(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		worker   topology.Entry
		field    string
		notFound bool
	}{
		"when an ID is not in the network, it should not make it":  {topology.Entry{ID: "s9", Zone: "a"}, "id", true},
		"when a new name has no zone, it should ask for one":       {topology.Entry{Name: "new"}, "zone", true},
		"when two subnets have the name, it should refuse":         {topology.Entry{Name: "twin"}, "name", false},
		"when a borrowed subnet is elsewhere, it should refuse":    {topology.Entry{ID: "s1", Zone: "b"}, "zone", false},
		"when a borrowed subnet's block differs, it should refuse": {topology.Entry{ID: "s1", CIDR: "10.0.9.0/24"}, "cidr", false},
		"when the zone does not exist, it should refuse":           {topology.Entry{Name: "new", Zone: "z"}, "zone", false},
		"when the block is someone else's, it should refuse":       {topology.Entry{Name: "new", Zone: "a", CIDR: "10.0.0.0/25"}, "cidr", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := plan(request{NetworkID: "v", Existing: theirs, Workers: entries{{Name: "fine", Zone: "a"}, tc.worker}})
			if got, ok := errors.AsType[*topology.Error](err); !ok || got.Field != "workerSubnets[1]."+tc.field || got.NotFound != tc.notFound {
				t.Errorf("got %#v; want field %s and NotFound %v", err, tc.field, tc.notFound)
			}
		})
	}
}
