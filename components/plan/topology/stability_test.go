package topology_test

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/berth-infra/berth/components/plan/topology"
	"github.com/berth-infra/berth/test/property"
)

func drawRequest(t *rapid.T) request {
	r := request{
		Zones:  rapid.SliceOfNDistinct(rapid.SampledFrom(region), 1, 4, rapid.ID).Draw(t, "zones"),
		Egress: rapid.SampledFrom([]topology.Egress{topology.PerZone, topology.Single, topology.None}).Draw(t, "egress"),
	}
	for _, plane := range []*entries{&r.ControlPlane, &r.Workers} {
		for _, n := range rapid.SliceOfNDistinct(rapid.IntRange(0, 5), 0, 3, rapid.ID).Draw(t, "subnets") {
			*plane = append(*plane, topology.Entry{Name: fmt.Sprint("n", n), Zone: region[n%len(region)]})
		}
	}
	return r
}

func mustPlan(t *rapid.T, r request) topology.Layout {
	layout, err := plan(r)
	if err != nil {
		t.Fatal(err)
	}
	return layout
}

func same(t *rapid.T, what string, want, got topology.Layout) {
	if diff := cmp.Diff(want, got, cmpopts.EquateComparable(topology.Subnet{})); diff != "" {
		t.Fatalf("%s changed the layout:\n%s", what, diff)
	}
}

// built is what a network holds once a layout has been carried out.
func built(l topology.Layout, foreign []topology.Existing) []topology.Existing {
	existing := slices.Clone(foreign)
	for _, s := range l.Subnets {
		existing = append(existing, topology.Existing{Key: s.Key, Entry: topology.Entry{ID: "id-" + s.Key, Name: s.Name, Zone: s.Zone, CIDR: s.CIDR}})
	}
	return existing
}

func TestLayoutIgnoresOrderAndRepeats(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		r := drawRequest(t)
		r.Ranges = []string{fmt.Sprint("10.0.0.0/", rapid.IntRange(16, 24).Draw(t, "bits"))}
		first := mustPlan(t, r)
		r.Zones, r.Workers = rapid.Permutation(r.Zones).Draw(t, "zone order"), rapid.Permutation(r.Workers).Draw(t, "worker order")
		r.ControlPlane = rapid.Permutation(r.ControlPlane).Draw(t, "control plane order")
		same(t, "reordering", first, mustPlan(t, r))
		r.Previous = &first
		same(t, "planning again", first, mustPlan(t, r))
		r.Existing = built(first, nil)
		same(t, "building it", first, mustPlan(t, r))
	})
}

func TestNothingMovesAsZonesAndSubnetsComeAndGo(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		var foreign []topology.Existing
		var networkID string
		if rapid.Bool().Draw(t, "borrowed") {
			foreign, networkID = theirs, "v"
		}
		var previous topology.Layout
		for range 5 {
			r := drawRequest(t)
			r.NetworkID, r.Previous, r.Existing = networkID, &previous, built(previous, foreign)
			r.Displace = rapid.Bool().Draw(t, "displace")
			next := mustPlan(t, r)
			for _, s := range next.Subnets {
				block := netip.MustParsePrefix(s.CIDR)
				if was, ok := previous.Subnet(s.Key); ok && was.CIDR != s.CIDR || !netip.MustParsePrefix("10.0.0.0/16").Contains(block.Addr()) {
					t.Fatalf("%s went from %q to %s", s.Key, was.CIDR, s.CIDR)
				}
				// The old subnets count too, since they are deleted only after the new ones are made.
				for _, other := range built(next, r.Existing) {
					if other.Key != s.Key && block.Overlaps(netip.MustParsePrefix(other.CIDR)) {
						t.Fatalf("%s at %s overlaps %+v", s.Key, s.CIDR, other)
					}
				}
			}
			for _, zone := range next.NATZones {
				if _, ok := next.Subnet("public-" + zone); !ok {
					t.Fatalf("the gateway in %s has no public subnet", zone)
				}
			}
			previous = next
		}
	})
}

func TestDefaultZonesDoNotDependOnWhatWasNamedBefore(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		var previous topology.Layout
		for range 3 {
			r := drawRequest(t)
			if r.Previous = &previous; rapid.Bool().Draw(t, "unnamed") {
				r.Zones = nil
			}
			previous = mustPlan(t, r)
		}
		if got := mustPlan(t, request{Previous: &previous}).Zones; !slices.Equal(got, region[:topology.DefaultZoneCount]) {
			t.Fatalf("after %v the default is %v", previous.Zones, got)
		}
	})
}

func TestANewZoneOnlyAdds(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		r := drawRequest(t)
		before := mustPlan(t, r)
		r.Zones, r.Previous = region, &before
		after := mustPlan(t, r)
		for _, was := range before.Subnets {
			if now, _ := after.Subnet(was.Key); now != was {
				t.Fatalf("%+v became %+v", was, now)
			}
		}
		for _, zone := range before.NATZones {
			if !slices.Contains(after.NATZones, zone) {
				t.Fatalf("the gateways went from %v to %v", before.NATZones, after.NATZones)
			}
		}
	})
}
