package cidr_test

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/berth-infra/berth/components/plan/cidr"
	"github.com/berth-infra/berth/test/property"
)

var (
	block    = netip.MustParsePrefix
	prefixes = cmpopts.EquateComparable(netip.Prefix{})
)

func TestPlanFitsWheneverThereIsRoom(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		within := block(fmt.Sprintf("10.0.0.0/%d", rapid.IntRange(18, 28).Draw(t, "bits")))
		nth := func(n int) netip.Addr { return netip.AddrFrom4([4]byte{10, 0, byte(n >> 4), byte(n << 4)}) }
		slots := 1 << (28 - within.Bits())
		var taken []cidr.Block
		for range rapid.IntRange(0, 4).Draw(t, "taken") {
			bits := rapid.IntRange(within.Bits(), 28).Draw(t, "size")
			taken = append(taken, cidr.Block{Prefix: netip.PrefixFrom(nth(rapid.IntRange(0, slots-1).Draw(t, "slot")), bits).Masked()})
		}
		room := 0
		for n := range slots {
			if !slices.ContainsFunc(taken, func(b cidr.Block) bool { return b.Prefix.Contains(nth(n)) }) {
				room++
			}
		}
		var requests []cidr.Request
		for i, public := range rapid.SliceOfN(rapid.Bool(), 1, 20).Draw(t, "public") {
			requests = append(requests, cidr.Request{Key: fmt.Sprint(i), Public: public})
		}

		plan, err := cidr.Plan([]netip.Prefix{within}, taken, requests)
		if (err == nil) != (room >= len(requests)) {
			t.Fatalf("%d requests with room for %d: error %v", len(requests), room, err)
		}
		if err != nil {
			return
		}
		shuffled, _ := cidr.Plan([]netip.Prefix{within}, taken, rapid.Permutation(requests).Draw(t, "order"))
		if diff := cmp.Diff(plan, shuffled, prefixes); diff != "" {
			t.Fatalf("the order matters:\n%s", diff)
		}
		for _, r := range requests {
			got := plan[r.Key]
			if !within.Contains(got.Addr()) || got.Bits() < within.Bits() || got.Bits() > 28 || got != got.Masked() {
				t.Fatalf("%s is no subnet of %s", got, within)
			}
			if slices.ContainsFunc(taken, func(b cidr.Block) bool { return b.Prefix.Overlaps(got) }) {
				t.Fatalf("%s overlaps one of %v", got, taken)
			}
			taken = append(taken, cidr.Block{Prefix: got})
		}
	})
}

func TestPlanSpillsIntoASecondRange(t *testing.T) {
	t.Parallel()
	got, err := cidr.Plan([]netip.Prefix{block("10.0.0.0/24"), block("100.64.0.0/16")},
		[]cidr.Block{{Prefix: block("10.0.0.0/24")}}, []cidr.Request{{Key: "a"}, {Key: "b", Fixed: block("100.64.0.0/24")}})
	want := map[string]netip.Prefix{"a": block("100.64.16.0/20"), "b": block("100.64.0.0/24")}
	if diff := cmp.Diff(want, got, prefixes); err != nil || diff != "" {
		t.Errorf("error %v\n%s", err, diff)
	}
}

func TestPlanSaysWhatIsInTheWay(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		requests     []cidr.Request
		key, message string
	}{
		"when a block is outside, it should name the range":  {[]cidr.Request{{Key: "a", Fixed: block("10.1.0.0/28")}}, "a", "10.0.0.0/27"},
		"when a block holds the range, it should be outside": {[]cidr.Request{{Key: "a", Fixed: block("10.0.0.0/24")}}, "a", "outside"},
		"when a block is taken, it should name the holder":   {[]cidr.Request{{Key: "a", Fixed: block("10.0.0.0/28")}}, "a", "subnet-1"},
		"when the range is full, it should give the numbers": {[]cidr.Request{{Key: "a"}, {Key: "b"}}, "", "need 32 addresses but [10.0.0.0/27] has 16 free"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := cidr.Plan([]netip.Prefix{block("10.0.0.0/27")}, []cidr.Block{{Prefix: block("10.0.0.0/28"), Holder: "subnet-1"}}, tc.requests)
			if got, ok := errors.AsType[*cidr.Error](err); !ok || got.Key != tc.key || !strings.Contains(got.Message, tc.message) {
				t.Errorf("got %#v; want key %q and %q", err, tc.key, tc.message)
			}
		})
	}
}
