package client

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	_ "github.com/berth-infra/berth/stacks/clouds"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const profiles = `
[profile console]
login_session = arn:aws:iam::111111111111:user/someone
[profile chained]
role_arn = arn:aws:iam::111111111111:role/berth
source_profile = console
[profile exported]
credential_process = echo '{"Version": 1, "AccessKeyId": "test", "SecretAccessKey": "test"}'
`

// openProfile opens an account with a profile, against a server that answers GetCallerIdentity and DescribeAvailabilityZones.
func openProfile(t *testing.T, profile string) (inspect.Account, *cloud.Failure) {
	t.Helper()
	return openOn(t, profile, func(w http.ResponseWriter, _ *http.Request) {
		var zones strings.Builder
		for _, state := range []string{"available", "constrained", "unavailable"} {
			fmt.Fprintf(&zones, "<item><zoneName>%s</zoneName><zoneState>%[1]s</zoneState><zoneType>availability-zone</zoneType></item>", state)
		}
		_, _ = fmt.Fprintf(w, "<Response><GetCallerIdentityResult><Account>111111111111</Account></GetCallerIdentityResult>"+
			"<availabilityZoneInfo>%s</availabilityZoneInfo></Response>", zones.String())
	})
}

// openOn opens an account with a profile, against a server with a handler.
func openOn(t *testing.T, profile string, handler http.HandlerFunc) (inspect.Account, *cloud.Failure) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	file := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(file, []byte(profiles), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"AWS_PROFILE": profile, "AWS_CONFIG_FILE": file, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_LOGIN_CACHE_DIRECTORY": t.TempDir(), "AWS_ENDPOINT_URL": server.URL, "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, value)
	}
	return inspect.NewAccounts(Cloud{}).Open(t.Context(), spec.ForCluster, spec.Access{Platform: spec.PlatformAWS, Account: "111111111111", Region: "us-east-1"})
}

func TestALoginProfileIsRefusedWithTheRemedy(t *testing.T) {
	for _, profile := range []string{"console", "chained"} {
		_, failure := openProfile(t, profile)
		if failure == nil || failure.Code != status.CodeNoCredentials || !strings.Contains(failure.Message, "credential_process = aws configure export-credentials") {
			t.Errorf("the profile %s got %#v", profile, failure)
		}
	}
	if _, failure := openProfile(t, "exported"); failure != nil {
		t.Errorf("the remedy got %v: %s", failure, failure.Detail)
	}
}

func TestZonesCarryTheirState(t *testing.T) {
	account, failure := openProfile(t, "exported")
	if failure != nil {
		t.Fatal(failure)
	}
	zones, err := account.(aws.Account).Zones(t.Context())
	want := []cloud.Zone{{Name: "available"}, {Name: "constrained", Unavailable: true}, {Name: "unavailable", Unavailable: true}}
	if diff := cmp.Diff(want, zones); err != nil || diff != "" {
		t.Errorf("error %v\n%s", err, diff)
	}
}
