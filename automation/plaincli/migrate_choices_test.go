package plaincli

import (
	"testing"

	"github.com/berth-infra/berth/stacks/spec"
)

func TestChoicesOfEveryReleaseNameTheirCloud(t *testing.T) {
	for stored, want := range map[string]string{
		`{"access":{"cluster":{"account":"111111111111"},"hub":{"account":"222222222222"}}}`:   spec.PlatformAWS,
		`{"access":{"cluster":{"account":"s","environment":"public"}}}`:                        spec.PlatformAzure,
		`{"access":{"cluster":{"platform":"elsewhere","account":"a","environment":"public"}}}`: "elsewhere",
	} {
		r, err := decodeChoices(stored)
		if err != nil || r.Platform() != want {
			t.Fatalf("%s: got %+v, %v; want it on %s", stored, r, err, want)
		}
		for purpose, access := range r.Access {
			if access.Platform != want {
				t.Errorf("%s: the access for %s is on %q, want %s", stored, purpose, access.Platform, want)
			}
		}
	}
}
