package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// OIDC accepts the tokens of one issuer.
type OIDC struct {
	settings struct {
		Issuer    string `json:"issuer"`
		Audience  string `json:"audience"`
		NameClaim string `json:"nameClaim"`
		Grants    []struct {
			Claims map[string]string `json:"claims"`
			access.Grant
		} `json:"grants"`
	}

	mu       sync.Mutex
	verifier *oidc.IDTokenVerifier
	failed   time.Time
}

// NewOIDC reads the file of --oidc-config. It does not ask the issuer yet, so a server starts while the issuer is down.
func NewOIDC(file []byte) (*OIDC, error) {
	o := &OIDC{}
	faults := document.Decode(file, &o.settings)
	require := func(ok bool, field, message string) {
		if !ok {
			faults = append(faults, spec.Fault{Field: field, Message: message})
		}
	}
	issuer, err := url.Parse(o.settings.Issuer)
	require(err == nil && (issuer.Scheme == "https" || issuer.Scheme == "http" && net.ParseIP(issuer.Hostname()).IsLoopback()), "issuer", "must be an https:// URL")
	require(o.settings.Audience != "", "audience", "is required; give the aud of the tokens that are meant for berth")
	require(len(o.settings.Grants) > 0, "grants", "is empty, so nobody would get in; add one")
	for i, grant := range o.settings.Grants {
		path := fmt.Sprintf("grants[%d].", i)
		require(len(grant.Claims) > 0, path+"claims", "is empty, which would let in everyone whom the issuer knows; name a claim such as groups or sub")
		faults = append(faults, grant.Check(path)...)
	}
	if len(faults) > 0 {
		return nil, faults
	}
	return o, nil
}

func (o *OIDC) discover(ctx context.Context) (*oidc.IDTokenVerifier, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.verifier != nil {
		return o.verifier, nil
	}
	if time.Since(o.failed) < time.Second {
		return nil, errors.New("the OIDC issuer has just failed to answer")
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(context.WithoutCancel(ctx), &http.Client{Timeout: 5 * time.Second}), o.settings.Issuer)
	if err != nil {
		o.failed = time.Now()
		return nil, fmt.Errorf("asking the OIDC issuer: %w", err)
	}
	o.verifier = provider.Verifier(&oidc.Config{ClientID: o.settings.Audience})
	return o.verifier, nil
}

// verify returns nil for a token that is not valid. The first grant whose claims all match applies.
func (o *OIDC) verify(ctx context.Context, raw string) (*access.Caller, error) {
	verifier, err := o.discover(ctx)
	if err != nil {
		return nil, err
	}
	var claims map[string]any
	token, err := verifier.Verify(ctx, raw)
	if err != nil || token.Claims(&claims) != nil {
		return nil, nil //nolint:nilerr // Why a token is bad is not for its bearer to learn.
	}
	if verified, said := claims["email_verified"]; said && fmt.Sprint(verified) != "true" {
		delete(claims, "email")
	}
	name, _ := claims[o.settings.NameClaim].(string)
	name = "oidc:" + cmp.Or(name, token.Subject)
	for _, grant := range o.settings.Grants {
		if matches(claims, grant.Claims) {
			return &access.Caller{Name: name, Grant: grant.Grant}, nil
		}
	}
	return nil, newProblem(status.CodeForbidden, name+" has no role here; ask an admin for a grant")
}

func matches(claims map[string]any, wanted map[string]string) bool {
	for name, want := range wanted {
		values, isList := claims[name].([]any)
		if !isList {
			values = []any{claims[name]}
		}
		if !slices.ContainsFunc(values, func(value any) bool { return value != nil && fmt.Sprint(value) == want }) {
			return false
		}
	}
	return true
}
