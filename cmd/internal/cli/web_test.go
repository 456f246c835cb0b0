package cli

import (
	"testing"
	"time"

	"github.com/spf13/pflag"

	h "github.com/berth-infra/berth/test/harness"
)

func TestFlagsSetTheLimitsAndTheIssuer(t *testing.T) {
	var web webFlags
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	web.register(flags)
	issuer := file(t, "{issuer: 'https://example.com', audience: berth, grants: [{claims: {groups: platform}, role: admin}]}")
	h.OK(t, flags.Parse([]string{"--rate-limit", "1", "--max-streams", "2", "--client-timeout", "3s", "--oidc-config", issuer}))
	h.OK(t, web.prepare())
	h.Equal(t, "the limits", []any{web.RateLimit, web.MaxStreams, web.ClientTimeout}, []any{1, 2, 3 * time.Second})
	h.Equal(t, "the server has an issuer", web.OIDC != nil, true)
}

func TestServeNamesEachFaultOfTheOIDCFile(t *testing.T) {
	aimAt(t, "")
	h.Contains(t, run(t, 1, "", "serve --sandbox --oidc-config "+file(t, "{issuer: 'http://example.com', grants: [{role: admin}]}")), "issuer: ", "audience: ", "grants[0].claims: ")
}
