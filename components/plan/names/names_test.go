package names_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/berth-infra/berth/components/plan/names"
	"github.com/berth-infra/berth/test/property"
)

// A change to these names replaces resources in stacks that exist.
func TestNamesArePinned(t *testing.T) {
	t.Parallel()
	got := []string{
		names.Physical(32, "uid", "prod-1", "kube-apiserver-private"),
		names.Child("trust").Provider("https://oidc.example.com"),
		names.ZoneComment("uid", "dns-local"),
	}
	want := []string{"prod-1-kube-apiserver-p-f1759d11", "trust-oidc-ba5ec80c", "berth uid dns-local"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestPhysicalNamesAreLegalAndDistinct(t *testing.T) {
	t.Parallel()
	legal := regexp.MustCompile(`^[a-z0-9][-a-z0-9]{0,30}[a-z0-9]$`)
	label := rapid.OneOf(rapid.StringMatching(`[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?`), rapid.SampledFrom([]string{"internal", "sg"}))
	property.Check(t, func(t *rapid.T) {
		cluster, service := label.Draw(t, "cluster"), label.Draw(t, "service")
		name := names.Physical(32, "uid", cluster, service)
		if !legal.MatchString(name) || strings.HasPrefix(name, "internal-") || strings.HasPrefix(name, "sg-") {
			t.Fatalf("AWS would refuse %q", name)
		}
		if name == names.Physical(32, "other", cluster, service) || name == names.Physical(32, "uid", cluster, service+"x") {
			t.Fatalf("%q is shared", name)
		}
	})
}
